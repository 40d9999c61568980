// Package js runs Jest, Vitest, Mocha and node:test, each with a plugin that selects the tests and keeps a journal of them.
package js

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/journal"
)

//go:embed plugin/*.cjs
var plugins embed.FS

// framework is what sets one runner apart from the others.
type framework struct {
	name     string
	oldest   string // version of its package; "" for node, which has none
	command  []string
	refusals driverkit.Refusals
	flags    func(installed) []string
	// measuring gives the flags that have it write lcov.info in a folder, or with "" measure nothing. It is nil if it cannot.
	measuring func(folder string) []string
	// only gives the argument that selects one file by its absolute path. It is nil unless each file runs apart from the others and
	// declares all its tests as it loads.
	only func(path string) string
	// list gives the files that it would load, and holdingTests, unless it is nil, keeps those of them that hold tests.
	list         func(s survey, dir string, packages []string) ([]string, error)
	holdingTests func(s survey, files []string) ([]string, error)
}

func (f framework) toolchain() driver.Toolchain {
	var format driver.Coverage
	if f.measuring != nil {
		format = coverage.LCOV
	}
	return driver.Toolchain{
		Runner:   runnerinfo.Runner{Name: f.name, Keys: []string{"packages", "args", "build"}, FindsInputs: true},
		Inputs:   inputs,
		Check:    f.check,
		Filter:   filter,
		Build:    f.build,
		Version:  version,
		Coverage: format,
	}
}

// filter shows the names that the plugin takes, and after a "!" those that it leaves out.
func filter(unit plan.Unit) []string {
	s := driverkit.Select(unit)
	return append(driverkit.Names(s.Take), driverkit.Texts(s.Skip, func(text string) string { return "!" + text })...)
}

var boilerplate = regexp.MustCompile(`^\s*(?:(?:at|❯) .*(?:node:|node_modules/|/plugin/[\w-]+\.cjs)|at (?:new Promise|async Promise|Array\.)|` +
	`\d+: 0x[0-9a-f]+ |-+ (?:Native|JavaScript) stack trace|Node\.js v\d|ℹ |▶ |✔ |﹣ .*\x23 not in this unit|⎯+|[{}]$|RUN +v\d|Start at |Vitest caught |This might cause |Duration )`)

// installed is a framework in one project.
type installed struct {
	framework
	major    int      // of its package, or else of Node.js
	program  []string // up to the framework's own arguments
	options  []string // for every Node.js process
	manifest string   // the framework's package.json
	plugins  string
	outputs  *outputs
}

// build loads none of the project's tests, since a file may need its stack's variables to load.
func (f framework) build(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	builder := driverkit.Builder{Suite: s, Log: log, Complaint: driverkit.FirstLine(`(?i)\berror\b`)}
	outputs := &outputs{Tree: driverkit.TreeOf(s), cache: s.Cache}
	if len(s.Transport.Build) > 0 {
		started, err := s.LastBuilds.Once(driverkit.Dir(s), slices.Concat(s.ToolEnv, s.Transport.Build), func() error {
			_, err := builder.Run(ctx, s.Transport.Build...)
			return err
		})
		if err != nil {
			return nil, err
		}
		outputs.buildStarted = started
	}
	found, err := f.find(ctx, builder)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(s.Scratch, "js")
	if err != nil {
		return nil, err
	}
	found.plugins, found.outputs = filepath.Join(scratch, "plugin"), outputs
	return driverkit.Built{Suite: s, Try: found.try, Untaken: found.untaken, Measured: found.readCoverage, Boilerplate: boilerplate}, os.CopyFS(scratch, plugins)
}

func (i installed) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	settings, err := writeSettings(a)
	if err != nil {
		return driver.Report{}, err
	}
	flags := i.flags(i)
	if i.measuring != nil {
		flags = append(flags, i.measuring(coverageFolder(a))...)
	}
	// Node.js takes no flag after a file. The others take a file that follows a flag for one more of its values.
	packages, loadsAll := i.toLoad(a)
	arguments := slices.Concat(packages, a.Transport.Args, flags)
	if i.oldest == "" {
		arguments = slices.Concat(flags, a.Transport.Args, packages)
	}
	reads, err := a.StartReads()
	if err != nil {
		return driver.Report{}, err
	}
	options := slices.Concat(i.options, []string{"--require", strconv.Quote(filepath.Join(i.plugins, "reads.cjs"))})
	report, failure := a.Run(ctx, slices.Concat(i.program, i.command, arguments),
		"CONFRUN_JS="+settings, journal.WatchedEnv(a.Request), "CONFRUN_JS_TOOL="+i.manifest, "CONFRUN_JS_READS="+string(reads), nodeOptions(a.Env, options...))
	if failure == nil {
		report, failure = journal.Read(a, report, i.name, driverkit.LastLines(a.Log.Name(), boilerplate), i.byHand(a.Transport.Args))
	}
	loaded, err := reads.Take()
	loaded = slices.DeleteFunc(loaded, func(path string) bool { return i.isConfruns(a, path) })
	otherCode, builtFrom := i.outputs.judge(ctx, slices.DeleteFunc(slices.Clone(loaded), func(path string) bool { return filepath.Ext(path) == ".json" }))
	if a.Transport.Sources != nil {
		report.Opened = slices.Concat(loaded, builtFrom)
	}
	if report.OtherCode = otherCode; failure != nil && report.OtherCode != "" {
		failure = fmt.Errorf("%w; %s", failure, report.OtherCode)
	}
	if loadsAll && i.only != nil && failure == nil {
		report.Remember = indexKeeper(a, report)
	}
	return report, cmp.Or(failure, err)
}

// toLoad gives the arguments that name the files to load.
func (i installed) toLoad(a driverkit.Attempt) (arguments []string, isAll bool) {
	if i.only != nil {
		for _, path := range filesOfUnit(a) {
			arguments = append(arguments, i.only(path))
		}
	}
	if arguments == nil {
		return a.Transport.Packages, true
	}
	return arguments, false
}

func (i installed) isConfruns(a driverkit.Attempt, path string) bool {
	return strings.HasPrefix(path, files.Real(i.plugins)) || strings.HasPrefix(path, files.Real(a.Results))
}

// writeSettings tells the plugin of the attempt through a file, since a variable could not hold every name.
func writeSettings(a driverkit.Attempt) (string, error) {
	s, above := driverkit.Select(a.Unit), []plan.Pattern{}
	for _, pattern := range s.Take {
		for segments := pattern.Segments(); len(segments) > 1; {
			segments = segments[:len(segments)-1]
			above = append(above, plan.Pattern{Text: strings.Join(segments, ".")})
		}
	}
	names := func(patterns []plan.Pattern) []string { return append([]string{}, driverkit.Names(patterns)...) } // never null
	log, err := filepath.Abs(a.Log.Name())
	dir, unresolved := filepath.EvalSymlinks(driverkit.Dir(a.Suite))
	said := strings.Join(journal.SaidFlag(a.Request, ""), "")
	if said != "" {
		err = errors.Join(err, os.Mkdir(said, 0o755))
	}
	data, _ := json.Marshal(map[string]any{ // these types always can be
		"dir": dir, "journal": journal.Path(a.Request), "log": log, "results": a.Results, "said": said,
		"take": names(s.Take), "skip": names(s.Skip), "above": names(above), "rest": s.Rest, "coverage": coverageFolder(a),
	})
	path := filepath.Join(a.Results, "settings")
	return path, errors.Join(err, unresolved, os.WriteFile(path, data, 0o644))
}
