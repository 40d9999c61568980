package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const smallConfig = `version: 1
classes:
  requeue:
    behaviours:
      FR-22: {test: Requeue}
      FR-16: {test: Nack}
  delay:
    behaviours:
      FR-2: {test: Delay}
stacks:
  kafka:
    compose: [kafka.yaml]
  fake:
    process: [./fake]
  cloud:
    secrets: [KEY]
transports:
  kafka:
    stack: kafka
    runner: go
    name: "T/{{configuration}}/{{test}}"
    configurations:
      Classic: {}
      Consumer: {}
`

func loadFault(t *testing.T, text string) *Error {
	t.Helper()
	var fault *Error
	if _, err := Load(write(t, text)); !errors.As(err, &fault) {
		t.Fatalf("want a fault in the config, got %v", err)
	}
	return fault
}

// Each case changes one line of smallConfig. The fault is on the line marked "#!".
func TestFaults(t *testing.T) {
	const (
		top       = "version: 1"
		class     = "  delay:"
		behaviour = "      FR-2: {test: Delay}"
		compose   = "    compose: [kafka.yaml]"
		process   = "    process: [./fake]"
		external  = "    secrets: [KEY]"
		runner    = "    runner: go"
		name      = `    name: "T/{{configuration}}/{{test}}"`
		consumer  = "      Consumer: {}"
		transport = "      Consumer: {}\n  other:"
	)
	type change struct{ old, new string }
	add := func(after, line string) change {
		indent := after[:len(after)-len(strings.TrimLeft(after, " "))]
		if after == class {
			indent = "    "
		}
		return change{after, after + "\n" + indent + line + " #!"}
	}
	set := func(old, line string) change {
		return change{old, old[:len(old)-len(strings.TrimLeft(old, " "))] + line + " #!"}
	}
	other := func(text string) change { return change{consumer, transport + " " + text + " #!"} }
	for title, c := range map[string]struct {
		change
		want string
	}{
		"no version":          {set(top, "timeout: 1m"), "has no version; add one, such as `version: 1`"},
		"newer version":       {change{top, "new-key: 1\nversion: 2 #!"}, "install a newer confrun"},
		"odd version":         {set(top, "version: one"), `version must be 1, not "one"`},
		"unknown key":         {add(top, "timout: 1m"), `unknown key "timout" in the config; did you mean "timeout"? The choices are version, timeout, ledger`},
		"key in upper case":   {add(runner, "Dir: ."), `did you mean "dir"?`},
		"x- without anchor":   {add(top, "x-timeout: 1m"), `unknown key "x-timeout"`},
		"US spelling":         {add(class, "behaviors: {}"), `did you mean "behaviours"?`},
		"duplicate key":       {add(runner, "runner: go"), `duplicate key "runner" in transport "kafka", first on line 20`},
		"second document":     {change{consumer, consumer + "\n--- #!\nversion: 1"}, "a second YAML document"},
		"tab":                 {change{runner, "\trunner: go #!"}, "indent with spaces"},
		"bad indentation":     {change{consumer, "     Consumer: {} #!"}, "check the indentation"},
		"open bracket":        {set(compose, "compose: [kafka.yaml"), "not valid YAML"},
		"unknown anchor":      {add(runner, "env: *shared"), "unknown anchor 'shared'"},
		"bare star":           {set(name, "name: *.{{test}}"), "in quotes"},
		"bare placeholder":    {set(name, "name: {{test}}"), "in quotes"},
		"bare handle":         {add(top, "policy: {sign-off: [@team]}"), "in quotes"},
		"curly quotes":        {set(name, "name: “T/{{configuration}}/{{test}}”"), "curly quotes"},
		"tag":                 {add(runner, "args: [-tags, !slow x]"), "as a tag"},
		"Latin-1":             {add(top, "# caf\xe9"), "save the file as UTF-8"},
		"no-break space":      {set(consumer, "Con\u00a0sumer: {}"), "invisible character"},
		"no-break indent":     {change{consumer, consumer + "\n\u00a0\u00a0\u00a0\u00a0timeout: 1m #!"}, "no-break space"},
		"no-break after key":  {change{top, "version:\u00a01 #!"}, "ordinary space"},
		"no space after key":  {set(runner, "runner:go"), "ordinary space"},
		"list for a mapping":  {add(runner, "env: [A=b]"), "must be a mapping"},
		"no value":            {add(top, "timeout:"), "has no value"},
		"blank value":         {add(runner, `dir: " "`), "is blank"},
		"backslash":           {set(compose, `compose: [compose\kafka.yaml]`), "compose/kafka.yaml"},
		"zero budget":         {add(top, "timeout: 0s"), "above zero"},
		"negative budget":     {add(class, "timeout: -1m"), "above zero"},
		"budget without unit": {add(runner, "timeout: 20"), "with its unit"},
		"zero count":          {set(behaviour, "FR-2: {test: Delay, count: 0}"), "whole number from 1"},
		"fractional count":    {add(compose, "parallel: 1.5"), "whole number from 1"},
		"bad size":            {add(top, "log-limit: 2 gigs"), "500MB or 2GiB"},
		"bad flag":            {add(compose, "fresh: maybe"), "true or false"},
		"bad expression":      {add(top, `harness-errors: ["("]`), "regular expression"},
		"catch-all error":     {add(top, `harness-errors: ["todo|"]`), "matches any error"},
		"ledger is config":    {add(top, "ledger: ./confrun.yaml"), "file of its own"},
		"durations is ledger": {add(top, "durations: conformance-status.md"), "file of its own"},
		"handles in one":      {add(top, `policy: {sign-off: "@a, @b"}`), "list of handles"},
		"bad variable":        {add(runner, "env: {A=b: c}"), "cannot name an environment variable"},

		"names differ by case": {add(consumer, "classic: {}"), `differs only by case from "Classic" on line 23`},
		"variants by case":     {add(runner, "variants: [Sync, sync]"), "differs only by case"},
		"slash in a name":      {set(consumer, "A/B: {}"), `holds a "/"`},
		"two classes":          {add(behaviour, "FR-22: {test: Other}"), `"FR-22" is in two classes, requeue (line 5) and delay`},
		"two classes by case":  {add(behaviour, "fr-22: {test: Other}"), "differs only by case"},
		"behaviour as text":    {set(behaviour, "FR-2: Delay"), "`FR-2: {test: Delay}`"},
		"no test":              {set(behaviour, "FR-2: {}"), "has no test"},
		"placeholder in test":  {set(behaviour, `FR-2: {test: "{{variant}}"}`), "takes no placeholders"},
		"empty class, budget":  {change{class, "  later: {timeout: 1m} #!\n" + class}, "makes no units"},
		"unknown mutant row":   {set(behaviour, "FR-2: {test: Delay, mutants: [{patch: p, on: [kafka/Classik]}]}"), `did you mean "kafka/Classic"?`},

		"same test":         {set(behaviour, "FR-2: {test: Nack}"), `behaviour FR-16 (line 6) and behaviour FR-2 could match the same test in kafka/Classic`},
		"test beneath":      {set(behaviour, "FR-2: {test: Requeue/Delayed}"), `"T/Classic/Requeue" and "T/Classic/Requeue/Delayed"`},
		"glob takes a test": {set(behaviour, "FR-2: {test: Re*e}"), "could match the same test"},
		"control takes one": {add(class, `controls: ["*ack"]`), "behaviour FR-16 (line 6) and control *ack"},
		"variants overlap":  {change{name, "    variants: [A, B]\n    name: \"T/{{configuration}}/*{{variant}}*/{{test}}\" #!"}, "variants A and B could match the same test"},
		"twins":             {change{name + "\n    configurations:\n      Classic: {}\n" + consumer, "    name: T/{{test}}\n    configurations:\n      Classic: {}\n      Consumer: {controls: [Wired]} #!"}, "very same tests"},
		"one row":           {set(consumer, "Consumer: {row: KAFKA/classic}"), "kafka/Consumer and kafka/Classic (line 23) would share the ledger row"},
		"name without test": {set(name, "name: T/{{configuration}}"), "has no {{test}}"},
		"no variant":        {change{name, "    variants: [A, B]\n" + name + " #!"}, "has no {{variant}}"},
		"no variants":       {set(name, "name: T/{{variant}}/{{test}}"), "has no variants"},
		"regular name":      {set(name, "name: ^T/{{test}}$"), "no regular expression"},
		"double star":       {set(name, "name: T/**/{{test}}"), "one * for each segment"},
		"trailing slash":    {set(name, "name: T/{{test}}/"), "empty segment"},
		"long name":         {set(name, "name: T"+strings.Repeat("x", 1000)+"{{test}}"), "the limit is 1000"},

		"unknown placeholder":  {set(name, "name: T/{{config}}/{{test}}"), `unknown placeholder {{config}}; did you mean "configuration"?`},
		"placeholder as field": {set(name, "name: T/{{.Test}}"), `did you mean "test"?`},
		"hidden in a branch":   {set(name, `name: T/{{if false}}{{nope}}{{end}}{{test}}`), "unknown placeholder {{nope}}"},
		"loop":                 {set(name, "name: T/{{range 1000000000}}x{{end}}{{test}}"), "unknown placeholder {{range}}"},
		"loop in args":         {add(runner, `args: ["{{range 100000000000}}{{end}}"]`), "unknown placeholder {{range}}"},
		"open placeholder":     {set(name, "name: T/{{test}"), "broken placeholder"},
		"missing argument":     {add(compose, `env: {A: '{{address "kafka"}}'}`), `write it like {{address "kafka" 9092}}`},
		"scratch in compose":   {add(compose, `env: {A: "{{scratch}}"}`), "unknown placeholder {{scratch}}"},
		"address of nothing":   {add(external, `env: {A: '{{address "a" 1}}'}`), "the choices are env"},
		"container, embedded":  {set(consumer, `Consumer: {embedded: fake, env: {A: '{{container "a"}}'}}`), "unknown placeholder {{container}}"},
		"results in prepare":   {add(runner, `prepare: [x, "{{results}}"]`), "the choices are ledger"},
		"placeholder in args":  {add(runner, `args: ["-x={{configuration}}"]`), "there are none here"},
		"in requires":          {add(external, `requires: {command: [test, '{{env "A"}}']}`), "there are none here"},
		"patterns in a word":   {other(`{runner: command, name: "{{test}}", command: [x, "-f={{patterns}}"]}`), "must stand alone"},

		"unknown runner":     {set(runner, "runner: gradel"), `unknown runner "gradel"; did you mean "gradle"? The choices are go, dotnet, `},
		"no runner":          {other(`{name: "{{test}}"}`), "has no runner; add one of go, dotnet"},
		"no name":            {other(`{runner: go}`), "has no name"},
		"no command":         {other(`{runner: command, name: "{{test}}"}`), "has no command"},
		"command as a line":  {other(`{runner: command, name: "{{test}}", command: sh run.sh}`), "write [sh, run.sh]"},
		"args with command":  {other(`{runner: command, name: "{{test}}", command: [x], args: [-v]}`), "args would be ignored"},
		"command with go":    {add(runner, "command: [x]"), "the command runner takes it, but the go runner does not"},
		"framework with go":  {add(runner, "framework: net9.0"), "the dotnet runner takes it, but the go runner does not"},
		"unknown stack":      {set(consumer, "Consumer: {stack: kafak}"), `did you mean "kafka"? The choices are kafka, fake, cloud`},
		"unknown embedded":   {add(runner, "embedded: fak"), `unknown stack "fak"`},
		"embedded in Docker": {add(runner, "embedded: kafka"), "needs Docker"},

		"compose and process":  {add(compose, "process: [x]"), "either compose files or a process"},
		"jobs of a process":    {add(process, "jobs: [x]"), "it has no compose"},
		"fresh, external":      {add(external, "fresh: true"), "it has no compose or process"},
		"nothing to wait for":  {add(external, "ready-timeout: 1m"), "nothing to wait for"},
		"dir without commands": {add(compose, "dir: x"), "runs no command"},
		"timeout of nothing":   {add(external, "requires: {env: [A], timeout: 1s}"), "it has no command"},
		"step does two things": {add(compose, "after-start: [{restart: a, run: [x]}]"), "either restarts"},
		"restart, no compose":  {add(process, "after-start: [{restart: a}]"), "no compose services"},
		"unknown probe":        {add(compose, "ready: [{probe: ampq, service: a}]"), `did you mean "amqp"?`},
		"path on tcp":          {add(compose, "ready: [{probe: tcp, service: a, port: 1, path: /}]"), "path would be ignored"},
		"no port":              {add(compose, "ready: [{probe: tcp, service: a}]"), "has no port"},
		"port too high":        {add(compose, "ready: [{probe: tcp, service: a, port: 65536}]"), "from 1 to 65535"},
		"no service":           {add(compose, "ready: [{probe: kafka}]"), "has no service"},
		"address and port":     {add(compose, "ready: [{probe: tcp, address: 'a:1', port: 1}]"), "takes the place of"},
		"external needs it":    {add(external, "ready: [{probe: redis, service: a}]"), "has no address"},
		"log of nothing":       {add(external, "ready: [{probe: log, line: up}]"), "a stack that confrun starts"},
		"health of a process":  {add(process, "ready: [{probe: healthcheck, service: a}]"), "needs a compose stack"},
	} {
		t.Run(title, func(t *testing.T) {
			text := strings.Replace(smallConfig, c.old, c.new, 1)
			above, _, _ := strings.Cut(text, "#!")
			line := 1 + strings.Count(above, "\n")
			fault := loadFault(t, text)
			if fault.Line != line || !strings.Contains(fault.Message, c.want) {
				t.Errorf("want line %d and %q, got %v", line, c.want, fault)
			}
			if !strings.HasSuffix(fault.Excerpt, "#!") && !strings.HasSuffix(fault.Excerpt, "…") {
				t.Errorf("the excerpt is not the faulty line: %q", fault.Excerpt)
			}
		})
	}
}

