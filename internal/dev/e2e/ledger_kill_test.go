package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/plan"
)

const ledgerProse = "# Ours\n\nProse that must survive.\n\n"

// ledgerJob is a command that gives one Unknown cell a claim.
type ledgerJob struct {
	args      []string
	unit      plan.Unit
	behaviour string
	claim     string
}

// ledgerJobs runs a suite in which every other behaviour fails, and gives a record or a defer for each cell.
func ledgerJobs(t *testing.T, rows, columns int) (*checkout, *plan.Plan, []ledgerJob) {
	t.Helper()
	table, faults := "| Configuration |", ""
	for column := range columns {
		table += fmt.Sprintf(" B%d |", column)
	}
	table += "\n|" + strings.Repeat("---|", columns+1) + "\n"
	for row := range rows {
		table += fmt.Sprintf("| R%d |%s\n", row, strings.Repeat(" Unknown |", columns))
		for column := 1; column < columns; column += 2 {
			faults += fmt.Sprintf("C%d.B%d too early\n", row, column)
		}
	}
	c := ledgerCheckout(t, ledgerConfigFor(table), faults)
	c.write(map[string]string{ledgerFile: ledgerProse + table})
	c.run("exec", "--retries", "0").want(1)
	p, err := plan.Load(filepath.Join(c.dir, "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var jobs []ledgerJob
	for _, unit := range p.Units {
		for column, behaviour := range unit.BehaviourIDs() {
			cell := []string{"suite/" + unit.Configuration.Name, behaviour}
			job := ledgerJob{append([]string{"record"}, cell...), unit, behaviour, "Pass"}
			if column%2 == 1 {
				job.claim, job.args = ledgerDeferred, slices.Concat([]string{"defer"}, cell, []string{
					"--issue=4240", "--sign-off=@messaging-team", "--cause=it is early", "--attempted=a header", "--blocker=no scheduler"})
			}
			jobs = append(jobs, job)
		}
	}
	return c, p, jobs
}

// ledgerDone reports which jobs have taken effect, and fails unless each is wholly done or not at all.
func ledgerDone(t *testing.T, p *plan.Plan, jobs []ledgerJob) []bool {
	t.Helper()
	book, err := ledgerfile.Read(p)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(book.Text()); !strings.HasPrefix(text, ledgerProse) || len(book.Rows()) != len(p.Units) {
		t.Fatalf("the ledger is damaged:\n%s", text)
	}
	done := make([]bool, len(jobs))
	for i, job := range jobs {
		cell := book.Cell(job.unit, job.behaviour).String()
		done[i] = cell == job.claim
		if _, err := book.Evidence(job.unit.Configuration.Row, job.behaviour); err != nil || !done[i] && cell != "Unknown" {
			t.Fatalf("%v reads %s: %v", job.args[1:3], cell, err)
		}
	}
	return done
}

func TestLedgerSurvives200Kills(t *testing.T) {
	c, p, jobs := ledgerJobs(t, 25, 10)
	random := rand.New(rand.NewPCG(3, 4))
	began := time.Now()
	c.run(jobs[0].args...).want(0)
	usual := time.Since(began)

	known := ledgerDone(t, p, jobs)
	kills, midChange := 0, 0
	for i := 0; kills < 200; i++ {
		n := 1 + i%(len(jobs)-1)
		folder, _ := os.Stat(c.dir)
		began, r := time.Now(), c.start(jobs[n].args...)
		if random.IntN(3) == 0 {
			time.Sleep(time.Duration(random.Float64() * float64(usual)))
		} else {
			// The writes are a small part of a run, so most kills wait for the first of them.
			for now := folder; now.ModTime().Equal(folder.ModTime()) && time.Since(began) < 2*usual; now, _ = os.Stat(c.dir) {
				time.Sleep(50 * time.Microsecond)
			}
			time.Sleep(time.Duration(random.ExpFloat64() * float64(3*time.Millisecond)))
		}
		r.signal(os.Kill)
		ended := r.wait()
		if ended.code == -1 {
			kills++
		} else {
			ended.want(0)
			known[n], usual = true, time.Since(began)/2+usual/2
		}
		if strings.Contains(c.read(ledgerEvidence), `"next"`) {
			midChange++
		}
		done := ledgerDone(t, p, jobs)
		known[n] = known[n] || done[n]
		if !slices.Equal(done, known) {
			t.Fatalf("killing %v lost or invented a claim:\n%s", jobs[n].args, c.read(ledgerFile))
		}
	}
	t.Logf("%d of the checks found a change half made", midChange)

	c.run("audit", "--strict").want(0)
	c.run("record").want(0)
	c.run("defer", "suite/C0", "B1", "--issue=1", "--sign-off=@messaging-team", "--cause=it is early", "--attempted=a header", "--blocker=no scheduler").want(0)
	if left, _ := filepath.Glob(filepath.Join(c.dir, ".conformance*")); left != nil || strings.Contains(c.read(ledgerEvidence), `"next"`) {
		t.Errorf("the next change did not tidy up: %v", left)
	}
}

func TestLedgerLosesNothingToEightWriters(t *testing.T) {
	c, p, jobs := ledgerJobs(t, 5, 8)
	for batch := range slices.Chunk(jobs, 8) {
		var writers []*running
		for _, job := range batch {
			writers = append(writers, c.start(job.args...))
		}
		reader := c.start("audit", "--strict")
		for _, writer := range writers {
			ledgerDone(t, p, jobs)
			writer.wait().want(0)
		}
		reader.wait().want(0)
	}
	if slices.Contains(ledgerDone(t, p, jobs), false) {
		t.Errorf("a change was lost:\n%s", c.read(ledgerFile))
	}
	c.run("audit", "--strict", "--complete").want(0, "40 earned")
}
