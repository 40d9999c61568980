// Package markdown writes the ledger as a table for a library's users. It shows only claims that their evidence backs.
package markdown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// matrix has a column for each configuration, and gathers its notes as its cells are written.
type matrix struct {
	book    *ledger.Book
	issues  string // what comes before an issue's number in a link, or ""
	columns []*column
	notes   []string
}

type column struct {
	unit       plan.Unit // any of the configuration's
	behaviours []*plan.Behaviour
	versions   []string
}

// Render gives the table for some units, with its notes and the versions that were tested.
func Render(book *ledger.Book, p *plan.Plan, units []plan.Unit, issues string) string {
	m := &matrix{book: book, issues: issues}
	for _, unit := range plan.WithCells(units) {
		if len(m.columns) == 0 || m.columns[len(m.columns)-1].unit.Configuration != unit.Configuration {
			m.columns = append(m.columns, &column{unit: unit})
		}
		last := m.columns[len(m.columns)-1]
		last.behaviours = append(last.behaviours, unit.Behaviours...)
	}
	var out strings.Builder
	line := func(first string, cell func(*column) string) {
		out.WriteString("| " + first + " |")
		for _, c := range m.columns {
			out.WriteString(strings.TrimRight(" "+cell(c), " ") + " |")
		}
		out.WriteString("\n")
	}
	line("Behaviour", (*column).heading)
	line("---", func(*column) string { return "---" })
	for _, class := range p.Classes {
		selected := slices.DeleteFunc(slices.Clone(class.Behaviours), func(b *plan.Behaviour) bool {
			return !slices.ContainsFunc(m.columns, func(c *column) bool { return slices.Contains(c.behaviours, b) })
		})
		if len(selected) > 0 {
			line("**"+text(class.Name)+"**", func(*column) string { return "" })
		}
		for _, behaviour := range selected {
			line(text(cmp.Or(behaviour.Title, behaviour.ID)), func(c *column) string { return m.cell(c, behaviour) })
		}
	}
	for i, note := range m.notes {
		if i == 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "%d. %s\n", i+1, note)
	}
	m.writeVersions(&out)
	return out.String()
}

// heading leaves out the name of a transport's only configuration, which means nothing to a user.
func (c *column) heading() string {
	return text(strings.TrimSuffix(c.unit.Configuration.Row, " / default"))
}

func (m *matrix) cell(c *column, behaviour *plan.Behaviour) string {
	if !slices.Contains(c.behaviours, behaviour) {
		return ""
	}
	claim := m.book.Cell(c.unit, behaviour.ID)
	evidence, err := m.book.Evidence(c.unit.Configuration.Row, behaviour.ID)
	if err != nil || evidence == nil || !claim.Claims() {
		return "unknown"
	}
	c.addVersions(evidence)
	word, note := m.describe(claim, evidence)
	if evidence.Inherited {
		note = strings.TrimSpace(note + " The maintainers' own claim, with no recorded run behind it.")
	}
	if note == "" {
		return word
	}
	if !slices.Contains(m.notes, note) {
		m.notes = append(m.notes, note)
	}
	return fmt.Sprintf("%s (%d)", word, slices.Index(m.notes, note)+1)
}

func (m *matrix) describe(claim ledger.Cell, evidence *ledger.Evidence) (word, note string) {
	switch {
	case claim.Passes():
		return "yes", ""
	case claim.Claim == ledger.Deferred && evidence.Ground == verdict.GroundBlocked:
		return "not tested", m.withIssue(evidence.Blocker, claim.Issue)
	case claim.Claim == ledger.Deferred && evidence.Ground == verdict.GroundFlaky:
		return "unreliable", m.withIssue(evidence.Cause, claim.Issue)
	case claim.Claim == ledger.Deferred:
		return "known issue", m.withIssue(evidence.Cause, claim.Issue)
	case evidence.Inherited:
		return "not applicable", text(claim.Note)
	case evidence.SkippedItself:
		return "not supported", text(evidence.Reason)
	}
	return "not tested", text(evidence.Reason)
}

func (m *matrix) withIssue(reason, number string) string {
	issue := text("issue #" + number)
	if m.issues != "" && strings.Trim(number, "0123456789") == "" {
		issue = fmt.Sprintf("[#%s](%s%[1]s)", number, m.issues)
	}
	if reason == "" {
		return "See " + issue + "."
	}
	return text(reason) + " (" + issue + ")"
}

func (c *column) addVersions(evidence *ledger.Evidence) {
	var versions []string
	for _, image := range slices.Sorted(maps.Values(evidence.Images)) {
		name, _, _ := strings.Cut(image, "@")
		versions = append(versions, name)
	}
	if evidence.Emulator {
		versions = append(versions, "an emulator of the broker")
	}
	for _, version := range append(versions, evidence.Toolchain) {
		if version != "" && !slices.Contains(c.versions, version) {
			c.versions = append(c.versions, version)
		}
	}
}

func (m *matrix) writeVersions(out *strings.Builder) {
	var order []string
	headings := map[string][]string{} // by the versions that they share
	for _, c := range m.columns {
		versions := text(strings.Join(c.versions, ", "))
		if versions != "" && headings[versions] == nil {
			order = append(order, versions)
		}
		headings[versions] = append(headings[versions], c.heading())
	}
	if order != nil {
		out.WriteString("\nTested with:\n\n")
	}
	for _, versions := range order {
		fmt.Fprintf(out, "- %s: %s\n", strings.Join(headings[versions], ", "), versions)
	}
}

// text makes users' words one line that Markdown shows as it is, in a cell or at the start of a list's item.
func text(words string) string {
	const longest = 2000
	escaped := table.Escape(logs.Clean(words, longest))
	if at := strings.IndexFunc(escaped, func(r rune) bool { return r < '0' || r > '9' }); at >= 0 && strings.ContainsRune("#>+-.)", rune(escaped[at])) &&
		(at == 0 || strings.HasPrefix(escaped[at+1:], " ")) {
		escaped = escaped[:at] + `\` + escaped[at:]
	}
	return escaped
}
