// Package process is the kind of stack that is one local process.
package process

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
)

const (
	maxLog  = 2 << 30
	portKey = "%q %d" // a service and its own port
)

type process struct {
	*kind.Copy
	stateDir string
	// choosing says that the process has yet to start, so that a placeholder may still get a new port.
	choosing bool
}

// New touches nothing. The process's log and scratch folder will be under stateDir.
func New(base *kind.Copy, stateDir string) kind.Owned {
	return &process{Copy: base, stateDir: stateDir}
}

func (p *process) scratch() string { return filepath.Join(p.Record.Dir, "scratch") }
func (p *process) logPath() string { return filepath.Join(p.Record.Dir, "log") }

// fixedPorts gives the local ports that the probes name outright, and so the process must be using.
func (p *process) fixedPorts() (ports []port.Port) {
	for _, one := range p.Spec.Ready {
		address, _ := plan.Expand(one.Address, map[string]any{"env": os.Getenv})
		if probed := port.Parse(address); probed.Number != 0 && port.IsLocal(probed.Host) {
			ports = append(ports, port.TCP("", probed.Number))
		}
	}
	return ports
}

func (p *process) Resources() (resources []string, err error) {
	for _, fixed := range p.fixedPorts() {
		resources = append(resources, fixed.Name())
	}
	return resources, nil
}

// Prepare makes the scratch folder and runs the build.
func (p *process) Prepare(ctx context.Context) error {
	p.Record.Dir, p.Record.Ports = filepath.Join(p.stateDir, "stacks", p.Record.Name), map[string]int{}
	p.Placeholders = kind.AddressPlaceholders(p.address)
	p.Placeholders["scratch"] = p.scratch
	if err := errors.Join(p.Record.Save(), os.MkdirAll(p.scratch(), 0o755)); err != nil {
		return err
	}
	p.choosing = true
	argv, err := p.ExpandAll(p.Spec.Build)
	if p.choosing = false; len(argv) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, p.BuildTimeout)
	defer cancel()
	if err = p.Run(ctx, argv, nil, 0); err != nil && ctx.Err() != nil {
		return fmt.Errorf("not built within %s (build-timeout): %w", p.BuildTimeout, err)
	} else if err != nil {
		return fmt.Errorf("its build failed: %w", err)
	}
	return nil
}

// Definition covers the program, what the build made, and whatever else the command names.
func (p *process) Definition(ctx context.Context) (settings any, paths []string) {
	if program, err := exec.LookPath(p.Spec.Process[0]); err == nil && filepath.IsAbs(program) {
		paths = append(paths, program)
	}
	words := kind.ForAnyCopy(p.Spec.Process)
	for _, word := range words {
		if word != "" && !filepath.IsAbs(word) {
			paths = append(paths, files.Resolve(p.Dir(), word))
		}
	}
	return [][]string{{p.Dir(), p.checksumOfGoRun(ctx, words)}, p.Spec.Process, words, paths}, append(paths, p.scratch())
}

// checksumOfGoRun identifies the program that `go run` would start, since it holds packages that the command does not name.
func (p *process) checksumOfGoRun(ctx context.Context, words []string) string {
	at := slices.Index(words, "run") + 1
	if filepath.Base(words[0]) != "go" || at == 0 {
		return ""
	}
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-exec") }) {
		return rand.Text() // the user's own flag would win, so the stack never counts as the same
	}
	if at+1 < len(words) && words[at] == "-C" { // which has to come first
		at += 2
	}
	ctx, cancel := context.WithTimeout(ctx, p.BuildTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], slices.Concat(words[1:at], []string{"-exec", `sh -c 'cksum <"$0"'`}, words[at:])...)
	command.Dir = p.Dir()
	checksum, _ := command.Output() // one that does not build has none, and fails to start
	return string(checksum)
}

func (p *process) Adopt(context.Context) error {
	if _, err := os.Stat(p.scratch()); err != nil {
		return errors.New("its scratch folder is gone")
	}
	return nil
}

func (p *process) Up(ctx context.Context) error {
	for _, fixed := range p.fixedPorts() {
		if err := fixed.CheckFree(ctx); err != nil {
			return fmt.Errorf("%w: stop that, or give the process a free port with {{port \"broker\" %d}}", err, fixed.Number)
		}
	}
	p.choosing = true
	argv, err := p.ExpandAll(p.Spec.Process)
	// If the command takes ports, another one in env is a mistake that would send the tests to nothing.
	p.choosing = len(p.Record.Ports) == 0
	env, envErr := p.Env(nil)
	p.choosing = false
	if err = cmp.Or(err, envErr); err != nil {
		return err
	}
	log, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	child, err := proc.Start(context.WithoutCancel(ctx), proc.Spec{Argv: argv, Env: env, Dir: p.Dir(), Output: log, LogLimit: maxLog, Registry: p.Processes})
	if err != nil {
		return errors.Join(err, log.Close())
	}
	go func() { child.Result(); log.Close() }()
	p.Record.Child, p.Record.Process = child, &child.Handle
	return p.Record.Save()
}

