package nextest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var refusals = driverkit.Refusals{
	"-E* --filterset --filter-expr --partition -R --rerun --":   driverkit.Selects,
	"--fail-fast --ff --max-fail":                               driverkit.StopsEarly,
	"--retries --flaky-result --stress-count --stress-duration": driverkit.Retries,
	"--no-run":            driverkit.RunsNothing,
	"--debugger --tracer": driverkit.Waits,
	"--manifest-path":     driverkit.UseDir,
	"--no-tests --no-fail-fast --no-capture --message-format --archive-file": driverkit.Reserved,
}

func check(transport *plan.Transport) error {
	_, err := splitArgs(transport)
	return cmp.Or(refusals.Check(transport), err)
}

// stepArgs are a transport's args by the step that takes them.
type stepArgs struct {
	build, metadata, selecting, running []string
	// Those of build that `cargo test` takes too, in its spelling: which packages, which of their targets, and how to compile.
	packages, targets, features, compiling []string
}

func splitArgs(transport *plan.Transport) (stepArgs, error) {
	var split stepArgs
	for args := transport.Args; len(args) > 0; {
		flag := args[0]
		if !strings.HasPrefix(flag, "-") {
			return split, driverkit.Refuse(transport, flag, driverkit.Selects)
		}
		const valued = "-j --test-threads -P --profile --config-file --run-ignored -p --package --exclude --bin --example --test --bench " +
			"-F --features --build-jobs --cargo-profile --target --target-dir --config -Z --color"
		taken := args[:1]
		if slices.Contains(strings.Fields(valued), flag) {
			taken = args[:min(2, len(args))]
		}
		args = args[len(taken):]
		switch {
		case driverkit.FlagAmong(flag, "-j* --test-threads") != "":
			split.running = append(split.running, taken...)
		case driverkit.FlagAmong(flag, "-P* --profile --config-file --run-ignored") != "":
			split.selecting = append(split.selecting, taken...)
		case driverkit.FlagAmong(flag, "--offline --locked --frozen --config") != "":
			split.metadata = append(split.metadata, taken...)
			fallthrough
		default:
			split.build = append(split.build, taken...)
			split.addForCargo(taken)
		}
	}
	return split, nil
}

var inCargosWords = strings.NewReplacer("--cargo-profile", "--profile", "--build-jobs", "--jobs")

// addForCargo takes a flag with its value.
func (s *stepArgs) addForCargo(taken []string) {
	switch among := func(flags string) bool { return driverkit.FlagAmong(taken[0], flags) != "" }; {
	case among("-p* --package --workspace --all --exclude"):
		s.packages = append(s.packages, taken...)
	case among("--lib --bin --bins --example --examples --test --tests --bench --benches --all-targets"):
		s.targets = append(s.targets, taken...)
	case among("-F* --features --all-features --no-default-features"):
		s.features = append(s.features, taken...)
	case among("-r --release --cargo-profile --build-jobs --target --target-dir --config -Z* --offline --locked --frozen --ignore-rust-version"):
		s.compiling = append(append(s.compiling, inCargosWords.Replace(taken[0])), taken[1:]...)
	}
}

func packageFlags(names []string) (flags []string) {
	for _, name := range names {
		flags = append(flags, "--package", name)
	}
	return flags
}
