package plan

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/suggest"
)

// field is a value with the key that it stands under. Its node is nil where the key is absent.
type field struct {
	r    *reader
	name string
	key  *yaml.Node // for an item of a list, the item
	node *yaml.Node
}

func (f field) given() bool { return f.node != nil }

func (f field) fail(format string, args ...any) { f.r.fail(f.key, format, args...) }

// entries lists a mapping in the order of the file, with merge keys applied.
func (f field) entries() []field {
	if !f.given() || isEmpty(f.node) || f.r.err != nil {
		return nil
	}
	if f.node.Kind != yaml.MappingNode {
		f.fail("%s must be a mapping of `key: value` lines, not %s", f.name, describe(f.node))
		return nil
	}
	var all []field
	taken := make(map[string]*yaml.Node, len(f.node.Content)/2)
	for pair := range slices.Chunk(f.node.Content, 2) {
		key := resolved(pair[0])
		name := strings.Trim(key.Value, " ")
		if key.Kind != yaml.ScalarNode {
			f.r.fail(key, "a key must be a plain name, not %s", describe(key))
		} else if strings.ContainsFunc(name, invisible) {
			f.r.fail(key, "key %+q holds a no-break space or another invisible character; type the line again", name)
		} else if earlier := taken[name]; earlier != nil {
			f.r.fail(pair[0], "duplicate key %q in %s, first on line %d; keep one of them", name, f.name, earlier.Line)
		}
		taken[name] = pair[0]
		all = append(all, field{f.r, name, pair[0], resolved(pair[1])})
	}
	merge := slices.IndexFunc(all, func(e field) bool { return e.key.ShortTag() == "!!merge" })
	if merge < 0 {
		return all
	}
	var merged []field
	for _, source := range all[merge].items() {
		for _, entry := range source.entries() {
			if taken[entry.name] == nil {
				taken[entry.name] = entry.key
				merged = append(merged, entry)
			}
		}
	}
	return slices.Replace(all, merge, merge+1, merged...)
}

// items lists a sequence. A lone value counts as a list of one.
func (f field) items() []field {
	switch {
	case !f.given() || isEmpty(f.node) || f.r.err != nil:
		return nil
	case f.node.Kind != yaml.SequenceNode:
		return []field{f}
	}
	items := make([]field, len(f.node.Content))
	for i, item := range f.node.Content {
		items[i] = field{f.r, f.name, item, resolved(item)}
	}
	return items
}

// declarations lists a mapping whose keys are names that the user chose.
func (f field) declarations(kind string) []field {
	entries := f.entries()
	declared := names{}
	for _, entry := range entries {
		declared.add(kind, entry.name, entry)
	}
	return entries
}

// names holds the declared names of one kind by their lower-case form, since selection ignores case.
type names map[string]field

func (n names) add(kind, name string, at field) {
	at.name = name
	earlier, taken := n[strings.ToLower(name)]
	switch {
	case strings.Trim(name, ".") == "":
		at.fail("%q cannot name a %s; use letters or digits", name, kind)
	case strings.Contains(name, "/"):
		at.fail("%s %q holds a \"/\", which separates the parts of a unit's id; use \"-\" instead", kind, name)
	case strings.ContainsFunc(name, invisible):
		at.fail("%s %+q holds an invisible character; type the name again", kind, name)
	case taken && earlier.name == name:
		at.fail("%s %q is already on line %d; keep one of them", kind, name, earlier.key.Line)
	case taken:
		at.fail("%s %q differs only by case from %q on line %d, and selection ignores case; rename one", kind, name, earlier.name, earlier.key.Line)
	}
	n[strings.ToLower(name)] = at
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

// section is a mapping whose keys are confrun's own.
type section struct {
	field
	what   string // for messages: `stack "kafka"`
	fields []field
}

func (f field) section(what string, keys []string) section {
	f.name = what
	s := section{f, what, f.entries()}
	s.allow(keys)
	return s
}

func (s section) allow(keys []string) {
	for _, entry := range s.fields {
		if !slices.Contains(keys, entry.name) && s.r.err == nil {
			entry.fail("unknown key %q in %s; %s", entry.name, s.what, suggest.Choices(entry.name, keys))
		}
	}
}

func (s section) get(key string) field {
	for _, entry := range s.fields {
		if entry.name == key {
			return entry
		}
	}
	return field{r: s.r, name: key, key: s.key}
}

// need gives a key that must be there. The example shows what would be right.
func (s section) need(key, example string) field {
	f := s.get(key)
	if !f.given() {
		s.fail("%s has no %s; add one, such as `%s: %s`", s.what, key, key, example)
	}
	return f
}

// refuse fails on any of the keys, which would have no effect here, and says why.
func (s section) refuse(why string, keys ...string) {
	for _, entry := range s.fields {
		if slices.Contains(keys, entry.name) {
			entry.fail("%s would be ignored in %s: %s; remove it", entry.name, s.what, why)
		}
	}
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case isEmpty(node):
		return "nothing"
	}
	return `"` + printable(node.Value, 60) + `"`
}
