// Package plan reads confrun.yaml and splits each transport's suite into units.
//
// Paths in a Plan are relative to Root and use forward slashes, so that a plan means the same on
// every machine. Lists keep the order of the file.
package plan

import (
	"path/filepath"
	"regexp"
	"time"
)

// EvidenceSuffix ends the name of every evidence file.
const EvidenceSuffix = ".evidence.json"

// Plan is a checked confrun.yaml with its defaults filled in.
type Plan struct {
	File string // absolute path of the config
	Root string // the folder that holds File

	Ledger    string // the Markdown ledger
	Evidence  string // beside the ledger: its name with EvidenceSuffix for the extension
	Durations string // unit durations that balance shards; "" for none

	BuildTimeout time.Duration
	LogLimit     int64 // bytes of output that one attempt may write

	// HarnessErrors match the errors of an unfinished harness, which say nothing of a transport.
	HarnessErrors []*regexp.Regexp
	Policy        Policy

	Classes    []*Class
	Stacks     []*Stack
	Transports []*Transport
	Units      []Unit

	warnings []string
}

// Path makes one of the plan's paths absolute.
func (p *Plan) Path(relative string) string {
	if filepath.IsAbs(relative) {
		return relative
	}
	return filepath.Join(p.Root, filepath.FromSlash(relative))
}

// Policy holds a project's own rules for its ledger.
type Policy struct {
	SignOff          []string // handles, with "@", that may sign a deferral; empty for anyone
	RealBroker       bool     // an emulator cannot earn a Pass
	PassAfter        int      // clean attempts that record needs; at least 1
	FlakyClearsAfter int      // clean attempts alone, in a row, that clear a flaky finding
	AfterChange      []string // a command to run in Root after the ledger changed
}

// Class is a set of behaviours that run together.
type Class struct {
	Name           string
	Behaviours     []*Behaviour
	Controls       []string
	RestartsBroker bool // its tests restart the broker, so that is no loss
}

// Behaviour is one obligation, and one ledger column.
type Behaviour struct {
	ID      string
	Test    string        // fills {{test}}
	Count   int           // results needed in each variant; at least 1
	Bound   time.Duration // how long one of its tests waits before it gives up; 0 if not declared
	Mutants []Mutant
}

// Mutant is a patch that breaks a behaviour on purpose.
type Mutant struct {
	Patch string
	On    []string // each "transport/configuration" to prove it on; empty for all
}

// Transport is a broker integration under test.
type Transport struct {
	Name     string
	Line     int    // in the config: of its dir, or of its name
	Runner   string // such as "go"; docs/config.md lists them
	Dir      string
	Packages []string // what to test within Dir: packages, projects, modules or paths
	Args     []string // the runner's own flags
	Command  []string // templates; for the command runner
	Build    []string // for the command runner: run once, before its units
	Prepare  []string // templates; run in a copy of the tree before the build

	Framework string // dotnet: the one target framework
	Platform  string // dotnet: "vstest", "mtp" or "mtp-xunit"; "" for other runners

	Variants       []string // empty when there are none
	Configurations []*Configuration
}

// Configuration is one way to set a transport up, and one ledger row. It holds what it inherits
// from its transport too.
type Configuration struct {
	Name     string
	Row      string
	TestName string            // the `name` template
	Env      map[string]string // templates, as in Stack.Env, over which they win
	Controls []string
	Stack    *Stack // nil for none
	Embedded *Stack // nil for none
}
