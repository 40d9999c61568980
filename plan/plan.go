// Package plan reads confrun.yaml and splits each transport's suite into units.
//
// Paths in a Plan are relative to Root and use forward slashes, so that a plan means the same on
// every machine. Lists keep the order of the file.
package plan

import (
	"regexp"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

// EvidenceSuffix ends the name of every evidence file.
const EvidenceSuffix = ".evidence.json"

// Plan is a checked confrun.yaml with its defaults filled in.
type Plan struct {
	File string // absolute path of the config
	Root string // the folder that holds File

	Ledger        string           `key:"ledger,path" default:"conformance-status.md"` // The Markdown ledger.
	Evidence      string           // beside the ledger: its name with EvidenceSuffix for the extension
	Durations     string           `key:"durations,path"`                       // A committed file of unit durations, which balances shards.
	BuildTimeout  time.Duration    `key:"build-timeout,duration" default:"10m"` // The deadline for a build.
	LogLimit      int64            `key:"log-limit,size" default:"2GiB"`        // The bytes of output that one attempt may write.
	HarnessErrors []*regexp.Regexp `key:"harness-errors,error-patterns"`        // Regular expressions for the errors of an unfinished harness.
	Policy        Policy           `key:"policy,policy"`                        // The project's own rules for its ledger.

	Classes    []*Class     `key:"classes,classes" example:"{delay: {behaviours: {FR-2: {test: Delay}}}}"`                     // The sets of behaviours that run together.
	Stacks     []*Stack     `key:"stacks,stacks"`                                                                              // What units run against.
	Transports []*Transport `key:"transports,transports,required" example:"{kafka: {runner: go, name: 'TestKafka/{{test}}'}}"` // The broker integrations under test.
	Units      []Unit

	warnings []string
}

// Path makes one of the plan's paths absolute.
func (p *Plan) Path(relative string) string { return files.Resolve(p.Root, relative) }

// Policy holds a project's own rules for its ledger.
type Policy struct {
	SignOff          []string `key:"sign-off,handles"`                     // The handles, each with its "@", that may sign a deferral; empty for anyone.
	RealBroker       bool     `key:"real-broker,flag"`                     // An emulator cannot earn a Pass.
	PassAfter        int      `key:"pass-after,count" default:"1"`         // The clean attempts that record needs before it writes Pass.
	FlakyClearsAfter int      `key:"flaky-clears-after,count" default:"5"` // The clean attempts alone, in a row, that clear a flaky finding.
	AfterChange      []string `key:"after-change,command"`                 // A command to run in the config's folder after the ledger has changed.
}

// Class is a set of behaviours that run together.
type Class struct {
	Name           string
	Behaviours     []*Behaviour `key:"behaviours,behaviours"` // Its behaviours. Each is a ledger column.
	Controls       []string
	RestartsBroker bool `key:"restarts-broker,flag"` // Its tests restart the broker, so a restart is not broker-lost.
}

// Behaviour is one obligation, and one ledger column.
type Behaviour struct {
	ID      string
	Test    string        `key:"test,test,required" example:"RequeueWithDelay"` // Fills {{test}} in the transport's name.
	Title   string        `key:"title,text"`                                    // What it means, in a few words. It is shown beside the id.
	Count   int           `key:"count,count" default:"1"`                       // The results needed in each variant.
	Bound   time.Duration `key:"bound,duration"`                                // How long one of its tests waits before it gives up.
	Mutants []Mutant      `key:"mutants,mutants"`                               // Patches that break the behaviour, for prove.
}

// Mutant is a patch that breaks a behaviour on purpose.
type Mutant struct {
	Patch string   `key:"patch,path,required" example:"mutants/no-delay.patch"` // The patch file.
	On    []string `key:"on,list"`                                              // Each transport/configuration to prove it on; empty for all.
}

// Transport is a broker integration under test.
type Transport struct {
	Name     string
	Line     int      // in the config: of its dir, or of its name
	Runner   string   `key:"runner,choice,required"`                                         // The toolchain that runs the tests.
	Dir      string   `key:"dir,path" default:"."`                                           // Where the tests run.
	Sources  []string `key:"sources,sources"`                                                // Globs from the config's folder, or auto: the files that its results depend on. A later one wins, and ! leaves out. By default they are the whole repository.
	Packages []string `key:"packages,list"`                                                  // What to test within dir: packages, projects, tasks, modules or paths.
	Args     []string `key:"args,arguments"`                                                 // The runner's own flags.
	Command  []string `key:"command,test-command" example:"[./run-tests.sh, '{{results}}']"` // The command runner's command line, with placeholders.
	Build    []string `key:"build,command"`                                                  // A command that runs once, before the units, under the command and JavaScript runners.
	Prepare  []string `key:"prepare,prepare-command"`                                        // Runs in a copy of the tree before the build. It may use {{ledger}}.

	Framework string `key:"framework,text"`  // The one target framework, for dotnet.
	Platform  string `key:"platform,choice"` // The test platform, for dotnet; vstest by default.

	Rest       bool          `key:"rest,flag"`             // One more unit runs each test that no behaviour or control takes.
	LeftOut    []string      `key:"left-out,list"`         // With rest, the tests in dir that no transport runs, on purpose. They are written as packages are.
	Quarantine []Quarantined `key:"quarantine,quarantine"` // With rest, the tests of the rest unit that are known to fail.
	Split      [][]string    `key:"split,split"`           // With rest, lists of test patterns. Each list runs as a unit of its own, and the rest unit keeps the other tests.
	Batch      bool          `key:"batch,flag"`            // A configuration's classes may run in one test process, which then starts only once.
	Exclusive  bool          `key:"exclusive,flag"`        // Its tests own a port, so no two units of exclusive transports run at once.

	Variants       []string `key:"variants,variants"` // The forms in which each behaviour must hold.
	Configurations []*Configuration
	// RestConfiguration is what its rest unit runs on, or nil.
	RestConfiguration *Configuration
}

// Stacks lists the stacks on which the transport's configurations can run.
func (t *Transport) Stacks() (stacks []*Stack) {
	for _, c := range append(slices.Clone(t.Configurations), t.RestConfiguration) {
		if c != nil {
			stacks = append(stacks, c.Stack, c.Embedded)
		}
	}
	return slices.DeleteFunc(stacks, func(s *Stack) bool { return s == nil })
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