func (p *process) address(service string, own int) (_ port.Port, err error) {
	key := fmt.Sprintf(portKey, service, own)
	if p.Record.Ports[key] == 0 {
		if !p.choosing {
			return port.Port{}, fmt.Errorf("the process was given no port for %s: use {{port %[1]s}} or {{address %[1]s}} in `process`", key)
		}
		p.Record.Ports[key], err = p.ChoosePort("", nil)
	}
	return port.TCP(port.Loopback, p.Record.Ports[key]), err
}

func (p *process) Target(string) probe.Target {
	target := probe.Target{Direct: true, Env: map[string]string{}, Command: kind.ForAnyCopy(p.Spec.Process)}
	for _, number := range p.Record.Ports {
		target.Published = append(target.Published, port.TCP(port.Loopback, number).Address())
	}
	return target
}

func (p *process) Logs(string) ([]kind.Log, error) { return []kind.Log{p.log()}, nil }

func (p *process) log() kind.Log {
	return kind.Log{Name: "its process", MayAlarm: true, Now: p.logSize, Read: p.readLog}
}

func (p *process) readLog(ctx context.Context, window kind.Window, out io.Writer) error {
	from := max(0, window.From)
	if window.Lines > 0 {
		from = max(from, p.logSize()-kind.MaxLogBytes)
	}
	for began := time.Now(); ; {
		log, err := os.Open(p.logPath()) // each time, to notice if it is removed
		if err != nil {
			return err
		}
		count, err := io.Copy(out, io.NewSectionReader(log, from, max(0, p.logSize()-from)))
		log.Close()
		if from += count; err != nil || !window.Follow || !wait.For(ctx, wait.Backoff(began)) {
			return err
		}
	}
}

// logSize counts all that the process has written so far, so that an attempt's part of the log is whole.
func (p *process) logSize() int64 {
	if child := p.Record.Child; child != nil {
		child.Flush()
	}
	info, err := os.Stat(p.logPath())
	if err != nil {
		return 0
	}
	return info.Size()
}

// Listeners gives each service that the command names in a placeholder.
func (p *process) Listeners() (listeners []kind.Listener) {
	for _, key := range slices.Sorted(maps.Keys(p.Record.Ports)) {
		listener := kind.Listener{Ports: make([]int, 1)}
		_, _ = fmt.Sscanf(key, portKey, &listener.Service, &listener.Ports[0])
		if len(p.Record.Ports) == 1 { // with more, the command does not say which is the broker's
			listener.Command = p.Spec.Process
		}
		listeners = append(listeners, listener)
	}
	return listeners
}

func (p *process) Frozen(ctx context.Context, _ string) error {
	if states, _ := p.column(ctx, "stat"); slices.ContainsFunc(states, kind.IsStoppedState) {
		return errors.New("its process is stopped")
	}
	return nil
}

func (p *process) FullDisk(context.Context) error {
	for _, dir := range []string{p.scratch(), p.Dir()} {
		if files.DiskIsFull(dir) {
			return fmt.Errorf("the disk that holds %s is full", dir)
		}
	}
	return nil
}

func (p *process) Commands(ctx context.Context) ([]string, error) { return p.column(ctx, "args") }

// column gives one column of ps, for each process of the stack.
func (p *process) column(ctx context.Context, name string) (values []string, err error) {
	table, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "pgid=", "-o", name+"=").Output()
	for row := range strings.Lines(string(table)) {
		if group, value, _ := strings.Cut(strings.TrimSpace(row), " "); group == strconv.Itoa(p.Record.Process.PID) {
			values = append(values, value)
		}
	}
	return values, err
}

func (p *process) Stopped(ctx context.Context) error {
	if p.Record.Process.Alive() {
		return nil
	}
	what := "is gone"
	if child := p.Record.Child; child != nil {
		result := child.Result()
		if what = kind.Ending(result.ExitCode, result.Signal); result.Flooded || result.DiskFull {
			what = "was stopped, since its log passed 2 GiB or the disk is full"
		}
	}
	return fmt.Errorf("its process %s%s", what, p.log().LastLines(ctx))
}

func (p *process) Follow(ctx context.Context, lose, _ func(error)) {
	lose(kind.AwaitStopped(ctx, p, math.MaxInt64))
}
