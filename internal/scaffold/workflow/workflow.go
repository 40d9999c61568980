// Package workflow writes a repository's first Actions workflow, and the action that sets its jobs up. The set-up comes
// from the job that runs the tests today, and whatever that lacks comes from the toolchain's own files. It runs nothing.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	workflowPath = ".github/workflows/conformance.yml"
	actionPath   = ".github/actions/confrun-setup/action.yml"

	// versionVariable is how the reusable workflow tells the set-up which of its `versions` to install.
	versionVariable = "CONFRUN_LANGUAGE_VERSION"

	// noCopy stands for a copy of confrun that was not named. No account can have such a name.
	noCopy = "<owner>/<repository>@<ref>"
)

var (
	copyName = regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w.-]+@\w[\w./+-]*$`)
	// globalInstall adds a tool, and none of the project's packages.
	globalInstall = regexp.MustCompile(`\bp?npm [^&\n]*(-g|--global)\b`)
)

// Request says which config the workflow is for.
type Request struct {
	Config string // its path
	Text   string // its content, if it is not written yet
	Uses   string // OWNER/REPOSITORY@REF, the copy of confrun to call; it may be empty
}

// File is one to write. Its path starts as Request.Config does.
type File struct{ Path, Text string }

// CheckUses refuses a Request.Uses that does not name a repository and a commit.
func CheckUses(uses string) error {
	if uses != "" && !copyName.MatchString(uses) {
		return errors.New("give the GitHub repository that holds your copy of confrun and a tag or a commit of it, as OWNER/REPOSITORY@REF")
	}
	return nil
}

// Draft gives the workflow and its set-up action, with what the user should know of them.
func Draft(ctx context.Context, request Request) (drafted []File, notes []string, err error) {
	if err := CheckUses(request.Uses); err != nil {
		return nil, nil, err
	}
	repo := openRepository(ctx, filepath.Dir(request.Config))
	suites, err := readSuites(request, repo)
	if err != nil {
		return nil, nil, err
	}
	d := &draft{repo: repo}
	for _, s := range suites {
		d.add(s)
	}
	workflow := filepath.Join(repo.top, workflowPath)
	if _, absent := os.Lstat(workflow); absent != nil && request.Uses == "" {
		d.notef("In %s, replace <owner>/<repository> with the GitHub repository that holds your copy of confrun, and <ref> with a tag or a commit of it. `--uses OWNER/REPOSITORY@REF` writes them for you.", workflow)
	}
	return []File{
		{workflow, d.workflow(ctx, cmp.Or(request.Uses, noCopy))},
		{filepath.Join(repo.top, actionPath), d.action()},
	}, d.notes, nil
}

// draft is what the two files will say.
type draft struct {
	repo  *repository
	notes []string

	steps      []step
	versions   []string
	submodules bool
	everyJob   bool   // the plan and the gate need the toolchain too
	coverage   bool   // the project measures it
	lacksTool  bool   // one of the runners has nothing to measure it with
	unmeasured bool   // one of the runners cannot measure it
	after      []step // what is done with the coverage
}

func (d *draft) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// add sets one language up. Only the first that has several versions gets a job for each.
func (d *draft) add(s suite) {
	d.everyJob = d.everyJob || s.asksToolchain
	d.unmeasured = d.unmeasured || s.unmeasured
	if s.language == nil {
		d.notef("Add what the tests need to %s.", actionPath)
		return
	}
	var own ownSetUp
	if job := bestJob(d.repo, s.language); job != nil {
		own = job.setUp(d.repo, s.language, d.versions == nil)
		d.notef("The set-up comes from the job %s of %s.", job.id, job.file)
		d.notes = append(d.notes, own.notes...)
		d.submodules = d.submodules || own.submodules
		d.versions = append(d.versions, own.versions...)
	}
	d.steps = slices.Concat(d.steps, completed(own, s, d.repo))
	d.addCoverage(s, own)
}

// completed adds what the project's own steps lack: the language, and the packages.
func completed(own ownSetUp, s suite, repo *repository) []step {
	steps := own.steps
	if !s.language.setsUp.MatchString(own.text) || len(own.versions) > 0 && !strings.Contains(own.text, versionVariable) {
		version := ""
		if len(own.versions) > 0 {
			version = "${{ env." + versionVariable + " }}"
		}
		steps = slices.Concat(s.language.toolchain(repo, s, version), steps)
	}
	if s.language.installs == nil || s.language.installs.MatchString(globalInstall.ReplaceAllString(own.text, "")) {
		return steps
	}
	for _, dir := range s.dirs {
		for _, install := range s.language.install(repo, s, dir) {
			if !slices.ContainsFunc(steps, func(other step) bool { return other.text() == install.text() }) {
				steps = append(steps, install)
			}
		}
	}
	return steps
}
