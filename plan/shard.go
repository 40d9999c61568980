package plan

import (
	"cmp"
	"slices"
	"time"
)

// shardSlack is how far past the ideal a shard may run, in hundredths, so that a stack stays whole.
const shardSlack = 5

// Shard splits the units into exactly n shards of about equal duration, each in the order given. The
// split depends on nothing but its arguments. No shard is empty unless there are fewer units than
// shards, and a stack's units stay together where that costs little. Durations are by unit id; a unit
// without one counts as the median of the others.
func Shard(units []Unit, durations map[string]time.Duration, n int) [][]Unit {
	if n < 1 {
		return nil
	}
	pieces := piecesByStack(units, durations)
	var total, longest time.Duration
	for _, p := range pieces {
		total += p.duration
		longest = max(longest, p.members[0].duration)
	}
	ideal := max(longest, total/time.Duration(n))
	limit := ideal + ideal/100*shardSlack

	bins := pack(pieces, min(n, len(units)), limit)
	fillEmpty(bins)
	for level(bins, limit) {
	}

	shards := make([][]Unit, n)
	for i, bin := range bins {
		slices.SortFunc(bin.members, func(a, b member) int { return cmp.Compare(a.index, b.index) })
		for _, m := range bin.members {
			shards[i] = append(shards[i], units[m.index])
		}
	}
	return shards
}

type member struct {
	index    int
	duration time.Duration
}

// load is some units and their total duration.
type load struct {
	members  []member
	duration time.Duration
}

func (l *load) add(m member) {
	l.members = append(l.members, m)
	l.duration += m.duration
}

func (l *load) take(at int) member {
	m := l.members[at]
	l.members = slices.Delete(l.members, at, at+1)
	l.duration -= m.duration
	return m
}

func shorter(a, b *load) int { return cmp.Compare(a.duration, b.duration) }

// piecesByStack groups the units, longest first within each group. Units without a stack are grouped
// by transport, since they share a build.
func piecesByStack(units []Unit, durations map[string]time.Duration) []*load {
	var known []time.Duration
	for _, u := range units {
		if durations[u.ID] > 0 {
			known = append(known, durations[u.ID])
		}
	}
	median := time.Minute
	if slices.Sort(known); len(known) > 0 {
		median = known[len(known)/2]
	}
	var pieces []*load
	byKey := map[string]*load{}
	for i, u := range units {
		var key string
		if u.Stack != nil {
			key = u.Stack.Name
		} else if u.Transport != nil {
			key = "/" + u.Transport.Name
		}
		if byKey[key] == nil {
			byKey[key] = &load{}
			pieces = append(pieces, byKey[key])
		}
		duration := durations[u.ID]
		if duration <= 0 {
			duration = median
		}
		byKey[key].add(member{i, min(duration, 24*time.Hour)})
	}
	for _, p := range pieces {
		slices.SortStableFunc(p.members, func(a, b member) int { return cmp.Compare(b.duration, a.duration) })
	}
	return pieces
}

// pack puts the longest piece into the shortest bin, again and again. What does not fit under the
// limit becomes a piece again.
func pack(pieces []*load, n int, limit time.Duration) []*load {
	bins := make([]*load, n)
	for i := range bins {
		bins[i] = &load{}
	}
	slices.SortStableFunc(pieces, func(a, b *load) int { return shorter(b, a) })
	for len(pieces) > 0 {
		piece, bin, rest := pieces[0], slices.MinFunc(bins, shorter), &load{}
		pieces = pieces[1:]
		for i, m := range piece.members {
			if i == 0 || bin.duration+m.duration <= limit {
				bin.add(m)
			} else {
				rest.add(m)
			}
		}
		if len(rest.members) > 0 {
			at, _ := slices.BinarySearchFunc(pieces, rest, func(a, b *load) int { return shorter(b, a) })
			pieces = slices.Insert(pieces, at, rest)
		}
	}
	return bins
}

// fillEmpty gives each empty bin half of the longest one that can be split.
func fillEmpty(bins []*load) {
	for _, empty := range bins {
		if len(empty.members) > 0 {
			continue
		}
		var donor *load
		for _, bin := range bins {
			if len(bin.members) > 1 && (donor == nil || bin.duration > donor.duration) {
				donor = bin
			}
		}
		for len(empty.members) == 0 || empty.duration+donor.members[len(donor.members)-1].duration < donor.duration {
			empty.add(donor.take(len(donor.members) - 1))
		}
	}
}

// level shortens the longest bin, if it is over the limit, by the best single move or swap of units.
// It reports whether it did.
func level(bins []*load, limit time.Duration) bool {
	if len(bins) == 0 {
		return false
	}
	from := slices.MaxFunc(bins, shorter)
	if from.duration <= limit {
		return false
	}
	var to *load
	best, give, back := from.duration, 0, 0
	for _, bin := range bins {
		for i, out := range from.members {
			for j := -1; j < len(bin.members); j++ {
				moved := out.duration
				if j >= 0 {
					moved -= bin.members[j].duration
				}
				if worst := max(from.duration-moved, bin.duration+moved); worst < best {
					best, to, give, back = worst, bin, i, j
				}
			}
		}
	}
	if to == nil {
		return false
	}
	to.add(from.take(give))
	if back >= 0 {
		from.add(to.take(back))
	}
	return true
}
