package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const (
	modelClearsAfter = 3
	modelDeferred    = "Deferred -> #4240 (sign-off: @messaging-team)"
	modelExempt      = "N/A (sign-off: @messaging-team)"
)

const modelStack = `    stack: redis
stacks:
  redis:
    process: [redis-server, --bind, 127.0.0.1, --port, '{{port "redis" 6379}}', --dir, "{{scratch}}"]
    ready: [{probe: redis, service: redis}]
    env: {PORT: '{{port "redis" 6379}}'}
`

// modelTroubles are what can befall an attempt, as what its first test does before it passes, fails or skips.
var modelTroubles = map[string]string{
	"timeout": "exit 124", "kill": "kill -KILL $PPID; exit", "crash": "exit 0",
	"empty run":   `echo '<testsuite/>' >"$results/report.xml"; exit 0`,
	"refusal":     "",
	"outage":      `redis=$(redis-cli -p $PORT info server | sed -n 's/^process_id:\([0-9]*\).*/\1/p'); kill -STOP $redis; sleep 4; kill -CONT $redis`,
	"dead broker": "redis-cli -p $PORT shutdown nosave",
}

// modelUnits are the scripted suite's behaviours, by unit and in the order of the ledger's columns.
var modelUnits = [][]struct{ id, test string }{{{"FR-22", "Requeue"}, {"FR-16", "Nack"}}, {{"FR-2", "Delay"}}}

// model knows what really happened to each test, with no idea of how confrun stores or names it.
type model struct {
	*checkout
	random                   *rand.Rand
	gateway, level           int // the sources
	transport, class         string
	onBroker                 bool // its tests run on a real Redis, which they may freeze or kill
	troubleLog               []string
	seen                     map[string][]string // what each behaviour did on each set of sources
	evidence                 map[string]modelClaim
	steps                    []string
	earned, deferred, greens int
	exempted                 *atomic.Int32 // over all seeds, since few histories have a behaviour that only ever skips
}

type modelClaim struct{ Behaviour, Cell, Seal string }

func TestRandomHistoriesEarnOnlyWhatTheModelAllows(t *testing.T) {
	var exempted atomic.Int32
	t.Cleanup(func() {
		if exempted.Load() == 0 {
			t.Error("no history reached N/A")
		}
	})
	for seed := range uint64(5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{random: rand.New(rand.NewPCG(seed, 1)), transport: "bus", class: "delay", seen: map[string][]string{}, exempted: &exempted}
			if m.onBroker = seed == 4; m.onBroker {
				testenv.NeedTool(t, "redis-server", "redis-cli")
			}
			m.checkout = newScripted(t, scriptedConfig)
			defer func() {
				if t.Failed() {
					t.Logf("the history:\n%s", strings.Join(m.steps, "\n"))
				}
			}()
			defer m.run("down")
			m.writeSources(m.checkout)
			m.run("ledger", "add").want(0)
			moves := []func(){m.exec, m.exec, m.exec, m.exec, m.merge, m.record, m.record, m.deferOne, m.deferOne, m.exemptOne, m.exemptOne, m.edit, m.rename, m.typeCell, m.audit}
			for range 120 {
				moves[m.random.IntN(len(moves))]()
			}
			if m.earned == 0 || m.deferred == 0 || m.greens == 0 {
				t.Errorf("the history is too poor to show anything: %d passes, %d deferrals, %d green runs", m.earned, m.deferred, m.greens)
			}
			if len(m.troubleLog) < len(m.possibleTroubles()) {
				t.Errorf("the history has only these troubles: %q", m.troubleLog)
			}
		})
	}
}

func (m *model) note(step ...any) { m.steps = append(m.steps, fmt.Sprint(step...)) }

func (m *model) key(behaviour string) string { return fmt.Sprint(m.gateway, m.level, behaviour) }

// finding restates the contract's rules for several attempts.
func (m *model) finding(behaviour string) string {
	seen := m.seen[m.key(behaviour)]
	failed, needed, clean := false, 1, 0
	for _, what := range seen {
		switch what {
		case "pass":
			clean++
			failed = failed && clean < modelClearsAfter
		case "fail":
			failed, clean = true, 0
		case "timeout":
			needed, clean = 2, 0
		}
	}
	switch {
	case len(seen) == 0, !slices.Contains([]string{"pass", "fail"}, seen[len(seen)-1]):
		return "unproven"
	case failed:
		return "failed"
	case clean < needed:
		return "unproven"
	}
	return "passed"
}

