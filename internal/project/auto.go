package project

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/toolchain"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// answer is what `sources: auto` stood for when a transport was last read. It is a cache: Inputs hold while Asked
// and the Outline of their files stay the same, and Mentions while the Whole of both and the names of all other files do.
type answer struct {
	Asked, Tree, Outline, Whole, Listing string
	Inputs                               []toolchain.Input
	Mentions                             []string
}

// autoRules gives what `auto` stands for: the toolchain's inputs, and the files that those mention.
func (p *Project) autoRules(transport *plan.Transport) ([]sources.Rule, error) {
	a, err := p.answer(transport)
	if errors.Is(err, runners.ErrInputsUnknown) {
		everything, _ := files.Within(p.Plan.Root, p.reader.Top())
		return []sources.Rule{{Input: toolchain.Input{Path: everything}}, {Input: toolchain.Input{Path: transport.Dir}}}, nil
	} else if err != nil {
		return nil, p.configError(transport, "`sources: auto` cannot tell what transport %s is built from: %v\nMend that, or write globs in its place, such as [%q]",
			transport.Name, err, path.Join(transport.Dir, "**"))
	}
	rules := a.rules(transport)
	if transport.Prepare != nil { // it may make the tests from anything
		rules = append(rules, sources.Rule{Input: toolchain.Input{Path: transport.Dir}})
	}
	return rules, nil
}

func (a answer) rules(transport *plan.Transport) []sources.Rule {
	rules := inputRules(transport, a.Inputs)
	for _, name := range a.Mentions {
		rules = append(rules, sources.Rule{Input: toolchain.Input{Path: name}})
	}
	return rules
}

func inputRules(transport *plan.Transport, inputs []toolchain.Input) []sources.Rule {
	rules, part := make([]sources.Rule, len(inputs)), runners.InputsOf(transport).Part
	for i, input := range inputs {
		if rules[i].Input = input; input.Uses != nil {
			rules[i].Part = func(name string, content []byte) []byte { return part(filepath.ToSlash(name), content, input.Uses) }
		}
	}
	return rules
}

func (p *Project) answer(transport *plan.Transport) (answer, error) {
	return p.answers.get(transport, func() (answer, error) {
		file := filepath.Join(p.Store.Cache(transport.Name), "inputs.v1.json")
		var kept answer
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &kept) != nil {
			kept = answer{}
		}
		a, tree, err := p.withInputs(transport, kept, kept.Mentions)
		if err != nil || a.Asked == kept.Asked && a.Whole == kept.Whole && a.Listing == kept.Listing {
			return a, err
		}
		// A mentioned file may mention others. The search starts afresh, or two that mention each other would stay for ever.
		for found := []string(nil); ; {
			if !slices.Equal(found, a.Mentions) {
				if a, tree, err = p.withInputs(transport, a, found); err != nil {
					return a, err
				}
			}
			more := tree.Mentions(wordsOf(transport), a.workplaces(transport), runners.InputsOf(transport).Understood)
			if found = slices.Compact(slices.Sorted(slices.Values(append(more, found...)))); len(found) == len(a.Mentions) {
				break
			}
		}
		if data, _ := json.Marshal(a); p.Store.Hashes() != "" && tree.Edited() == "" {
			_ = files.Replace(file, data)
		}
		return a, nil
	})
}

// withInputs gives the answer that goes with these mentions, and the content of all that it takes.
func (p *Project) withInputs(transport *plan.Transport, a answer, mentions []string) (answer, *sources.Tree, error) {
	a, err := p.findInputs(transport, a, mentions)
	if err != nil {
		return a, nil, err
	}
	a.Mentions = mentions
	tree, err := p.reader.Select("auto of "+transport.Name, a.rules(transport))
	a.Whole, a.Listing = tree.Hash, p.reader.Listing()
	return a, tree, err
}

func (a answer) workplaces(transport *plan.Transport) []string {
	workplaces := []string{transport.Dir}
	for _, input := range a.Inputs {
		if input.Workplace {
			workplaces = append(workplaces, input.Path)
		}
	}
	return workplaces
}

// wordsOf gives the texts of a transport's config that may name files.
func wordsOf(transport *plan.Transport) []string {
	words := slices.Concat(transport.Args, transport.Prepare)
	for _, c := range transport.Configurations {
		words = append(words, slices.Sorted(maps.Values(c.Env))...)
	}
	return words
}

// findInputs gives the toolchain's inputs. It asks the toolchain only if the kept answer no longer holds.
func (p *Project) findInputs(transport *plan.Transport, a answer, mentions []string) (answer, error) {
	finder, suite := runners.InputsOf(transport), runners.Suite{Transport: transport, Root: p.Plan.Root, Mentions: mentions}
	asked := fmt.Sprintf("%s %q %q %q", transport.Runner, transport.Dir, transport.Packages, wordsOf(transport))
	if finder.Setting != nil {
		asked = fmt.Sprintf("%s %x", asked, sha256.Sum256([]byte(finder.Setting(suite))))
	}
	read := func(inputs []toolchain.Input) (*sources.Tree, error) {
		return p.reader.Select("inputs of "+transport.Name, inputRules(transport, inputs))
	}
	if finder.Outline != nil && p.later != nil {
		// Inputs that are the same in both commits lead to the same answer, and any others make the sources differ.
		now, err := p.later.answer(p.later.transportNamed(transport.Name))
		return answer{Asked: asked, Inputs: now.Inputs}, err
	}

	if finder.Outline != nil && a.Asked == asked {
		if tree, err := read(a.Inputs); err == nil && (tree.Hash == a.Tree || tree.Outline(finder.Outline) == a.Outline) {
			a.Tree = tree.Hash
			return a, nil
		}
	}
	for tries := 3; tries > 0; tries-- {
		began := time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), p.Plan.BuildTimeout)
		inputs, err := finder.Find(ctx, suite)
		if cancel(); err != nil {
			return answer{}, err
		}
		tree, err := read(inputs)
		if err != nil {
			return answer{}, err
		}
		a = answer{Asked: asked, Inputs: inputs, Tree: tree.Hash}
		if finder.Outline != nil {
			a.Outline = tree.Outline(finder.Outline)
		}
		if !files.TouchedSince(began, tree.Paths()) { // or the toolchain may have seen other files
			return a, nil
		}
	}
	return answer{}, runners.ErrInputsUnknown
}

func (p *Project) transportNamed(name string) *plan.Transport {
	return p.Plan.Transports[slices.IndexFunc(p.Plan.Transports, func(t *plan.Transport) bool { return t.Name == name })]
}
