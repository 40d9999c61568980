package schedule

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// PatchRejected starts the reason for a build that failed because of its mutant's patch.
const PatchRejected = "the patch does not apply"

type buildKey struct {
	transport *plan.Transport
	mutant    *Mutant
	toolchain string // set where the transport's rows compile with different ones
}

// build is one suite being built. Its other fields may be read once done is closed.
type build struct {
	buildKey
	unit   plan.Unit // the first that needs it
	done   chan struct{}
	dir    string
	root   string // the config's folder, or its place in the copy
	built  runners.Built
	err    error
	edited string // a source that changed before the build had read it
}

func (b *build) log() string { return filepath.Join(b.dir, "build.log") }

func (b *build) hasFailed() bool {
	select {
	case <-b.done:
		return b.err != nil
	default:
		return false
	}
}

type builds struct {
	byUnit map[unitBuild]*build
	stop   func()
}

type unitBuild struct {
	unit   string
	mutant *Mutant
}

func (b *builds) of(job Job) *build { return b.byUnit[unitBuild{job.Unit.ID, job.Mutant}] }

// before gives the builds for which an attempt on own waits.
func (b *builds) before(own *build) []*build {
	hasDaemon := func(other *build) bool { return runnerinfo.Named(other.transport.Runner).HasDaemon && !other.inCopy() }
	if !hasDaemon(own) {
		return []*build{own}
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(b.byUnit)), func(other *build) bool { return !hasDaemon(other) })
}

// keyOf asks for the job's toolchain only if another row of its transport may have another, since that holds the run up.
func (r *run) keyOf(ctx context.Context, job Job) buildKey {
	key, own := buildKey{transport: job.Unit.Transport, mutant: job.Mutant}, toolEnv(job.Unit)
	differs := func(other Job) bool {
		return other.Unit.Transport == key.transport && !slices.Equal(toolEnv(other.Unit), own)
	}
	if own != nil && runnerinfo.Named(key.transport.Runner).Compiles && slices.ContainsFunc(r.jobs, differs) {
		key.toolchain, _ = r.settings.toolchain(ctx, job.Unit)
		key.toolchain = cmp.Or(key.toolchain, strings.Join(own, " ")) // the build will say what is wrong with it
	}
	return key
}

// startBuilds builds each suite once, in the lanes' order, while the stacks start.
func (r *run) startBuilds(ctx context.Context, lanes []*lane) *builds {
	ctx, cancel := context.WithCancel(ctx)
	var workers conc.WaitGroup
	all := &builds{byUnit: map[unitBuild]*build{}, stop: func() { cancel(); workers.Wait() }}
	var ordered []*build
	byKey, folders := map[buildKey]*build{}, map[string]*sync.Mutex{}
	for _, l := range lanes {
		for _, job := range l.everyJob() {
			workers.Go(func() { _, _ = r.settings.toolchain(ctx, job.Unit) }) // so that no attempt waits for the answer
			key := r.keyOf(ctx, job)
			if byKey[key] == nil {
				byKey[key] = &build{buildKey: key, unit: job.Unit, done: make(chan struct{}), dir: filepath.Join(r.scratch.Dir, strconv.Itoa(len(ordered)))}
				ordered, folders[key.transport.Dir] = append(ordered, byKey[key]), new(sync.Mutex)
			}
			all.byUnit[unitBuild{job.Unit.ID, job.Mutant}] = byKey[key]
		}
	}
	queue := make(chan *build, len(ordered))
	for _, b := range ordered {
		queue <- b
	}
	close(queue)
	for range min(runtime.NumCPU(), r.Jobs) {
		workers.Go(func() {
			for b := range queue {
				if runnerinfo.Named(b.transport.Runner).ConcurrentBuilds {
					r.build(ctx, b)
					continue
				}
				folders[b.transport.Dir].Lock()
				r.build(ctx, b)
				folders[b.transport.Dir].Unlock()
			}
		})
	}
	return all
}

func (r *run) build(ctx context.Context, b *build) {
	defer close(b.done)
	if b.err = ctx.Err(); b.err != nil {
		return
	}
	ctx, done := r.cores.admit(ctx)
	defer done()
	r.events.send(Event{Step: BuildStarted, Name: b.transport.Name})
	defer r.events.send(Event{Step: BuildEnded, Name: b.transport.Name})

	limit := r.project.Plan.BuildTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	b.built, b.err = r.buildSuite(ctx, b)
	if b.err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		b.err = fmt.Errorf("the build did not finish within %v; raise build-timeout if it needs longer", limit)
	}
	b.edited = r.project.Touched(b.unit)
}

