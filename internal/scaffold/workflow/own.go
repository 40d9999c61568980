package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	brokerAction   = regexp.MustCompile(`(?i)docker|compose|wait-|` + brokerWords)
	needlessAction = regexp.MustCompile(`(?i)lint|ruff|black|pre-commit|prek|clippy|codecov|coveralls|sonar|codeql|-artifact|publish|release|deploy|login|credentials|/auth\b|harden-runner`)

	// outOfReach is what an action's expressions cannot read.
	outOfReach   = regexp.MustCompile(`(?:^|[^\w.'-])(secrets|needs|inputs|vars|matrix|strategy|job)\b`)
	stepOutput   = regexp.MustCompile(`\bsteps\.([\w-]+)`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	ownToken     = strings.NewReplacer("secrets.GITHUB_TOKEN", "github.token", "secrets.github_token", "github.token")
)

// ownSetUp is what is carried over from one of the project's jobs.
type ownSetUp struct {
	steps      []step
	text       string // of those steps and the local actions that they call, to look for what they lack
	versions   []string
	submodules bool
	commands   string // and actions, of its whole workflow; empty if no job was found
	uploads    []step // of coverage
	notes      []string
}

// setUp takes the steps that come before the tests, but for those that start brokers, check, publish or need a secret.
func (j *job) setUp(repo *repository, l *language, onEachVersion bool) ownSetUp {
	var own ownSetUp
	v, oldVersions := j.variants(l)
	tests := j.testStep(l, v)
	if !onEachVersion {
		v = variants{jobs: v.jobs[:min(1, len(v.jobs))]}
	}
	for i := 0; v.versionKey != "" && i < len(v.jobs); i++ {
		own.versions = append(own.versions, v.jobs[i][v.versionKey])
	}
	fill := func(text string) string { return v.fill(ownToken.Replace(text)) }

	shared := step{Env: map[string]string{}}
	for _, env := range []map[string]string{j.workflow.Env, j.Env, j.Steps[tests].Env} {
		maps.Copy(shared.Env, env)
	}
	shared = shared.rewritten(v.fill)
	unset := own.dropUnreachable(shared.Env)
	if export := exported(shared.Env); export.Run != "" {
		own.keep(export, repo)
	}
	var leftOut []string
	for i, original := range j.Steps[:tests+1] {
		s := j.withDefaults(original).rewritten(fill)
		if strings.HasPrefix(s.Uses.Name, "actions/checkout@") && s.With["repository"] == "" {
			own.submodules = own.submodules || cmp.Or(s.With["submodules"], "false") != "false"
			continue
		}
		if holds, settled := settle(s.If); settled && !holds && i != tests {
			continue
		} else if settled {
			s.If = ""
		}
		if i == tests {
			s.Name, s.If, s.Env, s.ContinueOnError = "Prepare the tests", "", nil, nil
		}
		s.Run = setUpPart(s.Run, l, i == tests)
		own.dropUnreachable(s.With)
		missing := slices.Concat(unset, own.dropUnreachable(s.Env))
		readsMissing := slices.ContainsFunc(missing, func(name string) bool { return strings.Contains(s.Run+s.If, name) })
		lostVersion := original.With[l.versionInput] != "" && s.With[l.versionInput] == ""
		if !own.reaches(s.If+s.Dir+s.Run) || readsMissing || lostVersion || s.Run == "" && !isSetUpAction(s, repo) {
			if i != tests {
				leftOut = append(leftOut, fmt.Sprintf("%q", original.title()))
			}
			continue
		}
		if !own.reaches(s.Name) {
			s.Name = ""
		}
		own.keep(s, repo)
	}
	own.findCoverage(j.workflow)
	own.noteLeftOut("the steps", leftOut, "confrun starts the brokers, and the set-up lints nothing, publishes nothing and has no secrets")
	own.noteLeftOut("the variables", unset, "pass those that the tests need under `secrets`, or set them in the config's `env`")
	own.noteLeftOut("the versions", oldVersions, "they are allowed to fail today, or confrun cannot run them")
	return own
}

func (o *ownSetUp) noteLeftOut(what string, names []string, why string) {
	if len(names) > 0 {
		o.notes = append(o.notes, fmt.Sprintf("Left out %s %s: %s.", what, strings.Join(names, ", "), why))
	}
}

func (o *ownSetUp) keep(s step, repo *repository) {
	o.steps = append(o.steps, s)
	o.text += s.text() + encode(localSteps(s, repo), 0)
}

// reaches reports whether the action can evaluate the text's expressions.
func (o *ownSetUp) reaches(text string) bool {
	for _, found := range expression.FindAllString(text, -1) {
		if outOfReach.MatchString(found) {
			return false
		}
		for _, read := range stepOutput.FindAllStringSubmatch(found, -1) {
			if !slices.ContainsFunc(o.steps, func(s step) bool { return s.ID == read[1] }) {
				return false
			}
		}
	}
	return true
}

