package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const everyKey = "testdata/every-key.yaml"

func write(t testing.TB, text string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{FileName: text})
	return filepath.Join(dir, FileName)
}

func read(t testing.TB, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustLoad(t testing.TB, text string) *Plan {
	t.Helper()
	p, err := Load(write(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func same(t *testing.T, want, got any) {
	t.Helper()
	options := []cmp.Option{
		cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Plan{}),
		cmpopts.IgnoreFields(Plan{}, "File", "Root"), cmpopts.IgnoreFields(Transport{}, "Line", "RestConfiguration"),
		cmp.Transformer("text", (*regexp.Regexp).String),
	}
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func ids(units []Unit) []string {
	var all []string
	for _, u := range units {
		all = append(all, u.ID)
	}
	return all
}

func TestEveryKeyReachesThePlan(t *testing.T) {
	got := mustLoad(t, read(t, everyKey))
	noRequirements := Requirements{Timeout: 30 * time.Second}
	kafka := &Stack{
		Name: "kafka", Compose: []string{"compose/kafka.yaml"}, Services: []string{"kafka"}, Jobs: []string{"topics"},
		ComposeEnv: map[string]string{"KAFKA_IMAGE": "kafka:4"}, Profiles: []string{"test"}, Isolate: true, Dir: ".", ReadyTimeout: time.Minute, Requires: noRequirements, Parallel: 4,
		AfterStart: []Step{{Restart: "proxy"}, {Run: []string{"create", `{{container "kafka"}}`}, Service: "kafka"}},
		Ready: []Probe{
			{Kind: "kafka", Service: "kafka", Port: 29092, User: "tester", Password: `{{env "PASS"}}`, SASL: "scram-sha-512",
				TLS: true, CA: "ca.pem", Cert: "own.pem", Key: "own.key", ServerName: "broker"},
			{Kind: "pulsar", Service: "kafka", Port: 6650, Topic: "orders"},
			{Kind: "amqp", Service: "kafka", Port: 5672, User: "guest", Database: "vhost"},
			{Kind: "http", Address: `{{address "proxy" 80}}`, Path: "/up"},
			{Kind: "log", Service: "kafka", Line: "started$"},
			{Kind: "healthcheck", Service: "proxy"},
		},
		Env: map[string]string{"BROKERS": `{{address "kafka" 29092}}`},
	}
	fake := &Stack{
		Name: "fake", Build: []string{"go", "build", "-o", "{{scratch}}/fake"}, Process: []string{"{{scratch}}/fake"}, Dir: "fake",
		Ready:        []Probe{{Kind: "command", Command: []string{"./ping", `{{port "kafka" 9092}}`}}},
		ReadyTimeout: 2 * time.Minute, Requires: noRequirements, Parallel: 1, Fresh: true, Emulator: true,
	}
	azure := &Stack{
		Name: "azure", Dir: ".", ReadyTimeout: 2 * time.Minute, Parallel: 1, Secrets: []string{"ASB_KEY"},
		Requires: Requirements{Env: []string{"ASB_CONNECTION"}, Command: []string{"az", "account", "show"}, Timeout: 5 * time.Second},
	}
	same(t, &Plan{
		Ledger: "docs/status.md", Evidence: "docs/status.evidence.json", Durations: "ci/durations.json",
		BuildTimeout: 3 * time.Minute, LogLimit: 3 << 19, HarnessErrors: []*regexp.Regexp{regexp.MustCompile("not implemented")},
		Policy: Policy{
			SignOff: []string{"@messaging-team", "@broker-team"}, RealBroker: true, PassAfter: 2, FlakyClearsAfter: 3,
			AfterChange: []string{"./regenerate.sh", "--all"},
		},
		Classes: []*Class{
			{Name: "requeue", RestartsBroker: true, Behaviours: []*Behaviour{
				{ID: "FR-22", Test: "Requeue", Count: 1, Mutants: []Mutant{{Patch: "a.patch"}, {Patch: "b.patch", On: []string{"kafka/Consumer"}}}},
				{ID: "FR-16", Test: "Nack twice", Title: "A nacked message comes back", Count: 2, Bound: 30 * time.Second},
			}},
			{Name: "delay", Controls: []string{"SchedulerWired"}, Behaviours: []*Behaviour{{ID: "FR-2", Test: "RequeueWithDelay", Count: 1}}},
		},
		Stacks: []*Stack{kafka, fake, azure},
		Transports: []*Transport{
			{
				Name: "kafka", Runner: "go", Dir: "suite", Sources: []string{"suite/**", "!**/*.md"}, Packages: []string{"./kafka"}, Args: []string{"-tags", "integration"},
				Prepare: []string{"./generate.sh", "{{ledger}}"}, Variants: []string{"Sync", "Async"}, Batch: true,
				Configurations: []*Configuration{
					{
						Name: "Consumer", Row: "Kafka / KIP-848", TestName: "TestKafka/{{configuration}}/{{variant}}/{{test}}", Stack: kafka, Embedded: fake,
						Env: map[string]string{"LEVEL": "1.10", "PROTOCOL": "consumer"}, Controls: []string{"Connects", "UsesNewProtocol"},
					},
					{
						Name: "Hubs", Row: "kafka / Hubs", TestName: "TestHubs/{{variant | lower}}/{{class}}/{{test}}", Stack: azure, Embedded: azure,
						Env: map[string]string{"LEVEL": "1.10", "PROTOCOL": "classic"}, Controls: []string{"Connects"},
					},
				},
			},
			{
				Name: "net", Runner: "dotnet", Dir: ".", Framework: "net9.0", Platform: "mtp",
				Configurations: []*Configuration{{Name: "default", Row: "net / default", TestName: "Acme.{{transport}}.{{test}}"}},
			},
			{
				Name: "other", Rest: true, Exclusive: true, Runner: "command", Dir: ".", Build: []string{"make"}, Command: []string{"./run-tests.sh", "{{results}}", "{{patterns}}"},
				Configurations: []*Configuration{{Name: "default", Row: "other / default", TestName: "*.{{test}}"}},
			},
			{
				Name: "plain", Runner: "pytest", Dir: ".", Packages: []string{"unit"}, Rest: true, LeftOut: []string{"tests/Cloud"}, Split: [][]string{{"unit.test_slow"}},
				Quarantine: []Quarantined{{Test: "unit.test_metrics", Issue: 412, Reason: "needs a newer broker"}},
			},
		},
		Units: got.Units,
	}, got)

	var budgets []string
	for _, u := range got.Units {
		budgets = append(budgets, fmt.Sprint(u.ID, " ", u.Budget))
	}
	same(t, []string{
		"kafka/Consumer/requeue 6m0s", "kafka/Consumer/delay 5m0s", "kafka/Hubs/requeue 6m0s", "kafka/Hubs/delay 5m0s",
		"net/default/requeue 7m0s", "net/default/delay 5m0s", "other/default/requeue 7m0s", "other/default/delay 5m0s",
		"other/-/rest 7m0s", "plain/-/rest 7m0s", "plain/-/rest-2 7m0s",
	}, budgets)
	same(t, []Expectation{
		{Behaviour: "FR-22", Variant: "Sync", Count: 1, Pattern: Pattern{"TestHubs/sync/requeue/Requeue", "/"}},
		{Behaviour: "FR-22", Variant: "Async", Count: 1, Pattern: Pattern{"TestHubs/async/requeue/Requeue", "/"}},
		{Behaviour: "FR-16", Variant: "Sync", Count: 2, Pattern: Pattern{"TestHubs/sync/requeue/Nack_twice", "/"}},
		{Behaviour: "FR-16", Variant: "Async", Count: 2, Pattern: Pattern{"TestHubs/async/requeue/Nack_twice", "/"}},
		{Control: "Connects", Variant: "Sync", Count: 1, Pattern: Pattern{"TestHubs/sync/requeue/Connects", "/"}},
		{Control: "Connects", Variant: "Async", Count: 1, Pattern: Pattern{"TestHubs/async/requeue/Connects", "/"}},
	}, got.Units[2].Expected)
	same(t, []Pattern{{"Acme.net.RequeueWithDelay", "."}, {"Acme.net.SchedulerWired", "."}}, got.Units[5].Patterns())
	same(t, "TestHubs/sync/delay/Later", got.Units[3].Patterns()[0].Text)
	same(t, []Pattern{{"*.PutBack", "."}, {"*.Nack twice", "."}}, got.Units[6].Patterns())
}

func TestDefaultsAndEmptyEntries(t *testing.T) {
	p := mustLoad(t, `
version: 1
policy:
classes:
  later:
  also-later: {}
  delay: {controls: , behaviours: {FR-2: {test: Delay}}}
stacks:
  running:
  redis: {compose: compose.yaml, ready: {probe: Redis, service: cache}}
transports:
  a: {runner: Go, stack: RUNNING, name: "T/{{configuration}}/{{test}}", configurations: {One: , Two: {}}}
  b: {runner: dotnet, name: "{{test}}", configurations: {}}
`)
	same(t, []string{"a/One/delay", "a/Two/delay", "b/default/delay"}, ids(p.Units))
	same(t, []any{"conformance-status.md", "conformance-status.evidence.json", "", 10 * time.Minute, int64(2 << 30), Policy{PassAfter: 1, FlakyClearsAfter: 5}},
		[]any{p.Ledger, p.Evidence, p.Durations, p.BuildTimeout, p.LogLimit, p.Policy})
	a := p.Units[0]
	same(t, []any{20 * time.Minute, "go", ".", []string{"./..."}, "running", "vstest", 6379},
		[]any{a.Budget, a.Transport.Runner, a.Transport.Dir, a.Transport.Packages, a.Stack.Name, p.Transports[1].Platform, p.Stacks[1].Ready[0].Port})
	same(t, []string{}, p.Warnings(p.Units))
}

func TestAPlainNameIsFilledInAsATemplateWouldBe(t *testing.T) {
	for _, test := range []string{"{{test}}", "{{ test }}"} {
		p := mustLoad(t, `
version: 1
classes: {"{{test}}": {behaviours: {FR-2: {test: "50%s"}}}}
transports: {a: {runner: pytest, variants: [v], name: "%d.{{transport}}.{{configuration}}.{{class}}.{{variant}}.`+test+`"}}
`)
		same(t, []Pattern{{"%d.a.default.{{test}}.v.50%s", "."}}, p.Units[0].Patterns())
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	p := mustLoad(t, `
version: 1
x-go: &go {runner: go, name: "T/{{transport}}/{{configuration}}/{{test}}", timeout: 1m, configurations: &both {B: , A: }}
x-slow: &slow {timeout: 2m, dir: slow}
classes: {delay: {behaviours: {FR-2: {test: Delay}}}}
transports:
  plain: *go
  own: {timeout: 3m, <<: *go}
  first: {<<: [*slow, *go], configurations: {Z: , <<: *both, C: }}
`)
	same(t, []string{"plain/B/delay", "plain/A/delay", "own/B/delay", "own/A/delay", "first/Z/delay", "first/B/delay", "first/A/delay", "first/C/delay"}, ids(p.Units))
	same(t, []time.Duration{time.Minute, 3 * time.Minute, 2 * time.Minute}, []time.Duration{p.Units[0].Budget, p.Units[2].Budget, p.Units[4].Budget})
}

func TestSavedFormsGiveTheSamePlan(t *testing.T) {
	clean := read(t, everyKey)
	want := mustLoad(t, clean)
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"padded lines":     strings.ReplaceAll(clean, "\n", "  \n\n"),
		"no final newline": strings.TrimSpace(clean),
		"document markers": "---\n" + clean + "...\n",
		"a trailing ---":   clean + "---\n",
		"quoted values":    strings.NewReplacer("version: 1", `version: "1"`, "count: 2", `count: "2"`, "isolate: true", "isolate: Yes", "7m", `" 7 m"`).Replace(clean),
	} {
		t.Run(name, func(t *testing.T) { same(t, want, mustLoad(t, text)) })
	}
}

func TestAnEmbeddedStackThatIsNotWrittenYetIsAWarning(t *testing.T) {
	p := mustLoad(t, `version: 1
classes: {delay: {behaviours: {FR-2: {test: Delay}}}}
stacks: {kafka: {compose: [kafka.yaml]}}
transports: {kafka: {runner: go, stack: kafka, embedded: kafka-embedded, name: "T/{{test}}"}}
`)
	if _, runs := p.Units[0].OnEmbedded(); runs {
		t.Error("the unit runs on a stack that does not exist")
	}
	if got := p.Warnings(p.Units); len(got) != 1 || !strings.Contains(got[0], `:4: embedded stack "kafka-embedded" is not under stacks`) {
		t.Errorf("warnings: %q", got)
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"top/confrun.yaml": "", "top/a/b/x": "", "top/near/confrun.yaml": "", "top/typo/confrun.yml": ""})
	for from, want := range map[string]string{"top": "top", "top/a/b": "top", "top/near": "top/near"} {
		if got, err := Find(filepath.Join(dir, from)); err != nil || got != filepath.Join(dir, want, FileName) {
			t.Errorf("from %s: %s, %v", from, got, err)
		}
	}
	if _, err := Find(filepath.Join(dir, "top/typo")); err == nil || !strings.Contains(err.Error(), "rename it to confrun.yaml") {
		t.Errorf("beside a confrun.yml: %v", err)
	}
	if _, err := Load(filepath.Join(dir, FileName)); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "confrun init") {
		t.Errorf("a missing file: %v", err)
	}
}

func TestExpand(t *testing.T) {
	funcs := map[string]any{
		"results": "/tmp/<a b>",
		"address": func(service string, port int) (string, error) {
			if service != "kafka" {
				return "", errors.New("no such service")
			}
			return fmt.Sprint("127.0.0.1:", port+1), nil
		},
	}
	got, err := Expand(`{{results}} {{address "kafka" 9092}} {{"{{"}}x}} {{upper "a"}}`, funcs)
	if want := "/tmp/<a b> 127.0.0.1:9093 {{x}} A"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for text, want := range map[string]string{`{{address "other" 1}}`: "no such service", "{{nope}}": "nope", "{{.results}}": "results"} {
		if got, err := Expand(text, funcs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

// wideConfig has that many rows, ten to a transport and its stack, in two variants and four classes.
func wideConfig(rows, behaviours int) string {
	var text strings.Builder
	text.WriteString("version: 1\nclasses:\n")
	for class := range 4 {
		fmt.Fprintf(&text, "  class%d:\n    controls: [Wired]\n    behaviours:\n", class)
		for b := class; b < behaviours; b += 4 {
			fmt.Fprintf(&text, "      FR-%d: {test: When%dHappens*}\n", b, b)
		}
	}
	text.WriteString("stacks:\n")
	for s := range (rows + 9) / 10 {
		fmt.Fprintf(&text, "  s%d: {compose: [s.yaml], env: {BROKER: '{{address \"b\" %d}}'}}\n", s, s+1)
	}
	text.WriteString("transports:\n")
	for row := range rows {
		if row%10 == 0 {
			fmt.Fprintf(&text, "  t%d:\n    stack: s%[1]d\n    runner: dotnet\n    variants: [Reactor, Proactor]\n"+
				"    name: \"Acme.*.T%[1]d.{{configuration}}.{{variant}}.{{test}}\"\n    configurations:\n", row/10)
		}
		fmt.Fprintf(&text, "      C%d: {}\n", row)
	}
	return text.String()
}

func BenchmarkLoad(b *testing.B) {
	for _, size := range [][2]int{{27, 12}, {270, 12}, {2700, 12}, {27, 120}, {27, 1200}} {
		b.Run(fmt.Sprintf("rows=%d/behaviours=%d", size[0], size[1]), func(b *testing.B) {
			file := write(b, wideConfig(size[0], size[1]))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(read(f, everyKey))
	f.Add(smallConfig)
	file := write(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		var fault *Error
		if p, err := Load(file); err == nil && len(p.Units) == 0 || err != nil && !errors.As(err, &fault) {
			t.Fatalf("neither units nor a fault with a line: %v", err)
		}
	})
}