func (m *model) writeSources(c *checkout) {
	config := strings.NewReplacer("  bus:", "  "+m.transport+":", "  delay:", "  "+m.class+":").Replace(scriptedConfig)
	if config += fmt.Sprintf("    env: {LEVEL: '%d'}\n", m.level); m.onBroker {
		config += modelStack
	}
	c.write(map[string]string{
		"confrun.yaml": config + fmt.Sprintf("policy: {flaky-clears-after: %d}\n", modelClearsAfter),
		"gateway.txt":  fmt.Sprint(m.gateway),
	})
}

func (m *model) edit() {
	m.gateway, m.level = m.random.IntN(2), m.random.IntN(2)
	m.note("sources ", m.gateway, m.level)
	m.writeSources(m.checkout)
}

func (m *model) rename() {
	old := m.transport
	m.transport, m.class = []string{"bus", "queue"}[m.random.IntN(2)], []string{"delay", "later"}[m.random.IntN(2)]
	m.writeSources(m.checkout)
	if old != m.transport && m.run("ledger", "rename-row", old+" / default", m.transport+" / default").code != 0 {
		m.transport = old
		m.writeSources(m.checkout)
	}
	m.note("names ", m.transport, " ", m.class)
	m.evidence = m.claims()
}

func (m *model) possibleTroubles() []string {
	troubles := []string{"timeout", "refusal", "kill", "empty run", "crash"}
	if m.onBroker {
		return append([]string{"outage", "dead broker"}, troubles...)
	}
	return troubles
}

// attempt runs one unit with random outcomes, and gives the flags that select it.
func (m *model) attempt(c *checkout) (unit int, selection []string, r result) {
	unit = m.random.IntN(len(modelUnits))
	trouble := ""
	if troubles := m.possibleTroubles(); m.random.IntN(4) == 0 {
		trouble = troubles[len(m.troubleLog)%len(troubles)] // in turn, so that a short history has each
		m.troubleLog = append(m.troubleLog, trouble)
	}
	for i, b := range modelUnits[unit] {
		what := []string{"pass", "pass", "pass", "pass", "pass", "pass", "fail", "fail", "skip"}[m.random.IntN(9)]
		if b.id == "FR-16" && m.gateway == 1 && m.random.IntN(8) > 0 { // this gateway has no nack
			what = "skip"
		}
		if trouble == "dead broker" || trouble == "refusal" && i == 0 || trouble == "outage" && i == 0 {
			what = []string{"fail", "skip"}[m.random.IntN(2)]
		}
		act := map[string]string{"pass": ":", "fail": "fail 'it never arrived'", "skip": skipWith("not today")}[what]
		switch {
		case trouble == "refusal" && i == 0:
			act = map[string]string{"fail": "fail 'connection refused'", "skip": skipWith("connection refused")}[what]
		case trouble != "" && i == 0:
			act = modelTroubles[trouble] + "; " + act
		}
		if passStands := trouble == "refusal" || trouble == "outage"; trouble != "" && (what != "pass" || !passStands) {
			what = trouble
		}
		m.seen[m.key(b.id)] = append(m.seen[m.key(b.id)], what)
		m.note(b.id, " ", what)
		c.act(b.test, act)
	}
	selection = []string{"--class", []string{"requeue", m.class}[unit]}
	return unit, selection, c.run(append([]string{"exec", "--retries", "0"}, selection...)...)
}

func (m *model) exec() {
	if unit, _, r := m.attempt(m.checkout); r.code != -1 { // -1: killed
		m.checkExit(unit, r)
	}
}

func (m *model) merge() {
	m.note("elsewhere:")
	other := newCheckout(m.t, map[string]string{"suite.sh": scriptedSuite, ".gitignore": "acts/\n", "acts/ran": ""})
	m.writeSources(other)
	defer other.run("down") // a killed confrun leaves its broker
	unit, selection, _ := m.attempt(other)
	m.checkExit(unit, m.run(append([]string{"merge", filepath.Join(other.dir, ".confrun")}, selection...)...))
}

func (m *model) checkExit(unit int, r result) {
	want, cells := 0, m.cells()
	for _, b := range modelUnits[unit] {
		says := func(cell string) bool {
			return cells[b.id] == cell && (m.evidence == nil || m.evidence[b.id].Cell == cell)
		}
		switch finding := m.finding(b.id); {
		case says(modelExempt) && m.isUntested(b.id):
		case finding == "failed" && !says(modelDeferred):
			want = 1
		case finding == "unproven" && want == 0:
			want = 3
		}
	}
	if r.want(want); want == 0 {
		m.greens++
	}
}

