package plan

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/suggest"
)

//go:generate go test -run TestTheSchemaIsCurrent -update

// A config key is declared once, as a tagged field of the struct that receives its value:
//
//	LogLimit int64 `key:"log-limit,size" default:"2GiB"` // The bytes of output that one attempt may write.
//
// The key tag holds the key's name, its kind, and perhaps "required". The comment describes it in the
// JSON schema. A default tag is read in place of an absent key, an example tag is shown when the key is
// missing, and a needs tag names the keys ("a or b") without which it would have no effect.

// key is one declared config key.
type key struct {
	reflect.StructField
	name, kind string
	required   bool
}

func keysOf(structure reflect.Type) []key {
	var keys []key
	for _, field := range reflect.VisibleFields(structure) {
		if parts := strings.Split(field.Tag.Get("key"), ","); len(parts) > 1 {
			keys = append(keys, key{field, parts[0], parts[1], slices.Contains(parts[2:], "required")})
		}
	}
	return keys
}

// choices holds the valid values of each key of the kind "choice".
var choices = map[string][]string{
	"runner":   mapped(runnerinfo.Runners, func(r runnerinfo.Runner) string { return r.Name }),
	"platform": slices.Concat(mapped(runnerinfo.Runners, func(r runnerinfo.Runner) []string { return r.Platforms })...),
	"probe":    probe.Names(),
	"sasl":     probe.SASLMechanisms,
}

// kinds holds the reader of each kind of value. It is filled by init, because some readers use it.
var kinds map[string]func(value) any

func init() {
	kinds = map[string]func(value) any{
		"text": one(value.line), "list": set(value.line), "path": one(value.path), "paths": set(value.path),
		"flag": one(value.flag), "duration": one(value.duration), "size": one(value.size),
		"version": one(readVersion), "error-patterns": list(readHarnessError), "handles": set(readHandle),
		"classes": one(readClasses), "test": one(readTest), "controls": one(readControls), "mutants": list(readMutant),
		"quarantine": list(readQuarantined), "issue": one(readIssue), "split": one(readSplit),
		"steps": list(readStep), "probes": list(readProbe), "address": one(readAddress), "variable-names": set(value.variable),
		"transports": one(readTransports), "variants": one(readVariants), "test-env": one(value.entries), "tests": one(readTests),
		"stack-name": one(findStack), "embedded-name": one(findEmbeddedStack),
		"sources": one(readSources), "policy": one(nested[Policy]), "requires": one(nested[Requirements]),

		"count":           func(v value) any { return v.number(maxCount) },
		"port":            func(v value) any { return v.number(65535) },
		"choice":          func(v value) any { return v.choice(v.name, choices[v.name]) },
		"pattern":         func(v value) any { return v.regexp().String() },
		"url-path":        func(v value) any { return "/" + strings.TrimPrefix(v.line(), "/") },
		"arguments":       func(v value) any { return v.arguments(literal) },
		"command":         func(v value) any { return v.command(literal) },
		"test-command":    func(v value) any { return v.command(testArgument) },
		"prepare-command": func(v value) any { return v.command(inPrepare.template) },
		"stack-command":   func(v value) any { return v.command(v.r.inStack.template) },
		"stack-env":       func(v value) any { return environment(v.entries(), v.r.inStack.template) },
		"compose-env":     func(v value) any { return environment(v.entries(), inExternal.template) },
		"credential":      func(v value) any { return inExternal.template(v) },
		"stacks":          func(v value) any { return mapped(v.named("stack"), readStack) },
		"behaviours":      func(v value) any { return mapped(v.entries(), readBehaviour) },
		"configurations":  func(v value) any { return v.named("configuration") },
		"test-name":       func(v value) any { return v },
	}
}

func one[T any](read func(value) T) func(value) any {
	return func(v value) any { return read(v) }
}

func list[T any](read func(value) T) func(value) any {
	return func(v value) any { return mapped(v.items(), read) }
}

func set(read func(value) string) func(value) any {
	return func(v value) any { return v.distinctItems(read) }
}

// nested reads a mapping that has no rules beyond those in its keys' tags.
func nested[T any](v value) (result T) {
	v.section(v.name).decode(&result)
	return result
}

// section is a mapping whose keys are confrun's own. Its name is the one that messages use: `stack "kafka"`.
type section struct {
	value
	values []value
	keys   []key // set by decode
}

func (v value) section(name string) *section {
	v.name = name
	return &section{value: v, values: v.entries()}
}

// decode refuses unknown keys, and reads the others into a struct, in the order of its fields.
func (s *section) decode(pointer any) *section {
	target := reflect.ValueOf(pointer).Elem()
	s.keys = keysOf(target.Type())
	known := mapped(s.keys, func(k key) string { return k.name })
	if unknown := without(s.present(), known...); len(unknown) > 0 {
		s.get(unknown[0]).fail("unknown key %q in %s; %s", unknown[0], s.name, suggest.Choices(unknown[0], known))
	}
	for _, k := range s.keys {
		if k.required {
			s.need(k.name)
		}
		if needs := k.Tag.Get("needs"); needs != "" && !slices.ContainsFunc(strings.Split(needs, " or "), s.has) {
			s.refuse("it has no "+needs+" key", k.name)
		}
		v := s.get(k.name)
		if text := k.Tag.Get("default"); text != "" && !v.given() {
			v.node = &yaml.Node{Kind: yaml.ScalarNode, Value: text}
		}
		if v.given() || k.Type.Kind() == reflect.Struct { // an absent mapping still has its defaults
			target.FieldByIndex(k.Index).Set(reflect.ValueOf(kinds[k.kind](v)))
		}
	}
	return s
}

func (s *section) get(name string) value {
	if at := slices.IndexFunc(s.values, func(v value) bool { return v.name == name }); at >= 0 {
		return s.values[at]
	}
	return value{r: s.r, name: name, key: s.key}
}

func (s *section) has(name string) bool { return s.get(name).given() }

// need fails if one of the keys is absent, and shows what would be right.
func (s *section) need(names ...string) {
	for _, k := range s.keys {
		switch {
		case !slices.Contains(names, k.name) || s.has(k.name):
		case k.kind == "choice":
			s.fail("%s has no %s; add one of %s", s.name, k.name, strings.Join(choices[k.name], ", "))
		default:
			s.fail("%s has no %s; add one, such as `%[2]s: %s`", s.name, k.name, k.Tag.Get("example"))
		}
	}
}

// refuse fails if one of the keys is present, and says why it would have no effect.
func (s *section) refuse(why string, names ...string) {
	for _, v := range s.values {
		if slices.Contains(names, v.name) {
			v.fail("%s would be ignored in %s: %s; remove it", v.name, s.name, why)
		}
	}
}

// present lists the keys that are in the file.
func (s *section) present() []string { return mapped(s.values, func(v value) string { return v.name }) }
