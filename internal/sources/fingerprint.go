package sources

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// fingerprint identifies a whole unit's sources: its tree, then its config and stack. The stack is nil for none.
func fingerprint(p *plan.Plan, unit plan.Unit, tree *tree, stack *stackFiles) string {
	settings := unitSettings(p, unit)
	var expected []string
	for _, e := range unit.Expected {
		expected = append(expected, fmt.Sprintf("%q %q %q %d %q", e.Behaviour, e.Control, e.Variant, e.Count, e.Pattern.Text))
	}
	settings["expected"] = expected
	if unit.Transport.Dir != "." {
		settings["dir"] = unit.Transport.Dir
	}
	if stack != nil {
		settings["stack"] = stack.hash(unit.Stack.Name)
	}
	return tree.hash + "-" + hashSettings(settings)
}

// lineage identifies a unit's sources without their labels, and without the behaviours that its class has.
// It stays the same when something is renamed, or a behaviour moves to another class.
func lineage(p *plan.Plan, unit plan.Unit, tree *tree, stack *stackFiles, place string) string {
	settings := unitSettings(p, unit)
	settings["tree"], settings["dir"], settings["place"] = tree.hash, unit.Transport.Dir, place
	if stack != nil {
		settings["stack"] = stack.hash("")
	}
	return hashSettings(settings)
}

// placesAmongTwins tells apart the configurations that differ in nothing but their names, as those of a
// `command` that reads its name do. Each gets its place among them, such as "2 of 3", which a renaming keeps.
func placesAmongTwins(p *plan.Plan) map[*plan.Configuration]string {
	twins := map[string][]*plan.Configuration{}
	units := plan.WithCells(p.Units)
	for _, unit := range units {
		if unit.Class != units[0].Class {
			continue
		}
		settings := unitSettings(p, unit)
		settings["dir"], settings["test"] = unit.Transport.Dir, unit.Expected[0].Pattern.Text
		if unit.Stack != nil {
			settings["stack"], settings["compose"] = stackSettings(unit.Stack), unit.Stack.Compose
		}
		key := hashSettings(settings)
		twins[key] = append(twins[key], unit.Configuration)
	}
	places := map[*plan.Configuration]string{}
	for _, alike := range twins {
		for i, configuration := range alike {
			places[configuration] = fmt.Sprintf("%d of %d", i+1, len(alike))
		}
	}
	return places
}

// TreeOf gives the hash of the tree in a fingerprint.
func TreeOf(fingerprint string) string {
	tree, _, _ := strings.Cut(fingerprint, "-")
	return tree
}

// settingsOf gives the hash of the config and the stack in a fingerprint.
func settingsOf(fingerprint string) string {
	_, settings, _ := strings.Cut(fingerprint, "-")
	return settings
}

func unitSettings(p *plan.Plan, unit plan.Unit) map[string]any {
	transport := unit.Transport
	var harnessErrors []string
	for _, pattern := range p.HarnessErrors {
		harnessErrors = append(harnessErrors, pattern.String())
	}
	return map[string]any{
		"runner": transport.Runner, "packages": transport.Packages, "args": transport.Args,
		"command": transport.Command, "build": transport.Build, "prepare": transport.Prepare,
		"framework": transport.Framework, "platform": transport.Platform,
		"env": unit.Configuration.Env, "harness-errors": harnessErrors, "restarts-broker": unit.Class.RestartsBroker,
		"exclusive": transport.Exclusive, "batch": transport.Batch, "rest": unit.Rest,
	}
}

func stackSettings(stack *plan.Stack) map[string]any {
	var probes, steps []string
	for _, probe := range stack.Ready {
		probes = append(probes, fmt.Sprintf("%q %q %d %q %q %q %q", probe.Kind, probe.Service, probe.Port, probe.Address, probe.Path, probe.Line, probe.Command))
		// The newer keys join only where they are set, so that no older evidence goes stale.
		if more := []string{probe.Topic, probe.User, probe.Password, probe.Database, probe.SASL, probe.CA, probe.Cert, probe.Key, probe.ServerName}; probe.TLS || strings.Join(more, "") != "" {
			probes = append(probes, fmt.Sprintf("%t %q", probe.TLS, more))
		}
	}
	for _, step := range stack.AfterStart {
		steps = append(steps, fmt.Sprintf("%q %q %q", step.Restart, step.Run, step.Service))
	}
	settings := map[string]any{
		"services": stack.Services, "jobs": stack.Jobs, "profiles": stack.Profiles, "compose-env": stack.ComposeEnv,
		"after-start": steps, "process": stack.Process, "build": stack.Build, "ready": probes,
		"requires.env": stack.Requires.Env, "requires.command": stack.Requires.Command,
		"env": stack.Env, "parallel": stack.Parallel, "fresh": stack.Fresh, "emulator": stack.Emulator,
	}
	if stack.Dir != "." {
		settings["dir"] = stack.Dir
	}
	if !slices.IsSorted(stack.Compose) { // the files are hashed in sorted order, and a later one overrides an earlier
		settings["compose"] = stack.Compose
	}
	return settings
}

// hashSettings leaves out what is unset, so that a key added by a later release makes no evidence stale.
func hashSettings(settings map[string]any) string {
	maps.DeleteFunc(settings, func(_ string, setting any) bool {
		value := reflect.ValueOf(setting)
		return value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
	})
	text, _ := json.Marshal(settings) //nolint:errchkjson // only strings, numbers, booleans and lists of them
	sum := sha256.Sum256(text)
	return short(sum[:])
}
