package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

const maxProcessLog = 2 << 30

// process is a stack that is one local process.
type process struct {
	stack  *Stack
	record *record
	// choosing says that the process has yet to start, so that a placeholder may still get a new port.
	choosing bool
}

func (p *process) scratch() string { return filepath.Join(p.record.Dir, "scratch") }
func (p *process) logPath() string { return filepath.Join(p.record.Dir, "log") }

func (s *Stack) startProcess(ctx context.Context) (err error) {
	fixed := s.fixedProbePorts()
	var things []string
	for _, port := range fixed {
		things = append(things, portThing("", port.Protocol, port.Number))
	}
	if err := s.takeTurn(ctx, things); err != nil {
		return err
	}
	if s.record, err = s.host.newRecord(s.spec.Name); err != nil {
		return err
	}
	own := s.record
	own.Dir, own.Ports = filepath.Join(s.host.options.StateDir, "stacks", own.Name), map[string]int{}
	p := &process{stack: s, record: own}
	s.broker = p
	if err := errors.Join(own.save(), os.MkdirAll(p.scratch(), 0o755)); err != nil {
		return err
	}
	if err := p.build(ctx); err != nil {
		return err
	}
	if reused, err := s.reuse(ctx, p.define, p.revive); reused || err != nil {
		return err
	}
	p.record = own
	if err := s.makeWay(ctx, things); err != nil {
		return err
	}
	for _, port := range fixed {
		if err := checkFree(ctx, port); err != nil {
			return fmt.Errorf("%w: stop that, or give the process a free port with {{port \"broker\" %d}}", err, port.Number)
		}
	}
	if err := p.start(); err != nil {
		return err
	}
	return p.becomeReady(ctx)
}

// fixedProbePorts gives the local ports that the probes name outright, and so the process must be using.
func (s *Stack) fixedProbePorts() []model.Port {
	var ports []model.Port
	for _, one := range s.spec.Ready {
		address, _ := plan.Expand(one.Address, map[string]any{"env": os.Getenv})
		if host, port, err := net.SplitHostPort(address); err == nil && isLocal(host) {
			number, _ := strconv.Atoi(port)
			ports = append(ports, model.Port{Protocol: "tcp", Number: number})
		}
	}
	return ports
}

func (p *process) build(ctx context.Context) error {
	s := p.stack
	if len(s.spec.Build) == 0 {
		return nil
	}
	p.choosing = true
	argv, err := s.expandAll(s.spec.Build)
	p.choosing = false
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.host.options.BuildTimeout)
	defer cancel()
	if err = s.run(ctx, command{argv: argv}); err != nil && ctx.Err() != nil {
		return fmt.Errorf("not built within %s (build-timeout): %w", s.host.options.BuildTimeout, err)
	} else if err != nil {
		return fmt.Errorf("its build failed: %w", err)
	}
	return nil
}

