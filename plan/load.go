package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the config's usual name.
const FileName = "confrun.yaml"

// Find gives the absolute path of the config in dir, or in the nearest folder above it.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, FileName)
		if _, err := os.Lstat(file); err == nil {
			return file, nil
		}
		// Passing over it might run the config of a folder above in its place.
		if misnamed := filepath.Join(dir, "confrun.yml"); exists(misnamed) {
			return "", fmt.Errorf("found %s; rename it to %s, or name it with --config", misnamed, FileName)
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("there is no %s in %s or above; write one with `confrun init`, or name it with --config", FileName, start)
		}
	}
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// Load reads and checks a config. A fault in it is an *Error. Load reads no other file: whether the
// config's paths exist is found when they are used.
func Load(file string) (*Plan, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	text, err := readText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; check the path, or write a config with `confrun init`", err)
	} else if err != nil {
		return nil, err
	}
	r := &reader{file: file, templates: map[templateKey]*checkedTemplate{}}
	p := &Plan{File: absolute, Root: filepath.Dir(absolute)}
	if root := r.document(text); root != nil {
		readPlan(p, field{r, "the config", root, root})
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

func readText(file string) (string, error) {
	source, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		message := fmt.Sprintf("the config is over the limit of %d MiB; share what repeats with YAML anchors, or split it", maxFileSize>>20)
		return "", &Error{File: file, Line: 1, Message: message}
	}
	return string(text), err
}

var (
	topKeys = []string{
		"version", "ledger", "durations", "timeout", "build-timeout", "log-limit", "harness-errors",
		"policy", "classes", "stacks", "transports",
	}
	policyKeys = []string{"sign-off", "real-broker", "pass-after", "flaky-clears-after", "after-change"}
)

func readPlan(p *Plan, root field) {
	top := section{root, root.name, slices.DeleteFunc(root.entries(), holdsAnchors)}
	// A newer config's new keys are not the user's mistake, so its version is looked at first.
	readVersion(top.get("version"))
	top.allow(topKeys)
	top.need("version", strconv.Itoa(version))

	p.Ledger = top.get("ledger").path(defaultLedger)
	p.Evidence = strings.TrimSuffix(p.Ledger, path.Ext(p.Ledger)) + EvidenceSuffix
	p.Durations = top.get("durations").path("")
	if p.Path(p.Ledger) == p.File || p.Ledger == "." {
		top.get("ledger").fail("ledger must name a Markdown file of its own, such as %s", defaultLedger)
	}
	if slices.Contains([]string{p.Path(p.Ledger), p.Path(p.Evidence), p.File}, p.Path(p.Durations)) {
		top.get("durations").fail("durations must name a file of its own, such as confrun-durations.json")
	}
	p.BuildTimeout = top.get("build-timeout").duration(defaultBuildTimeout)
	p.LogLimit = top.get("log-limit").size(defaultLogLimit)
	for _, item := range top.get("harness-errors").items() {
		expression := item.regexp()
		if expression != nil && expression.MatchString("") {
			item.fail("this pattern matches any error, so no failure would ever count; name the harness's own words")
		}
		p.HarnessErrors = append(p.HarnessErrors, expression)
	}
	p.Policy = readPolicy(top.get("policy").section("policy", policyKeys))

	b := newBuilder(root.r, p, top.get("timeout").duration(defaultBudget))
	b.readClasses(top.need("classes", "{delay: {behaviours: {FR-2: {test: RequeueWithDelay}}}}"))
	b.readStacks(top.get("stacks"))
	b.readTransports(top.need("transports", `{kafka: {runner: go, name: "TestKafka/{{test}}"}}`))
	b.resolveMutants()
	b.split()
}

// holdsAnchors reports whether a top-level entry is only there for aliases to refer to.
func holdsAnchors(f field) bool { return strings.HasPrefix(f.name, "x-") && anchored(f.node) }

func anchored(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, anchored)
}

func readVersion(f field) {
	if !f.given() {
		return
	}
	switch n, err := strconv.ParseFloat(f.text(), 64); {
	case err == nil && n > version:
		f.fail("this config is version %s, and this confrun knows only version %d; install a newer confrun", f.text(), version)
	case err != nil || n != version:
		f.fail("version must be %d, not %s", version, describe(f.node))
	}
}

func readPolicy(s section) Policy {
	return Policy{
		SignOff: s.get("sign-off").list(func(f field) string {
			handle := "@" + strings.TrimPrefix(f.line(), "@")
			if handle == "@" || strings.ContainsAny(handle[1:], " ,@") {
				f.fail(`sign-off takes a list of handles, such as ["@messaging-team"], not %s`, describe(f.node))
			}
			return handle
		}),
		RealBroker:       s.get("real-broker").flag(),
		PassAfter:        s.get("pass-after").number(1, maxCount),
		FlakyClearsAfter: s.get("flaky-clears-after").number(defaultFlakyClears, maxCount),
		AfterChange:      s.get("after-change").command(inPlain.literal),
	}
}
