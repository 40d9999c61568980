package table

// Merge brings into t what theirs changed since base, which is nil where both sides began the table. same says whether
// two plain texts mean the same. It gives the cells that the two sides changed differently, which it leaves as they
// are in t, and those that one side changed while the other removed them, which are gone.
func (t *Table) Merge(base, theirs *Table, same func(a, b string) bool) (clashes []Address) {
	clashes = append(t.lostEdits(base, theirs, same), theirs.lostEdits(base, t, same)...)
	for _, name := range t.Header().Cells {
		if base.hasColumn(name) && !theirs.hasColumn(name) {
			t.RemoveColumn(name)
		}
	}
	for _, row := range t.Rows() {
		if base.HasRow(row.Name) && !theirs.HasRow(row.Name) {
			t.RemoveRow(row.Name)
		}
	}
	for i, name := range theirs.Header().Cells {
		if !base.hasColumn(name) && t.AddColumn(name) {
			t.header.cells[len(t.header.cells)-1] = theirs.header.cells[i+1]
		}
	}
	for _, row := range theirs.rows {
		name := row.text(0)
		if !base.HasRow(name) && t.AddRow(name) {
			t.last().cells[0], t.last().before = row.cells[0], row.before
		}
		if own := t.rowAt[Key(name)]; own != nil && base.HasRow(name) {
			old := base.rowAt[Key(name)]
			own.before, own.cells[0] = newer(old.before, own.before, row.before), newer(old.cells[0], own.cells[0], row.cells[0])
		}
		for _, column := range t.Header().Cells {
			if at := At(name, column); t.HasRow(name) && theirs.hasColumn(column) && !t.mergeCell(at, base, theirs, same) {
				clashes = append(clashes, at)
			}
		}
	}
	return clashes
}

// Differences lists the cells of t that two other tables read differently. A cell that one lacks reads Unknown.
func (t *Table) Differences(one, other *Table, same func(a, b string) bool) (differing []Address) {
	for _, row := range t.Rows() {
		for _, column := range t.Header().Cells {
			if at := At(row.Name, column); !same(one.textOrBlank(at), other.textOrBlank(at)) {
				differing = append(differing, at)
			}
		}
	}
	return differing
}

// newer gives the side that changed a text, and ours if both did.
func newer(base, ours, theirs string) string {
	if ours == base {
		return theirs
	}
	return ours
}

// mergeCell copies the cell as it was typed, with its links and emphasis.
func (t *Table) mergeCell(at Address, base, theirs *Table, same func(a, b string) bool) (settled bool) {
	old, own, other := base.textOrBlank(at), t.textOrBlank(at), theirs.textOrBlank(at)
	if other != old && (own == old || same(own, old) && !same(other, old)) {
		from, to := theirs.rowAt[at.Row], t.rowAt[at.Row]
		from.extend(theirs.columnAt[at.Column] + 1)
		to.extend(t.columnAt[at.Column] + 1)
		to.cells[t.columnAt[at.Column]] = from.cells[theirs.columnAt[at.Column]]
		return true
	}
	return same(other, old) || same(other, own)
}

// lostEdits lists the cells that t changed and the other side removed.
func (t *Table) lostEdits(base, other *Table, same func(a, b string) bool) (lost []Address) {
	for _, row := range t.Rows() {
		for _, column := range t.Header().Cells {
			removed := base.HasRow(row.Name) && !other.HasRow(row.Name) || base.hasColumn(column) && !other.hasColumn(column)
			if at := At(row.Name, column); removed && !same(t.textOrBlank(at), base.textOrBlank(at)) {
				lost = append(lost, at)
			}
		}
	}
	return lost
}

func (t *Table) hasColumn(name string) bool { return t != nil && t.columnAt[Key(name)] != 0 }

func (t *Table) textOrBlank(at Address) string {
	if text, found := t.Cell(at); found {
		return text
	}
	return blank
}

// Holding gives t's document with the other's table in place of its own.
func (t *Table) Holding(other *Table) string {
	joined := *other
	joined.Above, joined.below = t.Above, t.below
	return joined.String()
}