// dropUnreachable removes the values that the action cannot evaluate, and names them.
func (o *ownSetUp) dropUnreachable(values map[string]string) (dropped []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !o.reaches(values[name]) {
			dropped = append(dropped, name)
			delete(values, name)
		}
	}
	return dropped
}

// findCoverage looks at the whole workflow, since a later job often does the upload.
func (o *ownSetUp) findCoverage(workflow *ownWorkflow) {
	nothingBefore := &ownSetUp{}
	for _, j := range workflow.jobs {
		for _, s := range j.Steps {
			o.commands += s.Uses.Name + s.Run + "\n"
			if uploaderInput(s) == "" || slices.ContainsFunc(o.uploads, func(other step) bool { return uploaderInput(other) == uploaderInput(s) }) {
				continue
			}
			upload := step{Name: "Upload the coverage", Uses: s.Uses, With: maps.Clone(s.With), Env: maps.Clone(s.Env), ContinueOnError: s.ContinueOnError}
			for _, values := range []map[string]string{upload.With, upload.Env} {
				// The job after the tests is an ordinary one, and has the secrets.
				maps.DeleteFunc(values, func(_, value string) bool { return !nothingBefore.reaches(strings.ReplaceAll(value, "secrets.", "")) })
			}
			if _, isExpression := upload.ContinueOnError.(string); isExpression {
				upload.ContinueOnError = nil
			}
			o.uploads = append(o.uploads, upload)
		}
	}
}

// withDefaults spells out the shell and the folder of a script, as an action must.
func (j *job) withDefaults(s step) step {
	if s.Run == "" {
		return s
	}
	shell := "bash"
	if strings.Contains(s.Run, "| ") {
		shell = "bash -e {0}" // a job's default, which has no pipefail
	}
	s.Shell = cmp.Or(s.Shell, j.Defaults.Run.Shell, j.workflow.Defaults.Run.Shell, shell)
	s.Dir = cmp.Or(s.Dir, j.Defaults.Run.Dir, j.workflow.Defaults.Run.Dir)
	return s
}

// exported gives a step that sets the variables for the rest of the job. Their values stay out of its script.
func exported(env map[string]string) step {
	// Actions lets no step set NODE_OPTIONS.
	maps.DeleteFunc(env, func(name, _ string) bool { return !variableName.MatchString(name) || name == "NODE_OPTIONS" })
	if len(env) == 0 {
		return step{}
	}
	s := script("Set the variables", ".",
		"names=("+strings.Join(slices.Sorted(maps.Keys(env)), " ")+")",
		`for name in "${names[@]}"; do`,
		`  printf '%s<<END_OF_VALUE\n%s\nEND_OF_VALUE\n' "$name" "${!name}" >>"$GITHUB_ENV"`,
		"done")
	s.Env = env
	return s
}

// setUpPart gives what belongs to the set-up in a script: all of it, or else its other commands if one of those installs something.
// Of the script that runs the tests it takes only what comes before them.
func setUpPart(script string, l *language, untilTests bool) string {
	var kept []string
	whole, needed := true, false
	for _, c := range commandsOf(script) {
		if c.purpose <= installs {
			kept, needed = append(kept, c.text), needed || c.purpose == installs
			continue
		}
		whole = false
		if untilTests && c.purpose == runsTests {
			if l == python {
				enter := enterEnvironment(oneLine(c.text), strings.Join(kept, "\n"))
				kept, needed = append(kept, enter...), needed || len(enter) > 0
			}
			break
		}
	}
	switch {
	case whole:
		return strings.TrimSpace(script)
	case needed:
		return strings.Join(kept, "\n")
	}
	return ""
}

func isSetUpAction(s step, repo *repository) bool {
	if strings.HasPrefix(s.Uses.Name, "./") {
		return !slices.ContainsFunc(localSteps(s, repo), func(inner step) bool {
			return brokerAction.MatchString(inner.Uses.Name) || slices.ContainsFunc(commandsOf(inner.Run), func(c command) bool { return c.purpose >= runsBrokers })
		})
	}
	name, _, _ := strings.Cut(s.Uses.Name, "@")
	return name != "" && !brokerAction.MatchString(name) && !needlessAction.MatchString(name)
}

// localSteps gives the steps of the repository's own action, if s calls one.
func localSteps(s step, repo *repository) []step {
	var local struct{ Runs struct{ Steps []step } }
	if dir := s.Uses.Name; strings.HasPrefix(dir, "./") {
		// One that cannot be read shows no steps.
		_ = yaml.Unmarshal([]byte(repo.read(path.Join(dir, "action.yml"))+repo.read(path.Join(dir, "action.yaml"))), &local)
	}
	return local.Runs.Steps
}