func TestConfigurationsMayDifferInAnyOneWay(t *testing.T) {
	for _, transport := range []string{
		`{runner: go, name: "T/{{test}}", configurations: {A: , B: {env: {X: 1}}}}`,
		`{runner: go, name: "T/{{test}}", configurations: {A: , B: {stack: cloud}}}`,
		`{runner: go, name: "T/{{test}}", configurations: {A: , B: {name: "U/{{test}}"}}}`,
		`{runner: command, command: [x], name: "{{test}}", configurations: {A: , B: }}`,
	} {
		p := mustLoad(t, smallConfig+"  other: "+transport)
		same(t, "other/B/delay", p.Units[len(p.Units)-1].ID)
	}
}

func TestLimitsAndFaultsOfTheWholeFile(t *testing.T) {
	bomb := "x-0: &a0 [aaaaaaaaaa, aaaaaaaaaa]\n"
	for i := 1; i < 100; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for title, c := range map[string]struct{ text, want string }{
		"empty":           {"# nothing yet\n", "the file is empty"},
		"no transports":   {strings.SplitAfter(smallConfig, "transports:")[0], "there is no transport"},
		"no behaviours":   {"version: 1\nclasses: {a: }\ntransports:\n", "no class has a behaviour"},
		"no stacks":       {"version: 1\nclasses: {a: {behaviours: {b: {test: c}}}}\ntransports: {d: {runner: go, stack: e}}", "declare it under stacks"},
		"file size":       {smallConfig + strings.Repeat("# padding\n", 220_000), "limit of 2 MiB"},
		"alias expansion": {smallConfig + bomb, "aliases written out"},
		"alias cycle":     {smallConfig + "x-a: &a {<<: *a}\npolicy: *a\n", "has no end"},
		"tests of a row":  {wideConfig(1, 2600), "the limit is 5000"},
		"units":           {wideConfig(12_510, 4), "limit of 50000 units"},
		"expected tests":  {wideConfig(260, 2000), "limit of 1000000 expected tests"},
	} {
		t.Run(title, func(t *testing.T) {
			if testing.Short() && len(c.text) > 50_000 {
				t.Skip("a config this large takes a while to read")
			}
			if fault := loadFault(t, c.text); !strings.Contains(fault.Message, c.want) {
				t.Errorf("want %q, got %v", c.want, fault)
			}
		})
	}
}

func TestAFaultIsSafeToPrint(t *testing.T) {
	fault := loadFault(t, strings.Replace(smallConfig, "{test: Delay}", `"\e[2J\n::error::x" # `+"\u202e", 1))
	if text := fault.Error(); strings.ContainsAny(text, "\x1b\u202e") || strings.Count(text, "\n") != 1 || !strings.Contains(text, "\n    9 | ") {
		t.Errorf("%q", text)
	}
}
