// Package status sets the ledger's claims beside the findings of local attempts, as plain data.
package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/ledgerfile"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Sheet is the matrix for a selection, in the config's order.
type Sheet struct {
	Version   int               `json:"version"`
	Generator string            `json:"generator"`
	Ledger    string            `json:"ledger"`
	Columns   []string          `json:"columns"`
	Titles    map[string]string `json:"titles,omitempty"` // by column
	Rows      []Row             `json:"rows"`
	Deferrals []Deferral        `json:"deferrals"` // by ground, and the oldest first
	Units     []Unit            `json:"units"`
	Rest      []Unit            `json:"-"` // those of Units that have no cells

	classes []string // one for each column
}

// Unit is a unit's findings in the frame that every command's JSON has.
type Unit struct {
	ID         string            `json:"id"`
	Outcome    string            `json:"outcome"`
	Cause      verdict.Cause     `json:"cause,omitempty"`
	Behaviours map[string]string `json:"behaviours"`
}

// Row is one configuration, or a transport that is not yet declared.
type Row struct {
	Name          string  `json:"name"`
	Configuration string  `json:"configuration,omitempty"` // transport/configuration; "" if not yet declared
	Cells         []*Cell `json:"cells"`                   // one for each column; nil where not selected
	// Toolchains and Images are those that its newest attempts ran on, or else those in its evidence. An image reads image@digest.
	Toolchains []string `json:"toolchains,omitempty"`
	Images     []string `json:"images,omitempty"`
}

func (r *Row) addSetting(toolchain string, byService map[string]string) {
	if toolchain != "" && !slices.Contains(r.Toolchains, toolchain) {
		r.Toolchains = append(r.Toolchains, toolchain)
	}
	r.Images = slices.AppendSeq(r.Images, maps.Values(byService))
	slices.Sort(r.Images)
	r.Images = slices.Compact(r.Images)
}

// RanOn gives the row's images, with their digests cut short, and then its toolchains.
func (r Row) RanOn() string {
	const digits = len("sha256:") + 12
	names := make([]string, len(r.Images))
	for i, image := range r.Images {
		name, digest, _ := strings.Cut(image, "@")
		names[i] = strings.TrimSuffix(name+"@"+digest[:min(len(digest), digits)], "@")
	}
	return strings.Join(append(names, r.Toolchains...), ", ")
}

// Deferral is one Deferred cell.
type Deferral struct {
	Row       string `json:"row"`
	Behaviour string `json:"behaviour"`
	Ground    string `json:"ground"` // failed, flaky, blocked, inherited or "no evidence"
	Issue     string `json:"issue"`
	SignOff   string `json:"sign_off"`
	Since     string `json:"since,omitempty"`
	Days      int    `json:"days"`
	Blocker   string `json:"blocker,omitempty"`
}

// Matrix gives the sheet for some units. Rows that are not yet declared come with the whole plan only.
func Matrix(p *project.Project, units []plan.Unit) (*Sheet, error) {
	book, err := ledgerfile.Read(p.Plan)
	if err != nil {
		return nil, err
	}
	findings, err := p.AllFindings(units)
	if err != nil {
		return nil, err
	}
	sheet := &Sheet{Version: 1, Generator: "confrun", Ledger: p.Plan.Ledger, Columns: []string{}, Rows: []Row{}, Deferrals: []Deferral{}}
	sheet.addColumns(p.Plan, units)
	columnAt, rowAt := map[string]int{}, map[string]int{}
	for i, behaviour := range sheet.Columns {
		columnAt[behaviour] = i
	}
	for i, unit := range units {
		outcome, cause := verdict.Conclude(findings[i])
		sheet.Units = append(sheet.Units, Unit{unit.ID, outcome.String(), cause, map[string]string{}})
		if unit.Rest != nil {
			sheet.Rest = append(sheet.Rest, sheet.Units[i])
			continue
		}
		name := unit.Configuration.Row
		if _, known := rowAt[name]; !known {
			rowAt[name] = len(sheet.Rows)
			sheet.Rows = append(sheet.Rows, Row{Name: name, Configuration: ledger.ConfigurationID(unit), Cells: make([]*Cell, len(sheet.Columns))})
		}
		for _, f := range findings[i] {
			row, cell := &sheet.Rows[rowAt[name]], judgedCell(p, book, unit, f)
			if row.Cells[columnAt[f.Behaviour]] = cell; f.Newest != nil && f.Newest.ReachedTests {
				row.addSetting(f.Newest.Toolchain, f.Newest.Stack.Images)
			} else if cell.Evidence != nil {
				row.addSetting(cell.Evidence.Toolchain, cell.Evidence.Images)
			}
			sheet.Units[i].Behaviours[f.Behaviour] = f.Kind.String()
		}
	}
	if len(units) == len(p.Plan.Units) {
		for _, name := range book.UndeclaredRows() {
			row := Row{Name: name}
			for _, behaviour := range sheet.Columns {
				row.Cells = append(row.Cells, undeclaredCell(book, name, behaviour))
			}
			sheet.Rows = append(sheet.Rows, row)
		}
	}
	sheet.listDeferrals(time.Now())
	return sheet, nil
}

func (s *Sheet) addColumns(p *plan.Plan, units []plan.Unit) {
	selected := map[*plan.Behaviour]bool{}
	for _, unit := range units {
		for _, behaviour := range unit.Behaviours {
			selected[behaviour] = true
		}
	}
	s.Titles = map[string]string{}
	for _, class := range p.Classes {
		for _, behaviour := range class.Behaviours {
			if !selected[behaviour] {
				continue
			}
			s.classes = append(s.classes, class.Name)
			if s.Columns = append(s.Columns, behaviour.ID); behaviour.Title != "" {
				s.Titles[behaviour.ID] = behaviour.Title
			}
		}
	}
}

const (
	groundInherited  = "inherited"
	groundNoEvidence = "no evidence"
)

var groundOrder = []string{
	string(verdict.GroundFailed), string(verdict.GroundFlaky), string(verdict.GroundBlocked), groundInherited, groundNoEvidence,
}

func (s *Sheet) listDeferrals(now time.Time) {
	for _, row := range s.Rows {
		for _, cell := range row.Cells {
			if cell == nil || cell.Claimed.Claim != ledger.Deferred {
				continue
			}
			d := Deferral{Row: row.Name, Behaviour: cell.Behaviour, Ground: groundNoEvidence, Issue: cell.Claimed.Issue, SignOff: cell.Claimed.SignOff}
			if e := cell.Evidence; e != nil {
				d.Ground, d.Since, d.Blocker = cmp.Or(string(e.Ground), groundInherited), e.Since, e.Blocker
				if since, err := time.Parse(time.DateOnly, e.Since); err == nil {
					d.Days = max(0, int(now.Sub(since)/(24*time.Hour)))
				}
			}
			s.Deferrals = append(s.Deferrals, d)
		}
	}
	slices.SortStableFunc(s.Deferrals, func(a, b Deferral) int {
		return cmp.Or(slices.Index(groundOrder, a.Ground)-slices.Index(groundOrder, b.Ground), b.Days-a.Days)
	})
}
