package plan

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const (
	schemaFile = "../confrun.schema.json"
	configDoc  = "../docs/config.md"
)

// keysByDefinition names each table of keys as the schema does. The top level is "".
var keysByDefinition = map[string][]string{
	"": topKeys, "policy": policyKeys, "class": classKeys, "behaviour": behaviourKeys, "mutant": mutantKeys,
	"stack": stackKeys, "probe": probeKeys, "step": stepKeys, "requires": requiresKeys,
	"transport": transportKeys, "configuration": configurationKeys,
}

func TestTheSchemaHasTheKeysAndChoicesOfTheCode(t *testing.T) {
	type definition struct {
		Properties map[string]struct{ Enum []string }
	}
	var schema struct {
		definition
		Definitions map[string]definition `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(read(t, schemaFile)), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Definitions[""] = schema.definition
	for name := range keysByDefinition {
		same(t, slices.Sorted(slices.Values(keysByDefinition[name])), slices.Sorted(maps.Keys(schema.Definitions[name].Properties)))
	}
	same(t, runners, schema.Definitions["transport"].Properties["runner"].Enum)
	same(t, platforms, schema.Definitions["transport"].Properties["platform"].Enum)
	same(t, probeKinds, schema.Definitions["probe"].Properties["probe"].Enum)
}

func TestEveryKeyIsDocumentedAndInTheSample(t *testing.T) {
	doc, sample := read(t, configDoc), read(t, everyKey)
	for _, key := range slices.Concat(slices.Collect(maps.Values(keysByDefinition))...) {
		if !strings.Contains(doc, "`"+key+"`") || !regexp.MustCompile(`[\s{]`+key+":").MatchString(sample) {
			t.Errorf("%s is missing from %s or %s", key, configDoc, everyKey)
		}
	}
	for _, word := range slices.Concat(runners, platforms, probeKinds, operators) {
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

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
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
			for _, example := range wholeExample.FindAllStringSubmatch(read(t, "../"+name), -1) {
				if strings.Contains(example[1], "classes:") {
					configs[name] = example[1]
				}
			}
		}
		return nil
	})
	if err != nil || configs["docs/config.md"] == "" {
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
		"version: 1": "version: 2", "timeout: 7m": "timeout: 7", "count: 2": "count: 0", "runner: go": "runner: jest",
		"emulator:": "emulated:", "Hubs:": "Hubs/2:", "build: [make]": "build: make all", "1.5MiB": "big", "test: RequeueWithDelay": "",
	} {
		text := strings.Replace(read(t, everyKey), old, wrong, 1)
		_ = loadFault(t, text)
		if validate(t, schema, text) == nil {
			t.Errorf("the schema takes %q for %q", wrong, old)
		}
	}
}
