// Package github speaks to GitHub Actions: the job matrix, the step summary and annotations.
package github

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/durations"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/plan"
)

const (
	// mostJobs is as many as a matrix holds.
	mostJobs = 256

	// A job output holds 1 MB, counted in UTF-16.
	mostMatrixBytes = 500_000
	// setUpTime is for the steps around confrun: the checkout, toolchains, the upload.
	setUpTime = 10 * time.Minute
)

type job struct {
	Name     string `json:"name"`
	Artifact string `json:"artifact"`
	Minutes  int    `json:"timeout_minutes"`
	Longest  int    `json:"longest_minutes"`
	// Units is JSON within JSON, because only a string can pass through a step's env.
	Units string `json:"job"`
}

// Parts are the units of each job, and how long those took that have run before.
type Parts struct {
	units [][]plan.Unit
	took  map[string]time.Duration
}

// Split gives the units of each job: as many shards as asked for and allowed, or else one job for each stack.
func Split(p *project.Project, scope *schedule.Scope, units []plan.Unit, shards int) (Parts, error) {
	committed, err := durations.ForPlan(p.Plan, scope.Durations)
	if err != nil {
		return Parts{}, exit.AsUsage(err)
	}
	parts := Parts{took: map[string]time.Duration{}}
	maps.Copy(parts.took, committed)
	for _, unit := range units {
		if last, ran := p.LastDuration(unit); ran {
			parts.took[unit.ID] = max(last, committed[unit.ID])
		}
	}
	parts.units, err = split(p, scope, units, shards)
	return parts, err
}

func split(p *project.Project, scope *schedule.Scope, units []plan.Unit, shards int) ([][]plan.Unit, error) {
	if jobs := byStack(units); shards == 0 && len(jobs) <= mostJobs {
		return jobs, nil
	}
	if shards > mostJobs {
		scope.Notef("a matrix holds at most %d jobs, so that is how many there are", mostJobs)
	}
	return scope.Shards(p, units, min(cmp.Or(shards, mostJobs), mostJobs))
}

// byStack gives each stack one job, so that a broker boots once. Units with no stack go by transport.
func byStack(units []plan.Unit) (jobs [][]plan.Unit) {
	index := map[any]int{}
	for _, unit := range units {
		var key any = unit.Transport
		if unit.Stack != nil {
			key = unit.Stack
		}
		if _, known := index[key]; !known {
			index[key], jobs = len(jobs), append(jobs, nil)
		}
		jobs[index[key]] = append(jobs[index[key]], unit)
	}
	return jobs
}

// WriteMatrix prints the outputs `matrix` and `count`, as lines for $GITHUB_OUTPUT.
func WriteMatrix(out io.Writer, p *plan.Plan, parts Parts) error {
	jobs := []job{}
	for _, units := range parts.units {
		if len(units) == 0 {
			continue
		}
		var members [][]string // a unit's id, then its behaviours unless it runs them all
		for _, unit := range units {
			member := []string{unit.ID}
			if len(unit.Behaviours) < len(unit.Class.Behaviours) {
				member = append(member, unit.BehaviourIDs()...)
			}
			members = append(members, member)
		}
		encoded, err := json.Marshal(members)
		if err != nil {
			return err
		}
		name := jobName(units)
		if slices.ContainsFunc(jobs, func(other job) bool { return other.Name == name }) {
			name = fmt.Sprintf("%s (%d)", name, len(jobs)+1)
		}
		jobs = append(jobs, job{
			Name: name, Artifact: fmt.Sprintf("confrun-%d-%s", len(jobs)+1, store.Slug(name)),
			Minutes: jobMinutes(schedule.Ample(p, units, parts.took)), Longest: jobMinutes(schedule.Longest(p, units)), Units: string(encoded),
		})
	}
	matrix, err := json.Marshal(map[string][]job{"include": jobs})
	if err != nil {
		return err
	}
	if len(matrix) > mostMatrixBytes {
		return fmt.Errorf("the matrix is %d bytes, more than a job output holds; plan fewer transports in one workflow, or use `exec --shard`", len(matrix))
	}
	_, err = fmt.Fprintf(out, "matrix=%s\ncount=%d\n", matrix, len(jobs))
	return err
}

func jobMinutes(run time.Duration) int { return int(math.Ceil((setUpTime + run).Minutes())) }

func jobName(units []plan.Unit) string {
	const named = 3
	var transports []string
	for _, unit := range units {
		if !slices.Contains(transports, unit.Transport.Name) {
			transports = append(transports, unit.Transport.Name)
		}
	}
	if len(transports) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(transports[:named], ", "), len(transports)-named)
	}
	return strings.Join(transports, ", ")
}

// UnitsOfJob picks the units that a matrix job's `job` value names.
func UnitsOfJob(value string, units []plan.Unit) ([]plan.Unit, error) {
	var members [][]string
	if json.Unmarshal([]byte(value), &members) != nil || len(members) == 0 {
		return nil, fmt.Errorf("--matrix-job is %.80q; give it the `job` of one entry of `plan --format github`", value)
	}
	wanted := map[string][]string{}
	for _, member := range members {
		if len(member) > 0 {
			wanted[member[0]] = member[1:]
		}
	}
	var picked []plan.Unit
	for _, unit := range units {
		behaviours, isWanted := wanted[unit.ID]
		if len(behaviours) > 0 {
			unit = unit.Only(behaviours...)
		}
		if isWanted && len(unit.Behaviours) >= max(1, len(behaviours)) {
			picked = append(picked, unit)
		}
	}
	if len(picked) != len(members) {
		return nil, fmt.Errorf("only %d of the job's %d units are selected here; plan and exec need the same config and selection", len(picked), len(members))
	}
	return picked, nil
}
