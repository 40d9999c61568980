package plan

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// This file writes confrun.schema.json from the keys' declarations. It is a test file so that it sees
// unexported types and stays out of the program.

// sections names each struct that declares keys, as the schema and the docs do. The top level is "".
var sections = map[string]reflect.Type{
	"": reflect.TypeFor[topKeys](), "policy": reflect.TypeFor[Policy](),
	"class": reflect.TypeFor[classKeys](), "behaviour": reflect.TypeFor[Behaviour](), "mutant": reflect.TypeFor[Mutant](),
	"stack": reflect.TypeFor[Stack](), "probe": reflect.TypeFor[Probe](), "step": reflect.TypeFor[Step](),
	"quarantined": reflect.TypeFor[Quarantined](),
	"requires":    reflect.TypeFor[Requirements](),
	"transport":   reflect.TypeFor[transportKeys](), "configuration": reflect.TypeFor[configurationKeys](),
}

type object = map[string]any

func ref(name string) object { return object{"$ref": "#/$defs/" + name} }

// listOf allows a list, or one item alone.
func listOf(item object) object {
	return object{"anyOf": []any{object{"type": []string{"array", "null"}, "items": item}, item}}
}

func byName(section string) object {
	return object{"type": []string{"object", "null"}, "propertyNames": object{"pattern": "^[^/]+$"}, "additionalProperties": ref(section)}
}

func kindSchema(t *testing.T, k key) object {
	switch k.kind {
	case "text", "credential", "path", "test", "test-name", "stack-name", "embedded-name", "address", "url-path", "pattern":
		return ref("text")
	case "list", "paths", "sources", "arguments", "handles", "error-patterns", "controls", "variants", "variable-names":
		return ref("list")
	case "command", "test-command", "prepare-command", "stack-command":
		return ref("command")
	case "stack-env", "compose-env", "test-env", "tests":
		return ref("env")
	case "count", "duration", "size", "policy", "requires":
		return ref(k.kind)
	case "version":
		return object{"const": 1}
	case "flag":
		return object{"type": "boolean"}
	case "port":
		return object{"type": "integer", "minimum": 1, "maximum": 65535}
	case "choice":
		return object{"enum": choices[k.name]}
	case "classes":
		return byName("class")
	case "behaviours", "stacks", "transports", "configurations":
		return byName(strings.TrimSuffix(k.kind, "s"))
	case "steps", "probes":
		return listOf(ref(strings.TrimSuffix(k.kind, "s")))
	case "quarantine":
		return listOf(ref("quarantined"))
	case "split":
		return listOf(ref("list"))
	case "issue":
		return object{"type": []string{"integer", "string"}, "minimum": 1, "pattern": "^#?[0-9]+$"}
	case "mutants":
		return listOf(object{"anyOf": []any{ref("text"), ref("mutant")}})
	}
	t.Fatalf("%s is of the kind %q, which kindSchema does not know", k.name, k.kind)
	return nil
}

func generateSchema(t *testing.T) string {
	definitions := map[string]object{
		"text": {"type": []string{"string", "number", "boolean"}},
		"list": listOf(ref("text")),
		"command": {"anyOf": []any{
			object{"type": "array", "minItems": 1, "items": ref("text")}, object{"type": "string", "pattern": `^\S+$`},
		}},
		"env":      {"type": []string{"object", "null"}, "additionalProperties": ref("text")},
		"count":    {"type": "integer", "minimum": 1, "maximum": maxCount},
		"duration": {"type": "string", "pattern": `^([0-9]+(\.[0-9]+)? ?(ns|us|ms|s|m|h) ?)+$`},
		"size":     {"type": []string{"string", "integer"}, "minimum": 1, "pattern": `^[0-9]+(\.[0-9]+)? ?(([KkMmGgTt][Ii]?)?[Bb])?$`},
	}
	comments := fieldComments(t)
	for name, structure := range sections {
		definitions[name] = sectionSchema(t, structure, comments)
	}
	definitions["step"]["type"] = "object"
	definitions["step"]["oneOf"] = []object{{"required": []string{"restart"}}, {"required": []string{"run"}}}

	top := definitions[""]
	delete(definitions, "")
	maps.Copy(top, object{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "$comment": "Written by `go generate ./plan`. Do not edit.",
		"title": FileName, "$defs": definitions, "patternProperties": object{"^x-": object{"description": "Holds YAML anchors."}},
	})
	text, err := json.MarshalIndent(top, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + "\n"
}

func sectionSchema(t *testing.T, structure reflect.Type, comments map[string]string) object {
	properties := object{}
	var required []string
	for _, k := range keysOf(structure) {
		owner := structure
		if len(k.Index) > 1 {
			owner = structure.FieldByIndex(k.Index[:len(k.Index)-1]).Type
		}
		description := comments[path.Ext(owner.String())[1:]+"."+k.Name]
		if !strings.HasSuffix(description, ".") {
			t.Errorf("the key %s of %s needs a sentence about it, in a comment at the end of its line", k.name, owner)
		}
		property := kindSchema(t, k)
		property["description"] = description
		if text := k.Tag.Get("default"); text != "" {
			property["default"] = parseYAML(t, text)
		}
		if k.required {
			required = append(required, k.name)
			if property["propertyNames"] != nil {
				property["type"] = "object" // a required mapping may not be empty
			}
		}
		properties[k.name] = property
	}
	schema := object{"type": []string{"object", "null"}, "additionalProperties": false, "properties": properties}
	if required != nil {
		schema["type"], schema["required"] = "object", required
	}
	return schema
}

// fieldComments gives the comment at the end of each struct field's line, by "Type.Field".
func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var owner string
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				owner = node.Name.Name
			case *ast.Field:
				if node.Tag != nil && len(node.Names) > 0 {
					comments[owner+"."+node.Names[0].Name] = strings.TrimSpace(node.Comment.Text())
				}
			}
		}
	}
	return comments
}

func parseYAML(t *testing.T, text string) (parsed any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}
