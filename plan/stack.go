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

	Compose    []string
	Services   []string // empty for all
	Jobs       []string // one-shot services that must exit 0
	Profiles   []string
	AfterStart []Step
	Isolate    bool // rewrite host ports and names, so that several copies can run at once

	Process []string // templates
	Build   []string // templates; run before Process
	Dir     string   // where Build, Process and the stack's other commands run

	Ready        []Probe
	ReadyTimeout time.Duration
	Requires     Requirements

	Env      map[string]string // templates; given to the tests
	Secrets  []string          // variables whose values stay out of summaries and evidence
	Parallel int               // units that may share it at once; at least 1
	Fresh    bool              // each unit gets a copy of its own
	Emulator bool              // it imitates the broker
}

// NeedsDocker reports whether the stack is made of containers.
func (s *Stack) NeedsDocker() bool { return len(s.Compose) > 0 }

// Probe is one test of readiness, made from the host.
type Probe struct {
	Kind    string // kafka, amqp, redis, nats, mqtt, postgres, http, tcp, log, command or healthcheck
	Service string
	Port    int      // the service's own port, not the published one
	Address string   // template; host:port, in place of Service and Port
	Path    string   // http
	Line    string   // log: a regular expression
	Command []string // command: templates
}

// Step is something to do once a stack's services and jobs have started.
type Step struct {
	Restart string   // a service to restart
	Run     []string // templates; a command, on the host unless Service is set
	Service string
}

// Requirements are what must be present before a stack can be used at all.
type Requirements struct {
	Env     []string // variables that must be set and not empty
	Command []string // must exit 0
	Timeout time.Duration
}