func (m *model) record() {
	m.note("record")
	m.checkClaims(func() result { return m.run("record", "--promote", "--withdraw") })
}

func (m *model) deferOne() {
	behaviour := []string{"FR-22", "FR-16", "FR-2"}[m.random.IntN(3)]
	m.note("defer ", behaviour)
	m.checkClaims(func() result { return m.tryDefer(m.transport+"/default", behaviour) })
}

func (m *model) exemptOne() {
	behaviour := []string{"FR-22", "FR-16", "FR-16", "FR-2"}[m.random.IntN(4)]
	m.note("exempt ", behaviour)
	m.checkClaims(func() result { return m.tryExempt(m.transport+"/default", behaviour) })
}

// isUntested reports whether the behaviour last skipped or was absent, as an N/A cell expects, and has not failed on these sources.
func (m *model) isUntested(behaviour string) bool {
	seen := m.seen[m.key(behaviour)]
	return m.skipsWithout(behaviour, "fail") || len(seen) > 0 && seen[len(seen)-1] == "empty run" && !slices.Contains(seen, "fail")
}

// skipsWithout reports whether the behaviour last skipped, and never did any of those things on these sources.
func (m *model) skipsWithout(behaviour string, things ...string) bool {
	seen := m.seen[m.key(behaviour)]
	return len(seen) > 0 && seen[len(seen)-1] == "skip" && !slices.ContainsFunc(seen, func(what string) bool { return slices.Contains(things, what) })
}

// checkClaims demands that each cell or piece of evidence that a command writes was earned.
func (m *model) checkClaims(command func() result) {
	before := m.cells()
	r := command()
	claims := m.claims()
	for behaviour, cell := range m.cells() {
		if cell == before[behaviour] && claims[behaviour] == m.evidence[behaviour] {
			continue
		}
		switch finding := m.finding(behaviour); {
		case claims[behaviour].Cell != cell:
			m.t.Fatalf("%s reads %s, and its evidence %v, after %v", behaviour, cell, claims[behaviour], r)
		case cell == "Pass" && finding == "passed":
			m.earned++
		case cell == modelExempt && m.skipsWithout(behaviour, "pass", "fail") && slices.Contains([]string{m.finding("FR-22"), m.finding("FR-16"), m.finding("FR-2")}, "passed"):
			m.exempted.Add(1)
		case cell != "Pass" && cell != modelExempt && finding == "failed":
			m.deferred++
		default:
			m.t.Fatalf("%s is %s, yet it reads %s after %v", behaviour, finding, cell, r)
		}
	}
	m.evidence = claims
}

func (m *model) typeCell() {
	cells := m.cells()
	cells[[]string{"FR-22", "FR-16", "FR-2"}[m.random.IntN(3)]] = []string{"Pass", modelDeferred, modelExempt, "Unknown"}[m.random.IntN(4)]
	m.note("typed ", cells)
	m.write(map[string]string{"conformance-status.md": fmt.Sprintf("| Configuration | FR-22 | FR-16 | FR-2 |\n|---|---|---|---|\n| %s / default | %s | %s | %s |\n",
		m.transport, cells["FR-22"], cells["FR-16"], cells["FR-2"])})
}

func (m *model) audit() {
	want := 0
	for behaviour, cell := range m.cells() {
		if claim, has := m.evidence[behaviour]; has && claim.Cell != cell || !has && cell != "Unknown" {
			want = 1
		}
	}
	m.run("audit").want(want)
}

func (m *model) cells() map[string]string {
	lines := strings.Split(strings.TrimSpace(m.read("conformance-status.md")), "\n")
	row := strings.Split(lines[len(lines)-1], "|")
	return map[string]string{"FR-22": strings.TrimSpace(row[2]), "FR-16": strings.TrimSpace(row[3]), "FR-2": strings.TrimSpace(row[4])}
}

// claims reads the evidence file, and gives nil if there is none.
func (m *model) claims() map[string]modelClaim {
	var file struct{ Claims []modelClaim }
	if json.Unmarshal([]byte(m.read(ledgerEvidence)), &file) != nil {
		return nil
	}
	claims := map[string]modelClaim{}
	for _, claim := range file.Claims {
		claims[claim.Behaviour] = claim
	}
	return claims
}
