package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	probes "github.com/confrun/confrun/internal/probe"
)

func readStack(v value) *Stack {
	stack := &Stack{Name: v.name}
	s := v.section(fmt.Sprintf("stack %q", v.name))
	if s.has("compose") {
		if len(s.get("compose").items()) == 0 {
			s.get("compose").fail("compose lists no file; name one, or remove it")
		}
		s.refuse("a stack is either compose files or a process", "process")
	}
	v.r.inStack = stackPlaceholders(s.has("compose"), s.has("process"))
	s.decode(stack)
	if v.r.inStack == inExternal && len(stack.Ready) == 0 {
		s.refuse("there is nothing to wait for", "ready-timeout")
	}
	if !stack.runsCommands() {
		s.refuse("it runs no command on the host, and compose paths are relative to the config", "dir")
	}
	v.r.stacks[fold(stack.Name)] = stack
	return stack
}

func (s *Stack) runsCommands() bool {
	return len(s.Process) > 0 || len(s.Requires.Command) > 0 ||
		slices.ContainsFunc(s.AfterStart, func(step Step) bool { return len(step.Run) > 0 && step.Service == "" }) ||
		slices.ContainsFunc(s.Ready, func(probe Probe) bool { return len(probe.Command) > 0 })
}

// stackPlaceholders gives what templates may ask of a kind of stack.
func stackPlaceholders(compose, process bool) placeholders {
	switch {
	case compose:
		return inCompose
	case process:
		return inProcess
	}
	return inExternal
}

func readStep(v value) (step Step) {
	s := v.section("an after-start step").decode(&step)
	if v.r.inStack != inCompose {
		s.refuse("the stack has no compose services", "restart", "service")
	}
	if s.has("restart") {
		s.refuse("a step either restarts a service or runs a command", "run", "service")
	} else {
		s.need("run")
	}
	return step
}

var tlsKeys = []string{"tls", "ca", "cert", "key", "server-name"}

func readProbe(v value) (probe Probe) {
	s := v.section("a probe").decode(&probe)
	var required, optional []string
	switch stack := v.r.inStack; {
	case probe.Kind == "healthcheck" && stack != inCompose:
		s.fail("the healthcheck probe needs a compose stack; use one that speaks the broker's protocol")
	case probe.Kind == "healthcheck":
		required = []string{"service"}
	case probe.Kind == "log" && stack == inExternal:
		s.fail("the log probe needs a stack that confrun starts; use one that speaks the broker's protocol")
	case probe.Kind == "log" && stack == inCompose:
		required = []string{"service", "line"}
	case probe.Kind == "log":
		required = []string{"line"}
	case probe.Kind == "command":
		required = []string{"command"}
	case s.has("address") || stack == inExternal:
		required = []string{"address"}
		s.need("address")
		s.refuse("address takes the place of service and port", "service", "port")
	case probes.Named(probe.Kind).Port == 0:
		required = []string{"service", "port"}
	default:
		required, optional = []string{"service"}, []string{"port"}
		probe.Port = cmp.Or(probe.Port, probes.Named(probe.Kind).Port)
	}
	if slices.Contains(required, "address") || slices.Contains(slices.Concat(required, optional), "port") {
		optional = slices.Concat(optional, probes.Named(probe.Kind).Keys, tlsKeys)
	}
	takes := slices.Concat(required, optional)
	others := without(s.present(), append(takes, "probe")...)
	s.refuse(fmt.Sprintf("here the %s probe takes only %s", probe.Kind, strings.Join(takes, ", ")), others...)
	s.need(required...)
	if s.has("tls") && !probe.TLS {
		s.refuse("tls is false", tlsKeys[1:]...)
	}
	probe.TLS = probe.TLS || probe.CA+probe.Cert+probe.ServerName != ""
	return probe
}

func readAddress(v value) string {
	v.uses(v.r.inStack)
	return v.text()
}
