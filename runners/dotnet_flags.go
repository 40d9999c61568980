package runners

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// dotnetArgs are a transport's args, sorted by the step that takes them.
type dotnetArgs struct {
	build, run, settingsFile, settings []string
}

// dotnetBuildFlags says of each flag for the build whether it takes a value.
var dotnetBuildFlags = map[string]bool{
	"-c": true, "--configuration": true, "-p": true, "/p": true, "-property": true, "--property": true, "/property": true,
	"-r": true, "--runtime": true, "-a": true, "--arch": true, "--os": true, "-v": true, "--verbosity": true,
	"--artifacts-path": true, "--source": true, "--no-restore": false, "--no-incremental": false,
}

var dotnetRefusals = map[string]string{
	"--filter": toolSelects, "--testcasefilter": toolSelects, "--tests": toolSelects, "--treenode-filter": toolSelects,
	"-t": toolRunsNone, "--list-tests": toolRunsNone,
	"--maximum-failed-tests": toolStops, "--stop-on-fail": toolStops,
	"--retry-failed-tests": toolRepeats,
	"--results-directory":  toolOwn, "--report-trx": toolOwn, "--report-xunit-trx": toolOwn, "--ignore-exit-code": toolOwn,
	"--minimum-expected-tests": "a behaviour's `count` says how many results it needs",
	"--no-build":               "confrun builds once, and then runs every unit on that build",
	"-o":                       "confrun runs the assembly where its project puts it",
	"--output":                 "confrun runs the assembly where its project puts it",
	"-f":                       "set it with the key `framework`",
	"--framework":              "set it with the key `framework`",
	"--project":                toolPackages, "--solution": toolPackages,
}

const dotnetSecondReport = "confrun has a TRX report written, and a second report would count each test twice"

func (dotnetTool) check(transport *plan.Transport) error {
	for i, arg := range transport.Args {
		name := dotnetFlagName(arg)
		reason := dotnetRefusals[name]
		switch {
		case strings.HasPrefix(name, "--filter-"):
			reason = toolSelects
		case strings.HasPrefix(name, "--report-") && strings.Contains(name, "junit"):
			reason = dotnetSecondReport
		case dotnetUsesMTP(transport) && (name == "--" || name == "-l" || name == "--logger" || strings.HasPrefix(name, "--blame")):
			reason = "it is for VSTest, and does nothing under Microsoft.Testing.Platform"
		case name == "-l" || name == "--logger":
			logger, _ := dotnetFlagValue(transport.Args[i:])
			if logger = strings.ToLower(logger); strings.HasPrefix(logger, "trx") || strings.HasPrefix(logger, "junit") {
				reason = dotnetSecondReport
			}
		}
		if reason != "" {
			return fmt.Errorf("remove %s from the args of transport %s: %s", name, transport.Name, reason)
		}
	}
	for _, project := range transport.Packages {
		if strings.HasPrefix(path.Ext(project), ".sln") {
			return fmt.Errorf("the packages of transport %s name the solution %s; list its test projects instead", transport.Name, project)
		}
	}
	if dotnetUsesMTP(transport) && len(transport.Packages) > 1 {
		return fmt.Errorf("transport %s has several packages, and Microsoft.Testing.Platform runs one; give each a transport", transport.Name)
	}
	for _, configuration := range transport.Configurations {
		if transport.Platform == dotnetMTPXunit && strings.Contains(strings.Trim(configuration.TestName, "*"), "*") {
			return fmt.Errorf("xUnit's filter takes a * only at the start or the end; spell out the rest of the name of transport %s", transport.Name)
		}
	}
	return nil
}

// dotnetFlagName gives a flag without the value that ":" or "=" joins to it.
func dotnetFlagName(arg string) string {
	if at := strings.IndexAny(arg, ":="); at >= 0 {
		arg = arg[:at]
	}
	return strings.ToLower(arg)
}

// dotnetFlagValue gives the value of the flag that starts args, and how many of args the two take up.
func dotnetFlagValue(args []string) (value string, used int) {
	if at := strings.IndexAny(args[0], ":="); at >= 0 {
		return args[0][at+1:], 1
	}
	if len(args) > 1 {
		return args[1], 2
	}
	return "", 1
}

func dotnetSplit(transport *plan.Transport) dotnetArgs {
	var split dotnetArgs
	var hangTimeout, hangDump string
	for args, used := transport.Args, 0; len(args) > 0; args = args[used:] {
		name := dotnetFlagName(args[0])
		takesValue, builds := dotnetBuildFlags[name]
		used = 1
		switch {
		case name == "--":
			split.settings, used = args[1:], len(args)
		case builds:
			if takesValue {
				_, used = dotnetFlagValue(args)
			}
			split.build = append(split.build, args[:used]...)
		case name == "--blame-hang-timeout":
			hangTimeout, used = dotnetFlagValue(args)
		case name == "--blame-hang-dump-type":
			hangDump, used = dotnetFlagValue(args)
		case name == "-s" || name == "--settings":
			var file string
			file, used = dotnetFlagValue(args)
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
