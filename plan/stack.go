package plan

import (
	"maps"
	"slices"
	"time"
)

// Stack is what a unit runs against: compose files, a local process, or, with neither, something
// that is already running.
//
// Its templates may call {{address "service" port}}, {{host "service" port}}, {{port "service" port}}
// and {{env "NAME"}}. In a compose stack {{container "service"}} is a container's id. In a process stack
// each service and port stands for a free loopback port, and {{scratch}} is a folder of the stack's own.
type Stack struct {
	Name string

	Compose    []string          `key:"compose,paths"`                                // The compose files.
	ComposeEnv map[string]string `key:"compose-env,compose-env" needs:"compose"`      // Variables for the compose files. They win over the shell's.
	Services   []string          `key:"services,list" needs:"compose"`                // The services to start; empty for all.
	Jobs       []string          `key:"jobs,list" needs:"compose"`                    // One-shot services that must exit 0.
	Profiles   []string          `key:"profiles,list" needs:"compose"`                // The Compose profiles to enable.
	AfterStart []Step            `key:"after-start,steps" needs:"compose or process"` // Steps to take once services and jobs have started.
	Isolate    bool              `key:"isolate,flag" needs:"compose"`                 // Rewrite host ports and names, so that several copies can run at once.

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
	Topic   string   `key:"topic,text"`                                   // The topic that the pulsar and rocketmq probes ask for.

	User     string `key:"user,credential"`            // The user that the probe logs in as. It may use {{env}}.
	Password string `key:"password,credential"`        // That user's password, or a token. It may use {{env}}.
	Database string `key:"database,text" needs:"user"` // The database, or the virtual host, that the probe opens.
	SASL     string `key:"sasl,choice" needs:"user"`   // How the kafka probe logs in; plain by default.

	TLS        bool   `key:"tls,flag"`              // The probe speaks TLS, as it also does with any of the next four keys.
	CA         string `key:"ca,path"`               // A PEM file of the authorities to trust, in place of the system's.
	Cert       string `key:"cert,path"`             // A PEM file with the probe's client certificate.
	Key        string `key:"key,path" needs:"cert"` // A PEM file with that certificate's key, unless cert holds it.
	ServerName string `key:"server-name,text"`      // The name in the broker's certificate, if not the host that is asked.
}

// ComposeVariables gives compose-env as NAME=value, with getenv for the shell's variables.
func (s *Stack) ComposeVariables(getenv func(string) string) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(s.ComposeEnv)) {
		value, _ := Expand(s.ComposeEnv[name], map[string]any{"env": getenv}) // the template was checked as it was read
		variables = append(variables, name+"="+value)
	}
	return variables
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
