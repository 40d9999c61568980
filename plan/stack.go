package plan

import "time"

// Stack is what a unit runs against: compose files, a local process, or, with neither, something
// that is already running.
//
// Its templates may call {{address "service" port}}, {{host "service" port}}, {{port "service" port}}
// and {{env "NAME"}}. In a compose stack {{container "service"}} is a container's id. In a process stack
// each service and port stands for a free loopback port, and {{scratch}} is a folder of the stack's own.
type Stack struct {
	Name string

	Compose    []string `key:"compose,paths"`                                // The compose files.
	Services   []string `key:"services,list" needs:"compose"`                // The services to start; empty for all.
	Jobs       []string `key:"jobs,list" needs:"compose"`                    // One-shot services that must exit 0.
	Profiles   []string `key:"profiles,list" needs:"compose"`                // The Compose profiles to enable.
	AfterStart []Step   `key:"after-start,steps" needs:"compose or process"` // Steps to take once services and jobs have started.
	Isolate    bool     `key:"isolate,flag" needs:"compose"`                 // Rewrite host ports and names, so that several copies can run at once.

	Process []string `key:"process,stack-command"`               // The command that runs a local broker, with placeholders.
	Build   []string `key:"build,stack-command" needs:"process"` // A command to run before process, with placeholders.
	Dir     string   `key:"dir,path" default:"."`                // Where the stack's commands run.

	Ready        []Probe       `key:"ready,probes"`                        // Probes that must all pass before the tests start.
	ReadyTimeout time.Duration `key:"ready-timeout,duration" default:"2m"` // The deadline for readiness.
	Requires     Requirements  `key:"requires,requires"`                   // What must be present. Without it a unit is blocked.

	Env      map[string]string `key:"env,stack-env"`                         // Variables given to the tests, with placeholders.
	Secrets  []string          `key:"secrets,variable-names"`                // Variables whose values stay out of summaries and evidence.
	Parallel int               `key:"parallel,count" default:"1"`            // The units that may share the stack at once.
	Fresh    bool              `key:"fresh,flag" needs:"compose or process"` // Each unit gets a copy of its own.
	Emulator bool              `key:"emulator,flag"`                         // It imitates the broker.
}

// NeedsDocker reports whether the stack is made of containers.
func (s *Stack) NeedsDocker() bool { return len(s.Compose) > 0 }

// Probe is one test of readiness, made from the host.
type Probe struct {
	Kind    string   `key:"probe,choice,required"`                        // The kind of probe, such as kafka, http or log.
	Service string   `key:"service,text" example:"kafka"`                 // The service to ask.
	Port    int      `key:"port,port" example:"8080"`                     // The service's own port, not the published one; by default the protocol's usual port.
	Address string   `key:"address,address" example:"localhost:9092"`     // A host:port with placeholders, in place of service and port.
	Path    string   `key:"path,url-path"`                                // The path that the http probe gets.
	Line    string   `key:"line,pattern" example:"Server started"`        // The regular expression that the log probe waits for.
	Command []string `key:"command,stack-command" example:"[./ready.sh]"` // What the command probe runs, with placeholders. It must exit 0.
}

// Step is something to do once a stack's services and jobs have started.
type Step struct {
	Restart string   `key:"restart,text"`                                     // A service to restart.
	Run     []string `key:"run,stack-command" example:"[./create-topics.sh]"` // A command to run, with placeholders.
	Service string   `key:"service,text"`                                     // The service to run it in; empty for the host.
}

// Requirements are what must be present before a stack can be used at all.
type Requirements struct {
	Env     []string      `key:"env,variable-names"`                             // Variables that must be set and not empty.
	Command []string      `key:"command,command"`                                // A command that must exit 0.
	Timeout time.Duration `key:"timeout,duration" default:"30s" needs:"command"` // The deadline for the command.
}
