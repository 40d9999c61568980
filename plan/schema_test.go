package plan

import (
	stdcmp "cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const (
	schemaFile = "../confrun.schema.json"
	configDoc  = "../docs/config.md"
)

func TestTheSchemaIsCurrent(t *testing.T) {
	want := generateSchema(t)
	if *testenv.Update {
		if err := os.WriteFile(schemaFile, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, read(t, schemaFile)); diff != "" {
		t.Errorf("%s is stale; run `go generate ./plan` (-want +got):\n%s", schemaFile, diff)
	}
}

// documentedKeys reads the docs' tables of keys: for each first header, the default of each key.
func documentedKeys(t *testing.T) map[string]map[string]string {
	tables := map[string]map[string]string{}
	for _, table := range regexp.MustCompile(`(?m)^\| (.* key) \| Default \|.*\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(read(t, configDoc), -1) {
		tables[table[1]] = map[string]string{}
		for row := range strings.Lines(table[2]) {
			cells := strings.Split(row, " | ")
			tables[table[1]][strings.Trim(cells[0], "| `")] = cells[1]
		}
	}
	return tables
}

func TestTheDocsHaveExactlyTheDeclaredKeysAndDefaults(t *testing.T) {
	tables := documentedKeys(t)
	for name, structure := range sections {
		header := stdcmp.Or(name, "top-level") + " key"
		header = strings.ToUpper(header[:1]) + header[1:]
		rows := tables[header]
		for _, k := range keysOf(structure) {
			want := k.Tag.Get("default")
			if want != "" {
				want = "`" + want + "`"
			} else if k.required {
				want = "required"
			}
			if got, found := rows[k.name]; !found {
				t.Errorf("the table %q of %s lacks %s", header, configDoc, k.name)
			} else if want != "" && got != want {
				t.Errorf("the table %q of %s gives %s the default %s, not %s", header, configDoc, k.name, got, want)
			}
			delete(rows, k.name)
		}
		for name := range rows {
			t.Errorf("the table %q of %s has %s, which is no such key", header, configDoc, name)
		}
	}
}

func TestTheDocsHaveEveryChoiceAndPlaceholder(t *testing.T) {
	doc := read(t, configDoc)
	listed := maps.Clone(choices)
	delete(listed, "probe") // they are in docs/stacks.md, which their own package checks
	for _, word := range slices.Concat(append(slices.Collect(maps.Values(listed)), operators)...) {
		if !strings.Contains(doc, "`"+word+"`") {
			t.Errorf("%s is missing from %s", word, configDoc)
		}
	}
	for _, allowed := range []placeholders{inName, inCommand, inPrepare, inCompose, inProcess} {
		for word := range strings.FieldsSeq(string(allowed)) {
			if !strings.Contains(doc, "`{{"+word) {
				t.Errorf("{{%s}} is missing from %s", word, configDoc)
			}
		}
	}
}

// The sample is what shows that a key's kind suits its field, and that its value reaches the plan.
func TestEveryKeyIsInTheSampleAndNeedsOnlyDeclaredKeys(t *testing.T) {
	sample := read(t, everyKey)
	for _, structure := range sections {
		keys := keysOf(structure)
		for _, k := range keys {
			if !regexp.MustCompile(`[\s{]` + k.name + ":").MatchString(sample) {
				t.Errorf("%s is missing from %s", k.name, everyKey)
			}
			for needed := range strings.SplitSeq(k.Tag.Get("needs"), " or ") {
				if needed != "" && !slices.ContainsFunc(keys, func(k key) bool { return k.name == needed }) {
					t.Errorf("%s needs %s, which is no key beside it", k.name, needed)
				}
			}
		}
	}
}

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	return schema.Validate(parseYAML(t, text))
}

func TestEveryConfigInTheRepositoryLoadsAndFitsTheSchema(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile(schemaFile)
	configs := map[string]string{everyKey: read(t, everyKey)}
	wholeExample := regexp.MustCompile("(?s)```yaml\n((?:#[^\n]*\n)*version: 1.*?)```")
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), "confrun") && filepath.Ext(name) == ".yaml":
			configs[name] = read(t, "../"+name)
		case filepath.Ext(name) == ".md":
			for i, example := range wholeExample.FindAllStringSubmatch(read(t, "../"+name), -1) {
				if strings.Contains(example[1], "classes:") {
					configs[fmt.Sprint(name, "#", i)] = example[1]
				}
			}
		}
		return nil
	})
	if err != nil || configs["docs/config.md#0"] == "" {
		t.Fatalf("the search for configs missed the one in the docs: %v", err)
	}
	for name, text := range configs {
		t.Run(name, func(t *testing.T) {
			mustLoad(t, text)
			if err := validate(t, schema, text); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheSchemaRefusesWhatLoadDoes(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile(schemaFile)
	for old, wrong := range map[string]string{
		"version: 1": "version: 2", "timeout: 7m": "timeout: 7", "count: 2": "count: 0", "runner: go": "runner: karma",
		"emulator:": "emulated:", "Hubs:": "Hubs/2:", "build: [make]": "build: make all", "1.5MiB": "big", "test: RequeueWithDelay": "",
	} {
		text := strings.Replace(read(t, everyKey), old, wrong, 1)
		_ = loadFault(t, text)
		if validate(t, schema, text) == nil {
			t.Errorf("the schema takes %q for %q", wrong, old)
		}
	}
}
