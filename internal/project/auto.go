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

// answer is what `sources: auto` stood for when a transport was last read. It is a cache: Mentions hold while the
// Whole of its files and the Listing of all others stay the same.
type answer struct {
	Asked, Whole, Listing string
	Replies               map[string]reply // by what was asked, which mentions may add to
	Mentions              []string
}

// reply is the toolchain's. It holds while the Outline of its files stays the same.
type reply struct {
	Tree, Outline string
	Inputs        []toolchain.Input
}

func (a answer) inputs() []toolchain.Input { return a.Replies[a.Asked].Inputs }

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
	rules := inputRules(transport, a.inputs())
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
		a := answer{Replies: map[string]reply{}, Mentions: kept.Mentions}
		tree, err := p.complete(transport, &a, kept)
		if err != nil || a.Asked == kept.Asked && a.Whole == kept.Whole && a.Listing == kept.Listing {
			return a, err
		}
		// A mentioned file may mention others. The search starts afresh, or two that mention each other would stay for ever.
		for found := []string(nil); ; {
			if !slices.Equal(found, a.Mentions) {
				a.Mentions = found
				if tree, err = p.complete(transport, &a, kept); err != nil {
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

// complete adds to an answer the inputs that go with its mentions, and gives the content of both.
func (p *Project) complete(transport *plan.Transport, a *answer, kept answer) (tree *sources.Tree, err error) {
	suite := runners.Suite{Transport: transport, Root: p.Plan.Root}
	a.Asked = fmt.Sprintf("%s %q %q %q", transport.Runner, transport.Dir, transport.Packages, wordsOf(transport))
	if setting := runners.InputsOf(transport).Setting; setting != nil {
		a.Asked = fmt.Sprintf("%s %x", a.Asked, sha256.Sum256([]byte(setting(suite, a.Mentions))))
	}
	if _, known := a.Replies[a.Asked]; !known {
		if a.Replies[a.Asked], err = p.findInputs(suite, a.Mentions, kept.Replies[a.Asked]); err != nil {
			return nil, err
		}
	}
	tree, err = p.reader.Select("auto of "+transport.Name, a.rules(transport))
	a.Whole, a.Listing = tree.Hash, p.reader.Listing()
	return tree, err
}

func (a answer) workplaces(transport *plan.Transport) []string {
	workplaces := []string{transport.Dir}
	for _, input := range a.inputs() {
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

// findInputs gives the toolchain's inputs. It asks the toolchain only if the kept reply no longer holds.
func (p *Project) findInputs(suite runners.Suite, mentions []string, r reply) (reply, error) {
	transport, finder := suite.Transport, runners.InputsOf(suite.Transport)
	read := func(inputs []toolchain.Input) (*sources.Tree, error) {
		return p.reader.Select("inputs of "+transport.Name, inputRules(transport, inputs))
	}
	if finder.Outline != nil && p.later != nil {
		// Inputs that are the same in both commits lead to the same answer, and any others make the sources differ.
		now, err := p.later.answer(p.later.transportNamed(transport.Name))
		return reply{Inputs: now.inputs()}, err
	}

	if finder.Outline != nil && r.Tree != "" {
		if tree, err := read(r.Inputs); err == nil && (tree.Hash == r.Tree || tree.Outline(finder.Outline) == r.Outline) {
			r.Tree = tree.Hash
			return r, nil
		}
	}
	for tries := 3; tries > 0; tries-- {
		began := time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), p.Plan.BuildTimeout)
		inputs, err := finder.Find(ctx, suite, mentions)
		if cancel(); err != nil {
			return reply{}, err
		}
		tree, err := read(inputs)
		if err != nil {
			return reply{}, err
		}
		r = reply{Inputs: inputs, Tree: tree.Hash}
		if finder.Outline != nil {
			r.Outline = tree.Outline(finder.Outline)
		}
		if !files.TouchedSince(began, tree.Paths()) { // or the toolchain may have seen other files
			return r, nil
		}
	}
	return reply{}, runners.ErrInputsUnknown
}

func (p *Project) transportNamed(name string) *plan.Transport {
	return p.Plan.Transports[slices.IndexFunc(p.Plan.Transports, func(t *plan.Transport) bool { return t.Name == name })]
}