// define covers the program, what the build made, and whatever else the command names.
func (p *process) define() string {
	s := p.stack
	dir := s.host.path(s.spec.Dir)
	var paths []string
	if program, err := exec.LookPath(s.spec.Process[0]); err == nil && filepath.IsAbs(program) {
		paths = append(paths, program)
	}
	var words []string
	for _, template := range s.spec.Process {
		word := forAnyCopy(template)
		if words = append(words, word); word != "" && !filepath.IsAbs(word) {
			paths = append(paths, under(dir, word))
		}
	}
	sum := s.definition([][]string{{dir}, s.spec.Process, words}, paths)
	s.hashContent(sum, p.scratch())
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (p *process) revive(ctx context.Context, kept *record) error {
	p.record = kept
	if _, err := os.Stat(p.scratch()); err != nil {
		return errors.New("its scratch folder is gone")
	}
	if err := p.stack.makeChecks(p.stack.spec.Ready); err != nil {
		return err
	}
	return p.stack.stillReady(ctx)
}

func (p *process) start() error {
	s := p.stack
	p.choosing = true
	argv, err := s.expandAll(s.spec.Process)
	// Where the command takes ports, another in env is a slip that would send the tests to nothing.
	p.choosing = len(p.record.Ports) == 0
	env, envErr := s.Env(nil)
	p.choosing = false
	if err = cmp.Or(err, envErr); err != nil {
		return err
	}
	log, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	child, err := proc.Start(proc.Spec{
		Argv: argv, Env: env, Dir: s.host.path(s.spec.Dir),
		Output: log, LogLimit: maxProcessLog, Registry: s.host.options.Processes,
	})
	if err != nil {
		return err
	}
	p.record.child, p.record.Process = child, new(child.Handle())
	return p.record.save()
}

func (p *process) becomeReady(ctx context.Context) error {
	s := p.stack
	ctx, cancel := context.WithTimeout(ctx, s.readyTimeout())
	defer cancel()
	if err := s.makeChecks(s.spec.Ready); err != nil {
		return err
	}
	for i, step := range s.spec.AfterStart {
		err := s.awaitBeforeStep(ctx, nil)
		if err == nil {
			err = s.runTemplates(ctx, step.Run)
		}
		if err != nil {
			return fmt.Errorf("after-start step %d: %w", i+1, err)
		}
	}
	if err := s.await(ctx, s.untilFormed(s.checks)); err != nil {
		return err
	}
	if trouble := p.trouble(ctx); trouble != "" {
		return errors.New(trouble)
	}
	return nil
}

func (p *process) placeholders() map[string]any {
	funcs := addressPlaceholders(p.address)
	funcs["scratch"] = p.scratch
	return funcs
}

func (p *process) address(service string, port int) (host string, chosen int, err error) {
	key := fmt.Sprintf("%q %d", service, port)
	if p.record.Ports[key] == 0 {
		if !p.choosing {
			return "", 0, unplaceable{fmt.Errorf("the process was given no port for %s: use {{port %s}} or {{address %s}} in `process`", key, key, key)}
		}
		if p.record.Ports[key], err = p.stack.choosePort("", nil); err != nil {
			return "", 0, err
		}
	}
	return loopback, p.record.Ports[key], nil
}

func (p *process) check(one plan.Probe) (check, error) {
	if one.Kind != "log" {
		target := probe.Target{Direct: true, Service: &probe.Service{}}
		for _, port := range p.record.Ports {
			target.Published = append(target.Published, joinHostPort(loopback, port))
		}
		return p.stack.hostCheck(one, target)
	}
	pattern, err := regexp.Compile(one.Line)
	matcher, read := &lineMatcher{pattern: pattern}, int64(0)
	return check{name: "the log probe", run: func(context.Context) error {
		count, err := p.copyLog(matcher, read)
		if read += count; errors.Is(err, errMatched) {
			matcher.line, read = nil, 0 // for the next time that it is asked
			return nil
		} else if err != nil {
			return probe.GiveUp("the log probe cannot read the log: %v", err)
		}
		return errNoSuchLine
	}}, err
}

func (p *process) copyLog(out io.Writer, from int64) (int64, error) {
	log, err := os.Open(p.logPath())
	if err != nil {
		return 0, err
	}
	defer log.Close()
	return io.Copy(out, io.NewSectionReader(log, from, max(0, p.logSize()-from)))
}

// logSize counts all that the process has written so far, so that an attempt's part of the log is whole.
func (p *process) logSize() int64 {
	if child := p.record.child; child != nil {
		child.Flush()
	}
	info, err := os.Stat(p.logPath())
	if err != nil {
		return 0
	}
	return info.Size()
}

func (p *process) trouble(ctx context.Context) string {
	if p.record.Process.Alive() {
		return ""
	}
	what := "is gone"
	if child := p.record.child; child != nil {
		result := child.Result()
		if what = ending(result.ExitCode, result.Signal); result.Flooded || result.DiskFull {
			what = "was stopped, since its log passed 2 GiB or the disk is full"
		}
	}
	return "its process " + what + p.lastLines(ctx, "")
}

func (p *process) follow(ctx context.Context) string {
	for pause(ctx, alivePoll) {
		if trouble := p.trouble(ctx); trouble != "" {
			return trouble
		}
	}
	return ""
}

func (p *process) audit(ctx context.Context, _ []check) string { return p.trouble(ctx) }

func (p *process) lastLines(context.Context, string) string {
	return quote(logs.Tail(p.logPath(), maxQuotedLines))
}

func (p *process) logFromNow() func(context.Context, io.Writer) {
	from := p.logSize()
	return func(_ context.Context, out io.Writer) { _, _ = p.copyLog(out, max(from, p.logSize()-maxLogBytes)) }
}
