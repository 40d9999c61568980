package workflow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	otherSystem   = regexp.MustCompile(`(?i)windows|macos`)
	onEveryChange = regexp.MustCompile(`\bpull_request\b|\bworkflow_call\b|\bbranches\b|(?m)^push\b|[\[ ]push[\],\n]`)
	needsBrokers  = regexp.MustCompile(`(?i)integration|e2e|conformance`)
	legalVersion  = regexp.MustCompile(`^[A-Za-z0-9^~][A-Za-z0-9._+*/@-]*$`) // as the reusable workflow has it
)

// scope holds what a workflow passes on to its jobs, and a job to its steps.
type scope struct {
	Env      map[string]string
	Defaults struct{ Run step }
}

// job is one of the project's own.
type job struct {
	scope           `yaml:",inline"`
	RunsOn          yaml.Node `yaml:"runs-on"`
	ContinueOnError string    `yaml:"continue-on-error"`
	Container       yaml.Node
	Strategy        struct{ Matrix yaml.Node }
	Steps           []step

	id, file string
	workflow *ownWorkflow
}

type ownWorkflow struct {
	scope `yaml:",inline"`
	On    yaml.Node
	Jobs  map[string]yaml.Node

	jobs []*job
}

// ownJobs reads the repository's workflows. It passes over what it cannot read.
func ownJobs(repo *repository) (jobs []*job) {
	for _, file := range repo.matching(".github/workflows/*.yml", ".github/workflows/*.yaml") {
		workflow := &ownWorkflow{}
		if text := repo.read(file); strings.Contains(text, workflowPath+"@") || yaml.Unmarshal([]byte(text), workflow) != nil {
			continue
		}
		inFileOrder := func(a, b string) int { return cmp.Or(workflow.Jobs[a].Line-workflow.Jobs[b].Line, cmp.Compare(a, b)) }
		for _, id := range slices.SortedFunc(maps.Keys(workflow.Jobs), inFileOrder) {
			j, node := &job{id: id, file: file, workflow: workflow}, workflow.Jobs[id]
			if node.Decode(j) == nil {
				workflow.jobs = append(workflow.jobs, j)
			}
		}
		jobs = append(jobs, workflow.jobs...)
	}
	return jobs
}

// bestJob chooses among the jobs that run the language's tests on Linux: one that runs on every change, then the one with the
// most versions, then one for integration tests, which tends to install the most. It gives nil if there is none.
func bestJob(repo *repository, l *language) (best *job) {
	var bestRank []int
	for _, j := range ownJobs(repo) {
		v, _ := j.variants(l)
		at := j.testStep(l, v)
		if at < 0 || !j.Container.IsZero() || otherSystem.MatchString(v.fill(encode(j.RunsOn, 0))) {
			continue
		}
		rank := []int{
			len(onEveryChange.FindAllString(encode(j.workflow.On, 0), 1)),
			len(v.jobs),
			len(needsBrokers.FindAllString(j.id+" "+j.Steps[at].Run, 1)),
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = j, rank
		}
	}
	return best
}

// testStep gives the place of the first step that runs the language's tests, or -1.
func (j *job) testStep(l *language, v variants) int {
	setsUp := l.setsUp.MatchString(encode(j.Steps, 0))
	return slices.IndexFunc(j.Steps, func(s step) bool {
		return slices.ContainsFunc(commandsOf(v.fill(s.Run)), func(c command) bool {
			return c.purpose == runsTests && (l.tests.MatchString(oneLine(c.text)) || setsUp && taskTests.MatchString(oneLine(c.text)))
		})
	})
}

// variants picks the first Linux job of each version. It also lists the versions that it leaves out: those that may fail
// today, and those that confrun cannot run.
func (j *job) variants(l *language) (v variants, leftOut []string) {
	all := expand(j.Strategy.Matrix)
	onLinux := slices.DeleteFunc(slices.Clone(all), func(c combination) bool {
		return otherSystem.MatchString(variants{jobs: []combination{c}}.fill(encode(j.RunsOn, 0)))
	})
	if len(onLinux) == 0 {
		return variants{jobs: all[:min(1, len(all))]}, nil
	}
	v.versionKey = j.versionKey(l, onLinux[0])
	isTaken := func(version string) bool {
		return slices.ContainsFunc(v.jobs, func(c combination) bool { return c[v.versionKey] == version })
	}
	for _, c := range onLinux {
		version := c[v.versionKey]
		mayFail := c["experimental"] == "true" || variants{jobs: []combination{c}}.fill(j.ContinueOnError) == "true"
		switch {
		case version == "" || isTaken(version):
		case mayFail || !legalVersion.MatchString(version) || l.tooOld != nil && l.tooOld.MatchString(version):
			leftOut = append(leftOut, version)
		default:
			v.jobs = append(v.jobs, c)
		}
	}
	leftOut = slices.Compact(slices.DeleteFunc(leftOut, isTaken))
	switch {
	case len(v.jobs) > 0:
		return v, leftOut
	case v.versionKey != "":
		return variants{}, leftOut
	}
	return variants{jobs: onLinux[:1]}, nil
}

// versionKey names the key of the matrix that holds the language's version, or gives "".
func (j *job) versionKey(l *language, c combination) string {
	for _, s := range j.Steps {
		if key := matrixValue.FindStringSubmatch(s.With[l.versionInput]); key != nil {
			return key[1]
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if l.versionKey.MatchString(key) {
			return key
		}
	}
	return ""
}