func (r *run) buildSuite(ctx context.Context, b *build) (runners.Built, error) {
	suite := runners.Suite{
		Transport: b.transport, Root: r.project.Plan.Root, ToolEnv: toolEnv(b.unit), Scratch: filepath.Join(b.dir, "build"),
		Cache: r.project.Store.Cache(b.transport.Name), Processes: r.project.Store.Processes(), Daemon: r.daemon, LastBuilds: &r.built,
		Coverage: b.mutant == nil && (r.Coverage || runners.AsksForCoverage(b.transport)),
	}
	if b.inCopy() {
		suite.Cache = filepath.Join(b.dir, "cache")
	} else if runnerinfo.Named(b.transport.Runner).LinksToCache {
		suite.Scratch = filepath.Join(r.scratch.Near, filepath.Base(b.dir))
	}
	if err := errors.Join(os.MkdirAll(b.dir, 0o755), os.MkdirAll(suite.Scratch, 0o755), os.MkdirAll(suite.Cache, 0o755)); err != nil {
		return nil, err
	}
	log, err := openLog(b.log())
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if b.inCopy() {
		if suite.Root, err = r.alteredCopy(ctx, b, log); err != nil {
			return nil, err
		}
	}
	b.root = suite.Root
	return runners.Build(ctx, suite, log)
}

// stackInCopy gives the stack with its paths leading into the copy that was built.
func (b *build) stackInCopy(stack *plan.Stack) *plan.Stack {
	inCopy := (&plan.Plan{Root: b.root}).Path
	moved := *stack
	moved.Dir, moved.Compose = inCopy(stack.Dir), nil
	for _, file := range stack.Compose {
		moved.Compose = append(moved.Compose, inCopy(file))
	}
	return &moved
}

// inCopy is also true of a row's own toolchain, whose output would otherwise replace that of the others.
func (b *build) inCopy() bool {
	return b.mutant != nil || len(b.transport.Prepare) > 0 || b.toolchain != "" && !runnerinfo.Named(b.transport.Runner).ConcurrentBuilds
}

// alteredCopy patches and prepares a copy of the tree, so that not even a kill leaves the user's changed.
func (r *run) alteredCopy(ctx context.Context, b *build, log *os.File) (string, error) {
	p := r.project.Plan
	tree := filepath.Join(b.dir, "tree")
	root, err := sources.Copy(ctx, p, tree)
	if err != nil {
		return "", err
	}
	step := func(what string, spec proc.Spec) error {
		spec.Output, spec.LogLimit, spec.Registry = log, p.LogLimit, r.project.Store.Processes()
		spec.Env = append(spec.Env, "GIT_CEILING_DIRECTORIES="+b.dir)
		result, err := proc.Run(ctx, spec)
		if err == nil && (result.ExitCode != 0 || result.Signal != "" || result.Cancelled || result.Flooded) {
			err = fmt.Errorf("exit %d: %s", result.ExitCode, logs.Tail(b.log(), 8))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		return nil
	}

	if b.mutant != nil && b.mutant.Path != "" {
		// A patch's paths start at the config's folder, or at the top of the repository as in `git diff`. One that
		// only adds files applies at both, so the likelier comes first.
		first, second := root, tree
		if patch, _ := os.ReadFile(b.mutant.Path); bytes.Contains(patch, []byte("diff --git ")) {
			first, second = tree, root
		}
		apply := proc.Spec{Argv: []string{"git", "apply", b.mutant.Path}, Dir: first}
		err := step(PatchRejected, apply)
		if apply.Dir = second; err != nil && root != tree {
			err = step(PatchRejected, apply)
		}
		if err != nil {
			return "", err
		}
	}
	if len(b.transport.Prepare) == 0 {
		return root, nil
	}

	ledger := filepath.Join(root, p.Ledger)
	if _, inside := files.Within(tree, ledger); !inside || filepath.IsAbs(p.Ledger) {
		ledger = filepath.Join(b.dir, filepath.Base(p.Ledger))
	}
	// The ledger may be a link to a file outside the copy, which must not be written through.
	if err := errors.Join(os.RemoveAll(ledger), files.Replace(ledger, r.ProbingLedger)); err != nil {
		return "", err
	}
	prepare := proc.Spec{Dir: filepath.Join(root, b.transport.Dir), Env: []string{"CONFRUN_LEDGER=" + ledger, "CONFRUN_ROOT=" + p.Root}}
	for _, template := range b.transport.Prepare {
		argument, err := plan.Expand(template, map[string]any{"ledger": func() string { return ledger }})
		if err != nil {
			return "", err
		}
		prepare.Argv = append(prepare.Argv, argument)
	}
	return root, step("prepare failed", prepare)
}

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}
