package scaffold

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

const pytest = "pytest"

// chooseSources gives each transport `auto` where its runner has that. Under pytest it gives globs, if a whole run showed what is read.
func (s *scaffolding) chooseSources(ctx context.Context, d draft, tests []test) error {
	whole := s.Discover && len(s.problems) == 0
	for _, t := range d.Transports {
		if runners.InputsOf(&plan.Transport{Runner: t.Runner}).Find != nil {
			t.Sources = []string{plan.AutoSources}
			if len(t.Packages()) > 0 && s.repo.ChecksTypes(t.Project) { // auto leaves out the packages that these do not depend on
				t.Sources = append(t.Sources, "**/*.{ts,tsx,cts,mts}")
			}
		} else if t.Runner == pytest && whole || len(s.seen.Written) > 0 {
			t.Sources = []string{"**"}
		}
	}
	if whole && slices.ContainsFunc(d.Transports, func(t *transport) bool { return t.Runner == pytest }) {
		if err := s.withDiscovery(d, func(run *discovery) error { return run.leaveOutUnread(ctx, d, tests) }); err != nil {
			return err
		}
		s.remember(ctx)
	}
	for _, t := range d.Transports {
		t.Sources = append(t.Sources, lists.Mapped(s.seen.Written, leaveOut)...)
	}
	if len(s.seen.Written) > 0 {
		s.repo.Notef("The run wrote %s, so `sources` leaves that out. Better have git ignore it.", lists.Some(s.seen.Written))
	}
	return nil
}

var escapeGlob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace

func leaveOut(name string) string { return "!" + escapeGlob(name) }

// leaveOutUnread leaves out the prose that no test read, and for a transport with behaviours the other brokers' code.
func (d *discovery) leaveOutUnread(ctx context.Context, drafted draft, tests []test) error {
	var opened []string
	for _, part := range d.seen.Parts {
		opened = append(opened, d.inTree(part.Opened)...)
	}
	if d.seen.Imports == nil {
		d.seen.Imports = map[string][]string{}
	}
	prose := unreadProse(d.treeFiles(ctx), opened)
	for i, t := range drafted.Transports {
		if t.Runner != pytest {
			continue
		}
		t.Sources = append(t.Sources, prose...)
		if len(t.Tests) == 0 || len(t.brokers) == 0 || !slices.ContainsFunc(drafted.Transports, func(other *transport) bool { return other.suite != t.suite }) {
			continue
		}
		key := fmt.Sprintf("%q %q", t.Dir, t.Packages())
		if d.seen.Imports[key] == nil {
			d.Progress("running a test of each class of %s alone, to see what they import", t.ID)
			d.seen.Imports[key] = d.imports(ctx, t, d.plan.Transports[i], sample(t, tests))
		}
		if imported := d.seen.Imports[key]; imported != nil {
			t.Sources = append(t.Sources, lists.Mapped(othersCode(opened, imported, d.mayImport(t, imported)), leaveOut)...)
		}
	}
	return ctx.Err()
}

// sample names the first test that passed in each of a transport's classes and modules. Collecting the tests would not be
// enough, since a library may import its other adapters only when it is used.
func sample(t *transport, tests []test) []string {
	own := lists.Kept(tests, func(test test) bool {
		return test.passed() && test.source != nil && slices.Contains(t.places, test.source.Place)
	})
	scopes := lists.Grouped(own, func(test test) string { return scopeOf(test.Name, false) })
	return infer.Patterns(lists.Mapped(scopes, func(tests []test) string { return tests[0].Name }), false)
}

// imports gives the files that pytest reads when it runs some of a transport's tests beside their brokers, or nil if it cannot.
func (d *discovery) imports(ctx context.Context, t *transport, planned *plan.Transport, patterns []string) []string {
	brokers := d.newBrokers(ctx)
	defer brokers.close(ctx)
	for _, b := range t.brokers {
		if service := d.service(b); service == nil || brokers.start(ctx, service) != nil {
			return nil
		}
	}
	r, err := d.build(ctx, planned, d.logOf(t.ID+"-imports"), brokers.env(t.brokers, t.Env))
	if err != nil {
		return nil
	}
	defer r.log.Close()
	request, err := r.request(unitOf(patterns, false))
	if err != nil {
		return nil
	}
	report, err := r.built.Run(ctx, request)
	if err != nil || report.Crashed != "" || report.TimedOut != "" {
		return nil
	}
	return d.inTree(report.Opened)
}

// mayImport lists the transport's own brokers, and any other that a file among its tests imports, as it may within a function.
func (d *discovery) mayImport(t *transport, imported []string) []*broker.Broker {
	brokers := lists.Added(t.needs(), broker.NamedIn(t.ID)...)
	for _, file := range imported {
		top, _, _ := strings.Cut(file, "/")
		if path.Ext(file) == ".py" && (isWithin(top, t.places[0].Path()) || top == file) {
			brokers = lists.Added(brokers, d.repo.Imported(file)...)
		}
	}
	return brokers
}

func (d *discovery) inTree(paths []string) (names []string) {
	root := files.Real(d.plan.Root)
	for _, path := range paths {
		if name, inside := files.Within(root, files.Real(path)); inside {
			names = append(names, name)
		}
	}
	return names
}

func readsIn(opened []string, dir string) bool {
	return slices.ContainsFunc(opened, func(name string) bool { return isWithin(dir, name) })
}

// unreadProse gives globs for the kinds of prose, and the top two levels of the docs, of which nothing was opened.
func unreadProse(tree, opened []string) (globs []string) {
	for _, extension := range []string{".md", ".rst"} {
		hasIt := func(name string) bool { return path.Ext(name) == extension }
		if slices.ContainsFunc(tree, hasIt) {
			globs = append(globs, "!**/*"+extension)
			globs = append(globs, lists.Mapped(lists.Kept(opened, hasIt), escapeGlob)...)
		}
	}
	for _, name := range tree {
		if parts := strings.Split(name, "/"); len(parts) > 1 && (parts[0] == "docs" || parts[0] == "doc") {
			if below := path.Join(parts[:2]...); !readsIn(opened, parts[0]) {
				globs = lists.Added(globs, leaveOut(parts[0]))
			} else if !readsIn(opened, below) && !slices.Contains(opened, parts[0]) && len(parts) > 2 {
				globs = lists.Added(globs, leaveOut(below))
			}
		}
	}
	return globs
}

// othersCode gives the files and folders near the top that are named for none but other brokers, that the whole suite read, and that
// the transport's tests do not import.
func othersCode(opened, imported []string, own []*broker.Broker) (names []string) {
	const deepest = 3
	for _, file := range opened {
		parts := strings.Split(file, "/")
		for depth := 1; depth <= min(len(parts), deepest); depth++ {
			named, name := broker.NamedIn(parts[depth-1]), path.Join(parts[:depth]...)
			isOwn := slices.ContainsFunc(named, func(b *broker.Broker) bool { return slices.Contains(own, b) })
			if len(named) > 0 && !isOwn && (slices.Contains(names, name) || !readsIn(imported, name)) {
				names = lists.Added(names, name)
				break
			}
		}
	}
	return names
}
