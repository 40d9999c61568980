package plan

import (
	"cmp"
	"slices"
	"time"
)

// shardSlack is how far past the ideal a shard may run, in percent, so that a stack stays whole.
const shardSlack = 4

// Shard splits the units into exactly n shards of about equal duration, each in the order given. The
// split depends on nothing but its arguments. No shard is empty unless there are fewer units than
// shards, and a stack's units stay together where that costs little. Durations are by unit id; a unit
// without one counts as the median of the others.
func Shard(units []Unit, durations map[string]time.Duration, n int) [][]Unit {
	if n < 1 {
		return nil
	}
	groups := groupByStack(units, durations)
	var total, longest time.Duration
	for _, p := range groups {
		total += p.duration
		longest = max(longest, p.members[0].duration)
	}
	ideal := max(longest, total/time.Duration(n))
	limit := ideal + ideal/100*shardSlack

	bins := pack(groups, min(n, len(units)), limit)
	fillEmpty(bins)
	for rebalance(bins, limit) {
	}

	shards := make([][]Unit, n)
	for i, bin := range bins {
		slices.SortFunc(bin.members, func(a, b member) int { return cmp.Compare(a.index, b.index) })
		shards[i] = mapped(bin.members, func(m member) Unit { return units[m.index] })
	}
	return shards
}

// member is a unit, by its index, and its duration.
type member struct {
	index    int
	duration time.Duration
}

// group is some units and their total duration.
type group struct {
	members  []member
	duration time.Duration
}

func (g *group) add(m member) {
	g.members = append(g.members, m)
	g.duration += m.duration
}

func (g *group) take(at int) member {
	m := g.members[at]
	g.members = slices.Delete(g.members, at, at+1)
	g.duration -= m.duration
	return m
}

func shorter(a, b *group) int { return cmp.Compare(a.duration, b.duration) }
func longer(a, b *group) int  { return shorter(b, a) }

// groupByStack groups the units, longest first within each group. Units without a stack are grouped
// by transport, since they share a build.
func groupByStack(units []Unit, durations map[string]time.Duration) []*group {
	recorded := mapped(units, func(u Unit) time.Duration { return max(0, durations[u.ID]) })
	known := slices.DeleteFunc(slices.Clone(recorded), func(d time.Duration) bool { return d == 0 })
	median := time.Minute
	if slices.Sort(known); len(known) > 0 {
		median = known[len(known)/2]
	}
	var groups []*group
	byKey := map[string]*group{}
	for i, u := range units {
		var key string
		if u.Stack != nil {
			key = u.Stack.Name
		} else if u.Transport != nil {
			key = "/" + u.Transport.Name
		}
		if byKey[key] == nil {
			byKey[key] = &group{}
			groups = append(groups, byKey[key])
		}
		byKey[key].add(member{i, min(cmp.Or(recorded[i], median), 24*time.Hour)})
	}
	for _, p := range groups {
		slices.SortStableFunc(p.members, func(a, b member) int { return cmp.Compare(b.duration, a.duration) })
	}
	return groups
}

// pack puts the longest group into the shortest bin, again and again. What does not fit under the
// limit becomes a group again.
func pack(groups []*group, n int, limit time.Duration) []*group {
	bins := make([]*group, n)
	for i := range bins {
		bins[i] = &group{}
	}
	slices.SortStableFunc(groups, longer)
	for len(groups) > 0 {
		next, bin, rest := groups[0], slices.MinFunc(bins, shorter), &group{}
		groups = groups[1:]
		for i, m := range next.members {
			if i == 0 || bin.duration+m.duration <= limit {
				bin.add(m)
			} else {
				rest.add(m)
			}
		}
		if len(rest.members) > 0 {
			at, _ := slices.BinarySearchFunc(groups, rest, longer)
			groups = slices.Insert(groups, at, rest)
		}
	}
	return bins
}

// fillEmpty gives each empty bin half of the longest one that can be split.
func fillEmpty(bins []*group) {
	for _, empty := range bins {
		if len(empty.members) > 0 {
			continue
		}
		splittable := slices.DeleteFunc(slices.Clone(bins), func(bin *group) bool { return len(bin.members) < 2 })
		donor := slices.MaxFunc(splittable, shorter)
		for len(empty.members) == 0 || empty.duration+donor.members[len(donor.members)-1].duration < donor.duration {
			empty.add(donor.take(len(donor.members) - 1))
		}
	}
}

// rebalance shortens the longest bin, if it is over the limit, by the best single move or swap of units.
// It reports whether it did.
func rebalance(bins []*group, limit time.Duration) bool {
	if !slices.ContainsFunc(bins, func(bin *group) bool { return bin.duration > limit }) {
		return false
	}
	from := slices.MaxFunc(bins, shorter)
	var to *group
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
