package plan

import (
	"fmt"
	"slices"
	"strings"
)

var (
	stackKeys = []string{
		"compose", "services", "jobs", "profiles", "after-start", "isolate", "process", "build", "dir",
		"ready", "ready-timeout", "requires", "env", "secrets", "parallel", "fresh", "emulator",
	}
	probeKeys    = []string{"probe", "service", "port", "address", "path", "line", "command"}
	stepKeys     = []string{"restart", "run", "service"}
	requiresKeys = []string{"env", "command", "timeout"}

	probeKinds = []string{"kafka", "amqp", "redis", "nats", "mqtt", "postgres", "http", "tcp", "log", "command", "healthcheck"}
	usualPorts = map[string]int{"kafka": 9092, "amqp": 5672, "redis": 6379, "nats": 4222, "mqtt": 1883, "postgres": 5432}
)

func (b *builder) readStacks(stacks field) {
	for _, entry := range stacks.declarations("stack") {
		stack := readStack(entry)
		b.plan.Stacks = append(b.plan.Stacks, stack)
		b.stacks[fold(stack.Name)] = stack
		b.stackNames = append(b.stackNames, entry.name)
	}
}

func readStack(f field) *Stack {
	s := f.section(fmt.Sprintf("stack %q", f.name), stackKeys)
	stack := &Stack{
		Name:         f.name,
		Compose:      s.get("compose").list(func(item field) string { return item.path("") }),
		Services:     s.get("services").list(field.line),
		Jobs:         s.get("jobs").list(field.line),
		Profiles:     s.get("profiles").list(field.line),
		Isolate:      s.get("isolate").flag(),
		Process:      s.get("process").command(inProcess.template),
		Build:        s.get("build").command(inProcess.template),
		Dir:          s.get("dir").path("."),
		ReadyTimeout: s.get("ready-timeout").duration(defaultReadyTimeout),
		Requires:     readRequirements(s.get("requires").section("requires", requiresKeys)),
		Secrets:      s.get("secrets").list(field.variable),
		Parallel:     s.get("parallel").number(1, maxCount),
		Fresh:        s.get("fresh").flag(),
		Emulator:     s.get("emulator").flag(),
	}
	if s.get("compose").given() && !stack.NeedsDocker() {
		s.get("compose").fail("compose lists no file; name one, or remove it")
	}
	if stack.NeedsDocker() {
		s.refuse("a stack is either compose files or a process", "process", "build")
	} else {
		s.refuse("it has no compose files", "services", "jobs", "profiles", "isolate")
	}
	if stack.external() {
		s.refuse("it has neither compose nor process, so confrun does not start it", "build", "after-start", "fresh")
	}
	stack.Env = s.get("env").environment(stack.placeholders().template)
	for _, item := range s.get("after-start").items() {
		stack.AfterStart = append(stack.AfterStart, readStep(item.section("an after-start step", stepKeys), stack))
	}
	for _, item := range s.get("ready").items() {
		stack.Ready = append(stack.Ready, readProbe(item.section("a probe", probeKeys), stack))
	}
	if stack.external() && len(stack.Ready) == 0 {
		s.refuse("there is nothing to wait for", "ready-timeout")
	}
	if !stack.runsCommands() {
		s.refuse("it runs no command on the host, and compose paths are relative to the config", "dir")
	}
	return stack
}

// external reports whether the stack is something that is already running.
func (s *Stack) external() bool { return !s.NeedsDocker() && len(s.Process) == 0 }

func (s *Stack) runsCommands() bool {
	return len(s.Process) > 0 || len(s.Requires.Command) > 0 ||
		slices.ContainsFunc(s.AfterStart, func(step Step) bool { return len(step.Run) > 0 && step.Service == "" }) ||
		slices.ContainsFunc(s.Ready, func(probe Probe) bool { return len(probe.Command) > 0 })
}

// placeholders gives what templates may ask of the stack, which may be nil.
func (s *Stack) placeholders() placeholders {
	switch {
	case s == nil || s.external():
		return inExternal
	case s.NeedsDocker():
		return inCompose
	}
	return inProcess
}

func readRequirements(s section) Requirements {
	if !s.get("command").given() {
		s.refuse("it limits the command, and there is none", "timeout")
	}
	return Requirements{
		Env:     s.get("env").list(field.variable),
		Command: s.get("command").command(inPlain.literal),
		Timeout: s.get("timeout").duration(defaultRequiresTimeout),
	}
}

func readStep(s section, stack *Stack) Step {
	if !stack.NeedsDocker() {
		s.refuse("the stack has no compose services", "restart", "service")
	}
	if s.get("restart").given() {
		s.refuse("a step either restarts a service or runs a command", "run", "service")
		return Step{Restart: s.get("restart").line()}
	}
	return Step{
		Run:     s.need("run", "[./create-topics.sh]").command(stack.placeholders().template),
		Service: s.get("service").line(),
	}
}

func readProbe(s section, stack *Stack) Probe {
	probe := Probe{Kind: s.need("probe", "tcp").choice("probe", probeKinds), Service: s.get("service").line()}
	takes := func(keys ...string) {
		others := slices.DeleteFunc(slices.Clone(probeKeys[1:]), func(key string) bool { return slices.Contains(keys, key) })
		s.refuse(fmt.Sprintf("here the %s probe takes only %s", probe.Kind, strings.Join(keys, ", ")), others...)
	}
	switch probe.Kind {
	case "healthcheck":
		takes("service")
		if !stack.NeedsDocker() {
			s.fail("the healthcheck probe needs a compose stack; use one that speaks the broker's protocol")
		}
		s.need("service", "kafka")
	case "log":
		switch {
		case stack.external():
			s.fail("the log probe needs a stack that confrun starts; use one that speaks the broker's protocol")
		case stack.NeedsDocker():
			takes("service", "line")
			s.need("service", "kafka")
		default:
			takes("line")
		}
		if line := s.need("line", "Server started").regexp(); line != nil {
			probe.Line = line.String()
		}
	case "command":
		takes("command")
		probe.Command = s.need("command", "[./ready.sh]").command(stack.placeholders().template)
	case "http":
		takes("service", "port", "address", "path")
		if s.get("path").given() {
			probe.Path = "/" + strings.TrimPrefix(s.get("path").line(), "/")
		}
		readEndpoint(&probe, s, stack)
	default:
		takes("service", "port", "address")
		readEndpoint(&probe, s, stack)
	}
	return probe
}

func readEndpoint(probe *Probe, s section, stack *Stack) {
	if s.get("address").given() || stack.external() {
		address := s.need("address", "localhost:9092")
		s.refuse("address takes the place of service and port", "service", "port")
		address.uses(stack.placeholders())
		probe.Address = address.text()
		return
	}
	s.need("service", "kafka")
	if usualPorts[probe.Kind] == 0 {
		s.need("port", "8080")
	}
	probe.Port = s.get("port").number(usualPorts[probe.Kind], 65535)
}
