package declared

import (
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
)

// split cuts a shell script into its commands, and those into words. It expands nothing.
func split(script string) (commands [][]string) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord := false
	endWord := func() {
		if inWord {
			words = append(words, word.String())
		}
		word.Reset()
		inWord = false
	}
	script = strings.ReplaceAll(script, "\r\n", "\n") + "\n"
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'' && (quote == 0 || strings.IndexByte("\"\\$\n", script[i+1]) >= 0):
			if i++; script[i] != '\n' {
				word.WriteByte(script[i])
				inWord = true
			}
		case c == quote:
			quote = 0
		case quote != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c == '#' && !inWord:
			i += strings.IndexByte(script[i:], '\n') - 1
		case c == ' ' || c == '\t':
			endWord()
		case strings.IndexByte("\n;&|", c) >= 0:
			endWord()
			if redirect := slices.IndexFunc(words, isRedirect); redirect >= 0 {
				words = words[:redirect]
			}
			if len(words) > 0 {
				commands = append(commands, words)
			}
			words = nil
		default:
			word.WriteByte(c)
			inWord = true
		}
	}
	if endWord(); len(words) > 0 {
		commands = append(commands, words)
	}
	return commands
}

// Words gives those of a text, as a shell would see them.
func Words(text string) []string { return slices.Concat(split(text)...) }

func isRedirect(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "2"), ">") }

// script gives the commands that a script comes to. name keeps one that calls itself from being followed again.
func (r *reader) script(at Command, name, text string, args ...string) (commands []Command) {
	if slices.Contains(r.open, name) {
		return nil
	}
	r.open = append(r.open, name)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	all := split(text)
	for i, words := range all {
		if i == len(all)-1 {
			words = append(words, args...)
		}
		switch env, rest := assignments(words); {
		case len(rest) == 0:
			at = at.with(env)
		case rest[0] == "cd" && len(rest) == 2:
			at.Dir = path.Join(at.Dir, rest[1])
		default:
			commands = append(commands, r.follow(at.with(env), rest)...)
		}
	}
	return commands
}

// assignments parts the variables that lead a command from the rest of it.
func assignments(words []string) (env map[string]string, rest []string) {
	env = map[string]string{}
	for i, word := range words {
		if name, value, is := strings.Cut(word, "="); is && !strings.ContainsAny(name, "-/ ") {
			env[name] = value
		} else if !slices.Contains([]string{"export", "env", "cross-env", "sudo", "exec", "then", "do"}, word) {
			return env, words[i:]
		}
	}
	return env, nil
}

// follow gives the command itself, or what the script that it calls comes to.
func (r *reader) follow(at Command, words []string) []Command {
	for i, word := range words {
		words[i] = os.Expand(word, func(name string) string {
			if value, known := at.Env[name]; known {
				return value
			}
			return "$" + name
		})
	}
	program, args := path.Base(words[0]), words[1:]
	switch separator := slices.Index(args, "--"); {
	case program == "docker" && len(args) > 0 && args[0] == "run":
		r.dockerRun(at, args[1:], false)
		return nil
	case program == "dotenv" && separator >= 0 && separator < len(args)-1:
		for _, file := range args[:separator] {
			env, _ := dotenv.UnmarshalWithLookup(r.read(path.Join(at.Dir, file)), nil) // a flag names no file, and gives none
			at = at.with(env)
		}
		return r.follow(at, args[separator+1:])
	case program == "tox", len(args) > 1 && args[0] == "run" && args[1] == "tox", len(args) > 1 && args[0] == "-m" && args[1] == "tox":
		return r.tox(at)
	case program == "make":
		env, targets := assignments(args)
		var commands []Command
		for _, target := range targets {
			commands = append(commands, r.makeTarget(at.with(env), target)...)
		}
		return commands
	case (program == "bash" || program == "sh") && len(args) > 0:
		return r.follow(at, args)
	case path.Ext(program) == ".sh":
		at.File = path.Join(at.Dir, words[0])
		return r.script(at, at.File, r.read(at.File))
	case slices.Contains([]string{"npm", "pnpm", "yarn"}, program) && len(args) > 0:
		if args[0] == "run" && len(args) > 1 {
			args = args[1:]
		}
		at.Words = []string{program, "run", args[0]}
		if called := r.packageScript(at, args[0], args[1:]); called != nil {
			return append([]Command{at}, called...)
		}
	}
	at.Words = words
	return []Command{at}
}

func (r *reader) scripts(dir string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(r.read(path.Join(dir, "package.json"))), &manifest) // a damaged one declares nothing
	return manifest.Scripts
}

func (r *reader) packageScript(at Command, name string, args []string) []Command {
	text := r.scripts(at.Dir)[name]
	at.File = path.Join(at.Dir, "package.json")
	return r.script(at, at.File+" "+name, text, args...)
}

// makeTarget gives what a target and its prerequisites run.
func (r *reader) makeTarget(at Command, target string) []Command {
	at.File = path.Join(at.Dir, "Makefile")
	var recipe strings.Builder
	inTarget := false
	for line := range strings.Lines(strings.ReplaceAll(r.read(at.File), "\\\n", " ")) {
		if strings.HasPrefix(line, "\t") {
			if inTarget {
				recipe.WriteString(strings.ReplaceAll(strings.TrimLeft(line, "\t@-"), "$(MAKE)", "make"))
			}
		} else if names, needs, isRule := strings.Cut(line, ":"); isRule {
			if inTarget = slices.Contains(strings.Fields(names), target); inTarget {
				recipe.WriteString("make " + needs)
			}
		}
	}
	return r.script(at, at.File+" "+target, recipe.String())
}

// dockerSwitches are the flags of `docker run` that take no value, apart from short ones.
var dockerSwitches = strings.Fields("--detach --rm --init --interactive --tty --privileged --publish-all --read-only --no-healthcheck --quiet")

func (r *reader) dockerRun(at Command, args []string, inProse bool) {
	c := &Container{File: at.File, Job: at.Job, Env: map[string]string{}, InProse: inProse}
	if inProse {
		c.Job = new(Job) // a document shows alternatives
	}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, value, joined := strings.Cut(args[0], "=")
		args = args[1:]
		if !joined && len(args) > 0 && !slices.Contains(dockerSwitches, flag) && strings.Trim(flag, "-ditPq") != "" {
			value, args = args[0], args[1:]
		}
		switch flag {
		case "--name":
			c.Name = value
		case "-p", "--publish":
			c.Ports = append(c.Ports, value)
		case "-e", "--env":
			if name, text, is := strings.Cut(value, "="); is && !strings.Contains(text, "$") {
				c.Env[name] = text
			}
		case "-v", "--volume":
			c.Volumes = append(c.Volumes, fromTop(at.Dir, value))
		case "--entrypoint":
			c.Entrypoint = []string{value}
		case "--network", "--net":
			c.HostNetwork = value == "host"
		}
	}
	if len(args) > 0 {
		c.Image, c.Command = args[0], args[1:]
		r.add(c)
	}
}

// fromTop spells a mount of the working folder as "./" and its path from the top.
func fromTop(dir, mount string) string {
	for _, here := range []string{"$(pwd)/", "$PWD/", "${PWD}/", "$GITHUB_WORKSPACE/", "./"} {
		if rest, found := strings.CutPrefix(mount, here); found {
			return "./" + path.Join(dir, rest)
		}
	}
	return mount
}
