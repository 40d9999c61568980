package workflow

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mostCombinations is far more than the 256 jobs that a matrix may come to.
const mostCombinations = 10_000

var (
	expression      = regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)
	matrixValue     = regexp.MustCompile(`\bmatrix\.([\w.-]+)`)
	comparison      = regexp.MustCompile(`^\$\{\{\s*'([^']*)'\s*(==|!=)\s*'([^']*)'\s*\}\}$`)
	onlyMatrixValue = regexp.MustCompile(`^\$\{\{\s*matrix\.([\w.-]+)\s*\}\}$`)
)

// combination is one job of a matrix. The keys of a nested value are joined by dots.
type combination map[string]string

// agrees reports whether c has each value of other, leaving aside the keys that do not count.
func (c combination) agrees(other combination, counts func(key string) bool) bool {
	for key, value := range other {
		if counts(key) && c[key] != value {
			return false
		}
	}
	return true
}

// flatten adds a value to c as it is spelt, so that 3.10 stays 3.10.
func (c combination) flatten(key string, node yaml.Node) combination {
	var text string
	var fields map[string]yaml.Node
	if node.Decode(&text) == nil {
		c[key] = text
	} else if node.Decode(&fields) == nil {
		for field, value := range fields {
			c.flatten(strings.TrimPrefix(key+"."+field, "."), value)
		}
	}
	return c
}

// expand lists a matrix's jobs as Actions does. A job without a matrix is one. Of a matrix that is computed, none is known.
func expand(matrix yaml.Node) []combination {
	lists := map[string][]yaml.Node{}
	if !matrix.IsZero() && matrix.Decode(&lists) != nil {
		return nil
	}
	all, original := []combination{{}}, combination{}
	for _, axis := range slices.Sorted(maps.Keys(lists)) {
		if axis == "include" || axis == "exclude" {
			continue
		}
		if len(all)*len(lists[axis]) > mostCombinations {
			return nil
		}
		var product []combination
		for _, c := range all {
			for _, value := range lists[axis] {
				original.flatten(axis, value)
				product = append(product, maps.Clone(c).flatten(axis, value))
			}
		}
		all = product
	}
	for _, entry := range lists["exclude"] {
		unwanted := combination{}.flatten("", entry)
		all = slices.DeleteFunc(all, func(c combination) bool { return c.agrees(unwanted, func(string) bool { return true }) })
	}
	if len(original) == 0 && len(lists["include"]) > 0 {
		all = nil
	}
	var added []combination
	for _, entry := range lists["include"] {
		extra, isNew := combination{}.flatten("", entry), true
		for _, c := range all {
			if c.agrees(extra, func(key string) bool { _, isOriginal := original[key]; return isOriginal }) {
				maps.Copy(c, extra)
				isNew = false
			}
		}
		if isNew {
			added = append(added, extra)
		}
	}
	return append(all, added...)
}

// variants are the jobs of a matrix that are carried over: one for each version, or else just one.
type variants struct {
	versionKey string // "" unless the version comes from the reusable workflow
	jobs       []combination
}

// fill rewrites the matrix's values in the text's expressions, for an action that has no matrix.
func (v variants) fill(text string) string {
	if len(v.jobs) == 0 {
		return text
	}
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		if only := onlyMatrixValue.FindStringSubmatch(found); only != nil && v.isConstant(only[1]) {
			return v.jobs[0][only[1]]
		}
		return matrixValue.ReplaceAllStringFunc(found, func(reference string) string {
			return v.operand(strings.TrimPrefix(reference, "matrix."))
		})
	})
}

// settle decides a condition that fill has turned into a comparison of two texts.
func settle(condition string) (holds, settled bool) {
	parts := comparison.FindStringSubmatch(condition)
	return parts != nil && strings.EqualFold(parts[1], parts[3]) == (parts[2] == "=="), parts != nil
}

func (v variants) isConstant(key string) bool {
	return key != v.versionKey && !slices.ContainsFunc(v.jobs, func(c combination) bool { return c[key] != v.jobs[0][key] })
}

// operand gives a key's value in the language of expressions.
func (v variants) operand(key string) string {
	typed := func(value string) any {
		if value == "true" || value == "false" {
			return value == "true"
		}
		return value
	}
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	if key == v.versionKey {
		return "env." + versionVariable
	}
	if value := v.jobs[0][key]; v.isConstant(key) {
		if typed(value) != value {
			return value
		}
		return quoted(value)
	}
	byVersion := map[string]any{}
	for _, c := range v.jobs {
		byVersion[c[v.versionKey]] = typed(c[key])
	}
	table, _ := json.Marshal(byVersion) // texts and booleans cannot fail
	return "fromJSON(" + quoted(string(table)) + ")[env." + versionVariable + "]"
}
