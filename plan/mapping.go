package plan

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// value is a YAML value with the key that it stands under. Its node is nil where the key is absent.
type value struct {
	r    *reader
	name string
	key  *yaml.Node // for an item of a list, the item
	node *yaml.Node
}

func (v value) given() bool { return v.node != nil }

func (v value) fail(format string, args ...any) { v.r.fail(v.key.Line, format, args...) }

// entries lists a mapping in the order of the file, with merge keys applied.
func (v value) entries() []value {
	if !v.given() || isEmpty(v.node) || v.r.err != nil {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		v.fail("%s must be a mapping of `key: value` lines, not %s", v.name, describe(v.node))
		return nil
	}
	var all []value
	taken := make(map[string]*yaml.Node, len(v.node.Content)/2)
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := resolved(pair[0])
		name := strings.Trim(key.Value, " ")
		if key.Kind != yaml.ScalarNode {
			v.r.fail(key.Line, "a key must be a plain name, not %s", describe(key))
		} else if strings.ContainsFunc(name, invisible) {
			v.r.fail(key.Line, "key %+q holds a no-break space or another invisible character; type the line again", name)
		} else if earlier := taken[name]; earlier != nil {
			v.r.fail(pair[0].Line, "duplicate key %q in %s, first on line %d; keep one of them", name, v.name, earlier.Line)
		}
		taken[name] = pair[0]
		all = append(all, value{v.r, name, pair[0], resolved(pair[1])})
	}
	merge := slices.IndexFunc(all, func(e value) bool { return e.key.ShortTag() == "!!merge" })
	if merge < 0 {
		return all
	}
	var merged []value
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
func (v value) items() []value {
	switch {
	case !v.given() || isEmpty(v.node) || v.r.err != nil:
		return nil
	case v.node.Kind != yaml.SequenceNode:
		return []value{v}
	}
	return mapped(v.node.Content, func(item *yaml.Node) value { return value{v.r, v.name, item, resolved(item)} })
}

// named lists a mapping whose keys are names that the user chose.
func (v value) named(kind string) []value {
	entries := v.entries()
	declared := names{}
	for _, entry := range entries {
		declared.add(kind, entry.name, entry)
	}
	return entries
}

// names holds the declared names of one kind by their lower-case form, since selection ignores case.
type names map[string]value

func (n names) add(kind, name string, at value) {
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

func mapped[T, U any](items []T, convert func(T) U) []U {
	var all []U
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}

// distinct keeps the first of the items that share a key. It reuses the slice.
func distinct[T any](items []T, key func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}
