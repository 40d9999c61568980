package gotest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// The flags of go test. Those in booleans take no value from the next argument.
var (
	forBuild = strings.Fields("a asan buildvcs cover linkshared modcacherw msan race trimpath work x asmflags buildmode compiler " +
		"covermode coverpkg gccgoflags gcflags installsuffix ldflags mod modfile overlay p pgo pkgdir tags toolexec vet")
	accepted = append(strings.Fields("fullpath short v count cpu exec parallel shuffle timeout"), forBuild...)
	booleans = strings.Fields("a asan buildvcs cover linkshared modcacherw msan race trimpath work x fullpath short v")
	refusals = driverkit.Refusals{
		"-run -skip":                driverkit.Selects,
		"-failfast":                 driverkit.StopsEarly,
		"-n -h -help -list":         driverkit.RunsNothing,
		"-c -json -paniconexit0 -o": "confrun builds the test binary and reads its output by itself",
		"-coverprofile":             driverkit.UseCoverage,
		"-C":                        driverkit.UseDir,
		"-bench -benchmem -benchtime -fuzz -fuzztime -fuzzminimizetime": "benchmarks and fuzzing give no verdict",
		"-artifacts -blockprofile -blockprofilerate -cpuprofile -memprofile -memprofilerate " +
			"-mutexprofile -mutexprofilefraction -outputdir -trace": "units run side by side and would write over each other's files",
	}
	// ofFrameworks are flags that the suite defines, so they may follow -args too. Ginkgo's filters and retries
	// need no refusal, since its report shows what they did.
	ofFrameworks = driverkit.Refusals{
		"-testify.m":        driverkit.Selects,
		"-ginkgo.fail-fast": driverkit.StopsEarly,
	}
)

// options are a transport's args and the inherited GOFLAGS, split by where each one goes.
type options struct {
	build   []string
	run     []string      // the test binary's own flags
	custom  []string      // flags that the suite defines, and whatever follows -args
	wrapper []string      // from -exec
	timeout time.Duration // from -timeout; confrun keeps it, so that t.Deadline cannot turn it into a failure
	dropped []string      // inherited flags that args would have been refused for
}

// addInherited takes GOFLAGS. They were set with other go commands in mind, so it drops what args
// would be refused for, and like go test it passes over flags that it does not know.
func (o *options) addInherited(transport *plan.Transport, inherited string) error {
	for _, arg := range splitFields(inherited) {
		name, value, hasValue := cutFlag(arg)
		if refusals.CheckFlag(transport, "-"+name) != nil {
			o.dropped = append(o.dropped, arg)
		} else if slices.Contains(accepted, name) {
			if err := o.set(name, value, hasValue); err != nil {
				return fmt.Errorf("GOFLAGS: %w", err)
			}
		}
	}
	return nil
}

// addArgs follows the grammar of go test: one dash or two, an optional "test.", and the value after
// "=" or in the next argument.
func (o *options) addArgs(transport *plan.Transport) error {
	args := transport.Args
	verbatim := false // after -args
	mayBeValue := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, hasValue := cutFlag(arg)
		known, refusal := slices.Contains(accepted, name), refusals.CheckFlag(transport, "-"+name)
		prefixed := strings.HasPrefix(strings.TrimLeft(arg, "-"), "test.")
		afterCustomFlag := mayBeValue
		mayBeValue = false
		if err := ofFrameworks.CheckFlag(transport, "-"+name); err != nil {
			return err
		}
		switch {
		case arg == "--":
			o.custom = append(o.custom, args[i:]...)
			return nil
		case name == "args" && !verbatim:
			verbatim = true
		case refusal != nil && (prefixed || !verbatim):
			return refusal
		case prefixed && !known:
			return fmt.Errorf("args: %s is not a flag of go test: remove it", arg)
		case known && (prefixed || !verbatim):
			if !hasValue && !slices.Contains(booleans, name) {
				if i++; i == len(args) {
					return fmt.Errorf("args: -%s needs a value", name)
				}
				value, hasValue = args[i], true
			}
			if err := o.set(name, value, hasValue); err != nil {
				return fmt.Errorf("args: %w", err)
			}
		case verbatim || afterCustomFlag && name == "":
			o.custom = append(o.custom, arg)
		case name == "":
			return fmt.Errorf("args: %q is not a flag: packages go in `packages`", arg)
		case strings.Contains(name, " "):
			return fmt.Errorf("args: %q is several arguments in one: give each as an item of its own", arg)
		default:
			o.custom, mayBeValue = append(o.custom, arg), !hasValue
		}
	}
	return nil
}

func (o *options) set(name, value string, hasValue bool) error {
	spelling := name
	if hasValue {
		spelling += "=" + value
	}
	if slices.Contains(forBuild, name) {
		o.build = append(o.build, "-"+spelling)
		return nil
	}
	switch name {
	case "v", "fullpath": // always on
		return nil
	case "exec":
		o.wrapper = splitFields(value)
		return nil
	case "timeout":
		var err error
		if o.timeout, err = time.ParseDuration(value); err != nil {
			return fmt.Errorf("-%s needs a duration, such as 5m", spelling)
		}
		return nil
	case "count", "parallel":
		if n, err := strconv.Atoi(value); err != nil || n < 1 {
			return errors.New("-" + spelling + " needs a number of at least 1")
		}
	}
	o.run = append(o.run, "-test."+spelling)
	return nil
}

// buildFlags leaves out debug information, as go test does when it runs the tests itself, and vet,
// whose complaints say nothing of conformance. The user's own -ldflags and -vet win.
func (o *options) buildFlags() []string {
	flags := []string{"-vet=off"}
	if !slices.ContainsFunc(o.build, func(flag string) bool { return strings.HasPrefix(flag, "-ldflags") }) {
		flags = append(flags, "-ldflags=-s -w")
	}
	return append(flags, o.build...)
}

// listFlags are those of buildFlags that go list takes.
func (o *options) listFlags() []string {
	return slices.DeleteFunc(slices.Clone(o.build), func(flag string) bool {
		return strings.HasPrefix(flag, "-vet") || strings.HasPrefix(flag, "-cover")
	})
}

// cutFlag gives no name for an argument that is not a flag.
func cutFlag(arg string) (name, value string, hasValue bool) {
	name, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "-"), "test."), "=")
}

var quotedField = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// splitFields splits as the go command splits GOFLAGS and -exec: quotes count only around a whole field.
func splitFields(text string) []string {
	var fields []string
	for _, match := range quotedField.FindAllStringSubmatch(text, -1) {
		fields = append(fields, match[1]+match[2]+match[3])
	}
	return fields
}
