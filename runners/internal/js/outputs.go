package js

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// outputs judges the code that tests loaded and git does not list: what a build left, or another checkout's files.
type outputs struct {
	driverkit.Tree
	cache        string
	buildStarted time.Time // zero unless the transport has a `build`

	listing sync.Once
	paths   []string        // the tree's files, sorted
	listed  map[string]bool // the same, and the folders that hold them
}

// judge gives a Report's OtherCode, and the sources of the built files among those that were loaded.
func (o *outputs) judge(ctx context.Context, loaded []string) (otherCode string, builtFrom []string) {
	o.listing.Do(func() {
		o.paths, o.listed = o.Files(context.WithoutCancel(ctx), o.Top), map[string]bool{o.Top: true}
		for _, path := range o.paths {
			for ; !o.listed[path]; path = filepath.Dir(path) {
				o.listed[path] = true
			}
		}
	})
	if vanished := o.Vanished(ctx, loaded); vanished != "" {
		return vanished, nil
	}
	var builds []*build
	for _, path := range loaded {
		path = files.Real(path)
		switch {
		case o.listed[path] || strings.Contains(path, "/node_modules/") || !files.IsRegular(path):
		case !o.Holds(path):
			if own := o.ownVersionOf(path); own != "" {
				return fmt.Sprintf("the tests loaded %s from another checkout, in place of %s: install this checkout's own packages, as with `npm ci`", path, o.Name(own)), nil
			}
		case o.InGit: // elsewhere nothing tells outputs from sources, and a copy holds only what its own build made
			root := path
			for !o.listed[filepath.Dir(root)] {
				root = filepath.Dir(root)
			}
			at := slices.IndexFunc(builds, func(b *build) bool { return b.root == root })
			if at < 0 {
				at, builds = len(builds), append(builds, &build{outputs: o, root: root})
			}
			builds[at].loaded = append(builds[at].loaded, path)
		}
	}
	for _, b := range builds {
		origins := b.origins()
		if reason := b.staleness(ctx, origins); reason != "" {
			return fmt.Sprintf("the tests loaded %s, which git ignores, and %s: remove it and build it again, or give the transport a `build` that makes it, such as [npm, run, build]",
				o.Name(b.root), reason), nil
		}
		for _, path := range b.loaded {
			builtFrom = append(builtFrom, origins.of[path]...)
		}
		if slices.ContainsFunc(b.loaded, func(path string) bool { return origins.of[path] == nil }) {
			builtFrom = append(builtFrom, origins.sources...)
		}
	}
	return "", builtFrom
}

// ownVersionOf gives the tree's file for one in another checkout of the same package, unless the two are the same.
func (o *outputs) ownVersionOf(path string) string {
	theirs, found := files.FindAbove(path, "package.json")
	name := readManifest(theirs).Name
	if !found || name == "" {
		return ""
	}
	for _, manifest := range o.paths {
		// A test's temporary copy of a package lies in no checkout.
		if folder := filepath.Dir(manifest); filepath.Base(manifest) == "package.json" && readManifest(folder).Name == name {
			own := filepath.Join(folder, strings.TrimPrefix(path, theirs))
			if _, inCheckout := files.FindAbove(theirs, ".git"); inCheckout && (!o.listed[own] || !sameContent(own, path)) {
				return own
			}
		}
	}
	return ""
}

// beneath gives the tree's files in a folder.
func (o *outputs) beneath(folder string) []string {
	from, _ := slices.BinarySearch(o.paths, folder+"/")
	to, _ := slices.BinarySearch(o.paths, folder+string('/'+1))
	return o.paths[from:to]
}

// manifest is a package.json.
type manifest struct {
	Name                       string
	Main, Module, Exports, Bin json.RawMessage
}

func readManifest(folder string) (m manifest) {
	data, _ := os.ReadFile(filepath.Join(folder, "package.json"))
	_ = json.Unmarshal(data, &m) // what cannot be read names nothing
	return m
}

// enters reports whether one of the package's entry points lies at or beneath the name.
func (m manifest) enters(name string) bool {
	entries := strings.ReplaceAll(string(slices.Concat(m.Main, m.Module, m.Exports, m.Bin)), `"./`, `"`)
	return strings.Contains(entries, `"`+name+`/`) || strings.Contains(entries, `"`+name+`"`)
}

func sameContent(a, b string) bool {
	first, errFirst := os.ReadFile(a)
	second, errSecond := os.ReadFile(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
