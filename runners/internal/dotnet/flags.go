package dotnet

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// stepArgs are a transport's args, sorted by the step that takes them.
type stepArgs struct {
	build, run, settingsFile, settings []string
	adapters                           []string // the flags of a run by which VSTest finds tests
}

// buildFlags says of each flag for the build whether it takes a value.
var buildFlags = map[string]bool{
	"-c": true, "--configuration": true, "-p": true, "/p": true, "-property": true, "--property": true, "/property": true,
	"-r": true, "--runtime": true, "-a": true, "--arch": true, "--os": true, "-v": true, "--verbosity": true,
	"--artifacts-path": true, "--source": true, "--no-restore": false, "--no-incremental": false,
}

var refusals = driverkit.Refusals{
	"--filter --testcasefilter --tests --treenode-filter": driverkit.Selects,
	"-t --list-tests":                       driverkit.RunsNothing,
	"--maximum-failed-tests --stop-on-fail": driverkit.StopsEarly,
	"--retry-failed-tests":                  driverkit.Retries,
	"--results-directory --report-trx --report-xunit-trx --ignore-exit-code": driverkit.Reserved,
	"--minimum-expected-tests": "a behaviour's `count` says how many results it needs",
	"--no-build":               "confrun builds once, and then runs every unit on that build",
	"-o --output":              "confrun runs the assembly where its project puts it",
	"-f --framework":           "set it with the key `framework`",
	"--project --solution":     driverkit.UsePackages,
}

var reportLogger = regexp.MustCompile(`(?i)^(?:trx|junit)`)

func check(transport *plan.Transport) error {
	for i, arg := range transport.Args {
		name := flagName(arg)
		value, _ := flagValue(transport.Args[i:])
		switch isLogger := name == "-l" || name == "--logger"; {
		case strings.HasPrefix(name, "--filter-"):
			return driverkit.Refuse(transport, name, driverkit.Selects)
		case usesMTP(transport) && (name == "--" || isLogger || strings.HasPrefix(name, "--blame")):
			return driverkit.Refuse(transport, name, "it is for VSTest, and does nothing under Microsoft.Testing.Platform")
		case strings.HasPrefix(name, "--report-") && strings.Contains(name, "junit"), isLogger && reportLogger.MatchString(value):
			return driverkit.Refuse(transport, name, "confrun has a TRX report written, and a second report would count each test twice")
		}
		if err := refusals.CheckFlag(transport, name); err != nil {
			return err
		}
	}
	for _, project := range transport.Packages {
		if strings.HasPrefix(path.Ext(project), ".sln") {
			return fmt.Errorf("the packages of transport %s name the solution %s; list its test projects instead", transport.Name, project)
		}
	}
	if usesMTP(transport) && len(transport.Packages) > 1 {
		return fmt.Errorf("transport %s has several packages, and Microsoft.Testing.Platform runs one; give each a transport", transport.Name)
	}
	for _, configuration := range transport.Configurations {
		if transport.Platform == mtpXunit && strings.Contains(strings.Trim(configuration.TestName, "*"), "*") {
			return fmt.Errorf("xUnit's filter takes a * only at the start or the end; spell out the rest of the name of transport %s", transport.Name)
		}
	}
	return nil
}

// flagName gives a flag without the value that ":" or "=" joins to it.
func flagName(arg string) string {
	return strings.ToLower(arg[:strings.IndexAny(arg+":", ":=")])
}

// flagValue gives the value of the flag that starts args, and how many of args the two take up.
func flagValue(args []string) (value string, used int) {
	if at := strings.IndexAny(args[0], ":="); at >= 0 {
		return args[0][at+1:], 1
	}
	if len(args) > 1 {
		return args[1], 2
	}
	return "", 1
}

func splitArgs(transport *plan.Transport) stepArgs {
	var split stepArgs
	var hangTimeout, hangDump string
	for args, used := transport.Args, 0; len(args) > 0; args = args[used:] {
		name := flagName(args[0])
		takesValue, builds := buildFlags[name]
		used = 1
		switch {
		case name == "--":
			split.settings, used = args[1:], len(args)
		case builds:
			if takesValue {
				_, used = flagValue(args)
			}
			split.build = append(split.build, args[:used]...)
		case name == "--blame-hang-timeout":
			hangTimeout, used = flagValue(args)
		case name == "--blame-hang-dump-type":
			hangDump, used = flagValue(args)
		case name == "--test-adapter-path":
			_, used = flagValue(args)
			split.adapters = append(split.adapters, args[:used]...)
		case name == "-s" || name == "--settings":
			var file string
			file, used = flagValue(args)
			split.settingsFile = []string{"--settings", file}
		default:
			split.run = append(split.run, args[0])
		}
	}
	if hangTimeout == "" && hangDump == "" {
		return split
	}
	// Given an assembly, dotnet test drops the dump type and writes a full dump of some 300 MB.
	// VSTest's own spelling holds, but may be given only once.
	blame := "--Blame:CollectHangDump;TestTimeout=" + cmp.Or(hangTimeout, "1h") + ";HangDumpType=" + cmp.Or(hangDump, "None")
	if slices.Contains(split.run, "--blame-crash") {
		blame += ";CollectDump"
	}
	split.run = append(slices.DeleteFunc(split.run, func(arg string) bool {
		return arg == "--blame" || arg == "--blame-hang" || arg == "--blame-crash"
	}), blame)
	return split
}
