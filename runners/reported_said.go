package runners

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/results"
	"github.com/confrun/confrun/logs"
)

// reportedSeek looks for the patterns in a file of any size. Its matches name no test.
func reportedSeek(path string, sought []*regexp.Regexp) ([]Match, error) {
	if len(sought) == 0 {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	seeker := results.NewSeeker(sought)
	_, err = io.Copy(seeker, file)
	return reportedFound(seeker.Take()), err
}

func reportedFound(found []results.Match) []Match {
	var matches []Match
	for _, match := range found {
		matches = append(matches, Match(match))
	}
	return matches
}

// reportedMatches keeps, for each test that in the end failed or was retried, the first match of each pattern.
func reportedMatches(tests []Test, matches []Match) []Match {
	failing := map[string]bool{}
	for _, test := range tests {
		if test.Status == Failed || test.Retried {
			failing[test.Name] = true
		}
	}
	seen := map[Match]bool{}
	return slices.DeleteFunc(matches, func(match Match) bool {
		match.Said = ""
		again := seen[match]
		seen[match] = true
		return again || !failing[match.Test]
	})
}

// reportedOutput gives the log's last lines, without those that the tool prints whatever went wrong.
func reportedOutput(request Request, boilerplate *regexp.Regexp) string {
	const searched, kept, width = 400, 15, 300
	lines := slices.DeleteFunc(strings.Split(logs.Tail(request.Log.Name(), searched), "\n"), boilerplate.MatchString)
	lines = lines[max(len(lines)-kept, 0):]
	for i, line := range lines {
		lines[i] = logs.Clean(line, width)
	}
	return strings.Join(lines, "\n")
}
