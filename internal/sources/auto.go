package sources

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// autoRules gives what `auto` stands for: everything, less the code that the toolchain shows to be out of the tests'
// reach, and less the prose that the code within their reach neither embeds nor speaks of.
func (c *Checkout) autoRules(transport *plan.Transport) ([]rule, error) {
	inputs, err := c.inputsOf(transport)
	switch {
	case errors.Is(err, runners.ErrInputsUnknown):
		return c.everything(transport), nil
	case err != nil:
		return nil, c.configError(transport, "`sources: auto` cannot tell what transport %s is built from: %v\nMend that, or write globs in its place, such as [%q]",
			transport.Name, err, "**")
	}
	isUnused := func(input runnerinfo.Input) bool { return input.Unused }
	used := slices.DeleteFunc(slices.Clone(inputs), isUnused)
	reached, err := c.reader.read(inputRules(transport, used))
	if err != nil {
		return nil, err
	}
	hints := hintsOf(transport, reached)
	switch {
	case hints.ReachesAnyCode || transport.Prepare != nil:
		return append(c.everything(transport), inputRules(transport, used)...), nil
	case slices.ContainsFunc(transport.Stacks(), mayRunAnyCode):
		inputs = used
	}
	return c.subtracted(transport, inputs, hints), nil
}

func (c *Checkout) subtracted(transport *plan.Transport, inputs []runnerinfo.Input, hints hints) []rule {
	rules := c.everything(transport)
	unread := func(name string) bool { return isProse(name) && !hints.mayRead(name) }
	rules = append(rules, rule{path: rules[0].path, only: unread, leavesOut: true})
	return append(rules, inputRules(transport, inputs)...)
}

func inputRules(transport *plan.Transport, inputs []runnerinfo.Input) []rule {
	rules, part := make([]rule, len(inputs)), runners.InputsOf(transport).Part
	for i, input := range inputs {
		rules[i] = rule{path: input.Path, leavesOut: input.Unused, only: func(name string) bool {
			return (input.Glob == "" || matchesGlob(input.Glob, name)) && !slices.ContainsFunc(input.Except, func(glob string) bool { return matchesGlob(glob, name) })
		}}
		if input.Uses != nil {
			rules[i].part = func(name string, content []byte) []byte { return part(name, content, input.Uses) }
		}
	}
	return rules
}

// launchers run whatever a script or a build file tells them to. The go runner follows a `go` command by itself.
var launchers = strings.Fields("sh bash zsh env make just task cargo node npm npx pnpm yarn java mvn gradle dotnet python python3 uv")

// mayRunAnyCode reports whether a stack's broker could be made from the repository in a way that no toolchain shows.
func mayRunAnyCode(stack *plan.Stack) bool {
	return slices.ContainsFunc([][]string{stack.Build, stack.Process}, func(command []string) bool {
		if len(command) == 0 || strings.HasPrefix(command[0], "{{scratch}}") {
			return false
		}
		isOwnScript := strings.Contains(command[0], "/") && !path.IsAbs(command[0])
		return isOwnScript || slices.Contains(launchers, path.Base(command[0]))
	})
}
