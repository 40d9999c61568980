package e2e

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
)

// actionsCommands gives the lines that a runner would obey, apart from those that stop and resume it.
func actionsCommands(t *testing.T, output string) (commands []string) {
	t.Helper()
	resume := ""
	for _, line := range strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		token, stops := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			commands = append(commands, line)
		}
	}
	if resume != "" {
		t.Errorf("commands are never resumed in\n%s", output)
	}
	return commands
}

const actionsLooksLikeCommands = "::set-output name=printed::1\n  ::add-mask::printed\nthen ##[warning]printed\nbar\r::notice::printed\n::stop-commands::printed"

func TestActionsTestOutputIssuesNoCommands(t *testing.T) {
	t.Parallel()
	const spoiled = `printf '%s\n' "$LOOKS_LIKE_COMMANDS"; exit 1`
	p := newActionsProject(t, map[string]string{
		"confrun.yaml": actionsClasses + "stacks:\n  down: {process: [suite/spoiled.sh], ready: [{probe: log, line: ready}]}\ntransports:\n" +
			"  kafka: " + actionsTransport +
			"  nats: " + strings.Replace(actionsTransport, "{", "{build: [./spoiled.sh], ", 1) +
			"  redis: " + strings.Replace(actionsTransport, "{", "{stack: down, ", 1),
		"suite/spoiled.sh": "#!/bin/sh\n" + spoiled,
	})
	p.underActions()
	p.env = append(p.env, "LOOKS_LIKE_COMMANDS="+actionsLooksLikeCommands)
	p.failWith("kafka-delay", actionsLooksLikeCommands)
	p.fault("kafka-requeue", spoiled)

	ownAnnotation := regexp.MustCompile(`^::error title=\w+/default/\w+ FR-\d+::`)
	for _, r := range []result{
		p.run("exec").want(1, "crashed", "build-failed", "stack-failed"),
		p.run("exec", "--format", "json").want(1),
		p.run("merge", t.TempDir()).want(1),
		p.run("logs", "kafka/default/delay").want(0, "##[warning]printed"),
		p.run("logs", "nats/default/delay").want(0),
		p.run("logs", "redis/default/delay").want(0),
		p.run("status").want(0),
	} {
		for _, command := range append(actionsCommands(t, r.stdout), actionsCommands(t, r.stderr)...) {
			if !ownAnnotation.MatchString(command) {
				t.Errorf("confrun %v lets the runner obey %q", r.args, command)
			}
		}
	}
}

func TestActionsAnnotationPointsAtTheFailure(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, map[string]string{
		"tests/confrun.yaml":        actionsClasses + "transports:\n  'bus: 5%,x': " + actionsTransport,
		"tests/suite/run.sh":        actionsSuite,
		"tests/suite/delay,slow.rb": "",
	})
	const message = "delay,slow.rb:12: only 50%0A came back\nsecond line"
	p.failWith("bus: 5%,x-delay", message)
	arguments := []string{"exec", "--config", "tests/confrun.yaml", "--retries", "0"}
	p.run(arguments...).want(1).without("::error")

	p.underActions()
	r := p.run(arguments...).want(1)
	commands := actionsCommands(t, r.stdout+r.stderr)
	const start = "::error file=tests/suite/delay%2Cslow.rb,line=12,title=bus%3A 5%25%2Cx/default/delay FR-2::"
	if len(commands) != 1 || !strings.HasPrefix(commands[0], start) || !strings.Contains(commands[0], "only 50%250A came back%0Asecond line") {
		t.Errorf("the annotations are %q", commands)
	}
}

func TestActionsAnnotationsGoToFailuresFirst(t *testing.T) {
	t.Parallel()
	config := actionsClasses + "transports:\n"
	for i := range 8 {
		config += fmt.Sprintf("  bus%d: %s", i, actionsTransport)
	}
	p := newActionsProject(t, map[string]string{"confrun.yaml": config})
	p.fault("bus7-delay", actionsFails)
	p.run("exec", "bus7").want(1)
	p.underActions()
	commands := actionsCommands(t, p.run("merge", t.TempDir()).want(1, "14 with no result").stderr)
	if len(commands) != 10 || !strings.Contains(commands[0], "came back early") {
		t.Errorf("a step shows ten errors, and got %q", commands)
	}
}

func TestActionsSummaryKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const row = "<b>bus</b> *bold* `code` [link](x)"
	const message = "</pre><img src=x>\n\n# heading\n\n```\n| a |\n|---|\n\n![image](x) &amp; <!--"
	p := newActionsProject(t, map[string]string{"confrun.yaml": actionsClasses + "transports:\n  kafka: " +
		strings.Replace(actionsTransport, "{", `{configurations: {"<i>c": {row: "`+row+`"}}, `, 1)})
	summary := p.underActions()
	p.failWith("kafka-delay", message)
	p.fault("kafka-requeue", actionsTimesOut)
	p.run("exec", "--configuration", "<i>c").want(1)

	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
	if err := renderer.Convert([]byte(summary()), &page); err != nil {
		t.Fatal(err)
	}
	ownTags := regexp.MustCompile(`</?(h2|p|pre|table|tr|th|td)>`)
	text := ownTags.ReplaceAllString(page.String(), " ")
	if strings.Contains(text, "<") {
		t.Errorf("users' text became markup:\n%s", &page)
	}
	for _, want := range append(strings.Split(message, "\n"), row, "FR-2", "failed", "timed-out", "confrun exec --resume --configuration '<i>c'") {
		if !strings.Contains(html.UnescapeString(text), want) {
			t.Errorf("want %q in\n%s", want, &page)
		}
	}
}

func TestActionsSummaryStaysUnderItsLimit(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	config.WriteString("version: 1\nclasses:\n  delay:\n    behaviours:\n")
	for i := range 400 {
		fmt.Fprintf(&config, "      FR-%d: {test: Test%d}\n", i, i)
	}
	config.WriteString("transports:\n")
	for i := range 150 {
		fmt.Fprintf(&config, "  bus%d: %s", i, actionsTransport)
	}
	p := newActionsProject(t, map[string]string{"confrun.yaml": config.String()})
	p.fault("bus149-delay", actionsFails)
	p.run("exec", "bus149", "--behaviour", "FR-399").want(1)

	summary := p.underActions()
	p.run("merge", t.TempDir()).want(1)
	for _, want := range []string{"came back early", "</table>", "Cut short"} {
		if !strings.Contains(summary(), want) {
			t.Errorf("want %q in the summary", want)
		}
	}
	p.run("merge", t.TempDir()).want(1) // a step's commands share one summary
	if size := len(summary()); size > 1<<20 {
		t.Errorf("a summary of %d bytes is lost whole", size)
	}
}
