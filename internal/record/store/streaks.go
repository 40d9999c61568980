package store

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// streak is a row of attempts on one set of sources that are alike. Finished records never change, so that holds
// for as long as the same ones are there. The streaks are only a cache.
type streak struct {
	Length int
	IDs    uint32 // a checksum
}

func streakOf(entries []*entry) streak {
	var ids []byte
	for _, e := range entries {
		ids = append(ids, e.id...)
	}
	return streak{len(entries), crc32.ChecksumIEEE(ids)}
}

func (u *unitRecords) streaksFile() string {
	return filepath.Join(filepath.Dir(filepath.Dir(u.dir)), "cache", "streaks", filepath.Base(u.dir)+".v1.json")
}

// knownStreak gives the length of the streak with which entries start, or 0 if none is known.
func (u *unitRecords) knownStreak(entries []*entry) int {
	if u.streaks == nil {
		data, _ := os.ReadFile(u.streaksFile())
		if json.Unmarshal(data, &u.streaks) != nil || u.streaks == nil {
			u.streaks = map[string]streak{}
		}
	}
	if s := u.streaks[entries[0].id]; s.Length > 0 && s.Length <= len(entries) && s == streakOf(entries[:s.Length]) {
		return s.Length
	}
	return 0
}

func (u *unitRecords) grouped() map[string][]*entry {
	if u.bySources == nil {
		u.bySources = map[string][]*entry{}
		for rest := u.entries; len(rest) > 0; {
			sources, length := rest[0].sources, 1
			for length < len(rest) && rest[length].sources == sources {
				length++
			}
			u.bySources[sources], rest = append(u.bySources[sources], rest[:length]...), rest[length:]
		}
	}
	return u.bySources
}

// Telling lists a unit's records on the given sources, oldest first, but of each streak of alike ones only the last
// few. The first of those counts the others. So a long history is judged as it would be whole, and read only once.
func (s *Store) Telling(unit plan.Unit, sources string, few int) (records []*attempt.Record, err error) {
	err = s.withUnit(unit.ID, func(u *unitRecords) error {
		learned := map[string]streak{}
		for rest := u.grouped()[sources]; len(rest) > 0; {
			known := 0
			if len(rest) > few {
				known = u.knownStreak(rest)
			}
			// The last few stand for the others, so they are compared again: one may have been damaged since.
			length, err := u.extend(rest, max(1, known-few), unit)
			if err == nil && length < known {
				known = 0
				length, err = u.extend(rest, 1, unit)
			}
			if err != nil {
				return err
			}
			if length > max(few, known) {
				learned[rest[0].id] = streakOf(rest[:length])
			}
			unread := max(0, length-few)
			for _, e := range rest[unread:length] {
				if err := u.load(e, unit); err != nil {
					return err
				}
				if records = append(records, e.record); unread > 0 {
					first := *e.record
					earlier, _ := slices.BinarySearchFunc(rest[:unread], first.Run, func(e *entry, run string) int { return strings.Compare(e.id, run) })
					first.AlikeBefore, first.AlikeInRun = unread, unread-earlier // a run's id sorts before those of its attempts
					unread, records[len(records)-1] = 0, &first
				}
			}
			rest = rest[length:]
		}
		if len(learned) > 0 {
			maps.Copy(u.streaks, learned)
			data, _ := json.Marshal(u.streaks)
			_ = files.ReplaceLightly(u.streaksFile(), data)
		}
		return nil
	})
	return records, err
}

// extend gives the length of the streak with which entries start, of which so many are known to belong to it.
func (u *unitRecords) extend(entries []*entry, known int, unit plan.Unit) (length int, err error) {
	last := entries[known-1]
	if err := u.load(last, unit); err != nil {
		return 0, err
	}
	for length = known; length < len(entries); length++ {
		if err := u.load(entries[length], unit); err != nil || !attempt.Alike(last.record, entries[length].record) {
			return length, err
		}
	}
	return length, nil
}
