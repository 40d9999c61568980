package workflow

import (
	"regexp"
	"strings"
)

// purpose is what a command of the project's own workflow is for. A later one outweighs an earlier.
type purpose int

const (
	prepares purpose = iota // whatever is not known to be something else
	installs
	checksOrPublishes
	runsBrokers
	runsTests
)

const (
	// Before the name of a program, and after it.
	start = `(?:^|[\s(/])`
	end   = `(?:$|[\s)])`

	brokerWords = `redis|valkey|rabbitmq|nats|kafka|zookeeper|redpanda|mosquitto|emqx|pulsar|rocketmq|activemq|artemis|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|memcached|localstack|elasticmq|azurite|nsq`
	taskRunners = `(?:make|just|task|mage|(?:npm|pnpm|yarn)(?: run)?)`
	linters     = `lint\w*|golangci-lint|eslint|pylint|flake8|ruff|black|isort|mypy|pyright|pydocstyle|bandit|pre-commit|prettier|fmt|gofmt|format|clippy|vet|staticcheck|audit|typecheck|spotless\w*|checkstyle\w*`
)

var (
	// purposes are tried in this order. A mistake costs a step too many or too few in a file that the user reads, and never a verdict.
	purposes = []struct {
		purpose
		*regexp.Regexp
	}{
		{prepares, regexp.MustCompile(`^(#|(echo|printf|export|cd|mkdir|chmod|cp|source|\.)\s)`)},
		{runsBrokers, regexp.MustCompile(`\b(apt|apt-get|brew|snap)\s.*install.*\s(` + brokerWords + `)(-server|-org)?` + end)},
		{installs, regexp.MustCompile(`\b(pip3?|pipx|apt|apt-get|brew|conda|poetry|pdm|pipenv|uv|npm|pnpm|yarn|cargo|go|rustup|dotnet)( +[-+]\S+)*( tool| toolchain| component)? +(install|i|ci|add|sync|restore|build|fetch|mod)` + end +
			`|^yarn( +-\S+)*$|` + taskRunners + ` +(build|compile|install|deps)` + end + `|-DskipTests|-Dmaven\.test\.skip|gradlew? .*-x +test|--notest|--no-run`)},
		{checksOrPublishes, regexp.MustCompile(start + `(tox|nox)\s.*\b(` + linters + `|docs?|apicheck)\b`)},
		{runsTests, anyTests()},
		{runsBrokers, regexp.MustCompile(start + `(docker|podman|docker-compose|systemctl|service|sleep|nc|pg_isready|psql|mongod|mongosh|wait[-_]\S+|(` + brokerWords + `)(-[\w-]+(\.sh)?|ctl|d)?)` + end +
			`|` + taskRunners + ` +\S*\b(up|start|docker|compose|services|wait)\b|/dev/tcp/|\b(start|run|setup)[-_](` + brokerWords + `)|\b(curl|wget)\s.*(localhost|127\.0\.0\.1|` + brokerWords + `)`)},
		{checksOrPublishes, regexp.MustCompile(start + `(` + linters + `|publish\w*|deploy|twine|goreleaser|semantic-release|codecov|coveralls)(:\S+)?` + end + `|\bgit push\b|\bgh release\b`)},
	}

	// taskTests are run by a task or a script of the project's, in whatever language.
	taskTests = regexp.MustCompile(start + `(make|just|task|mage)\s.*\b(test\w*|check|ci|cover\w*|integration)\b|^(\S*sh +)?[\w./-]*\btests?([-_]\w+)*\.sh` + end)

	opensBlock  = regexp.MustCompile(`^((then|do|else)\s+)?(if|for|while|until|case)\s`)
	closesBlock = regexp.MustCompile(`^(fi|done|esac)\b`)
)

func anyTests() *regexp.Regexp {
	all := []string{taskTests.String()}
	for _, l := range languages {
		all = append(all, l.tests.String())
	}
	return regexp.MustCompile(strings.Join(all, "|"))
}

// command is a part of a script that can be left out by itself: a pipeline, or a whole block.
type command struct {
	text string
	purpose
}

// oneLine undoes the continuation of lines.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", " ")), " ")
}

func purposeOf(pipeline string) purpose {
	line := oneLine(pipeline)
	for _, known := range purposes {
		if known.MatchString(line) {
			return known.purpose
		}
	}
	return prepares
}

func commandsOf(script string) (commands []command) {
	var current command
	depth := 0
	for script != "" {
		length, separator := pipelineLength(script)
		pipeline := strings.TrimSpace(script[:length])
		current.text += script[:length]
		current.purpose = max(current.purpose, purposeOf(pipeline))
		script = script[length+len(separator):]
		if opensBlock.MatchString(pipeline) {
			depth++
		} else if closesBlock.MatchString(pipeline) {
			depth--
		}
		// What follows a test with && runs only if that holds.
		if isGuard := separator == "&&" && (strings.HasPrefix(pipeline, "[") || strings.HasPrefix(pipeline, "test ")); script != "" && (depth > 0 || isGuard) {
			current.text += separator
			continue
		}
		if current.text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(current.text), "\\\n")); current.text != "" {
			commands = append(commands, current)
		}
		current = command{}
	}
	return commands
}

// pipelineLength finds the first newline, ; or && that is outside quotes and brackets. A here-document takes all the rest.
func pipelineLength(script string) (length int, separator string) {
	var quote byte
	depth := 0
	for i := 0; i < len(script); i++ {
		switch c, rest := script[i], script[i:]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '#' && (i == 0 || script[i-1] == ' '):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment) - 1
		case strings.HasPrefix(rest, "<<"):
			return len(script), ""
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth = max(0, depth-1)
		case depth > 0:
		case c == '\n' || c == ';':
			return i, string(c)
		case strings.HasPrefix(rest, "&&"):
			return i, "&&"
		}
	}
	return len(script), ""
}
