package proc

import (
	"os"
	"slices"
	"strconv"
)

// runnableThreads is asked often, so it looks only at ids from the first leader's up, and in their order. Once ids have
// wrapped round it counts too few, which only holds less work back.
func runnableThreads(leaders []int) (count int) {
	ours, first := map[int]bool{}, slices.Min(leaders)
	for _, pid := range idsIn("/proc") {
		if pid < first {
			continue
		}
		p, found := inspect(pid)
		if ours[pid] = found && (ours[p.parent] || ours[p.group] || slices.Contains(leaders, pid)); !ours[pid] {
			continue
		}
		for _, thread := range idsIn("/proc/" + strconv.Itoa(pid) + "/task") {
			if fields := stat(thread); fields != nil && fields[statState] == "R" {
				count++
			}
		}
	}
	return count
}

// idsIn lists the numbered entries of a folder, in order.
func idsIn(folder string) (ids []int) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
