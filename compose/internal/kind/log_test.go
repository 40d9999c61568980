package kind

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestScanGivesALineAgainWithEachOfItsPieces(t *testing.T) {
	log := Log{Read: func(_ context.Context, _ Window, out io.Writer) error {
		for _, piece := range []string{"rea", "dy\r\nstop\n", "never\n"} {
			if _, err := io.WriteString(out, piece); err != nil {
				return err
			}
		}
		return nil
	}}
	var seen []string
	stopped, _ := log.Scan(t.Context(), Window{}, func(line []byte, complete bool) bool {
		seen = append(seen, fmt.Sprint(string(line), " ", complete))
		return string(line) != "stop"
	})
	if got := strings.Join(seen, ", "); !stopped || got != "rea false, ready true, stop true" {
		t.Errorf("got %s (stopped: %t)", got, stopped)
	}
}

func TestQuoteKeepsABoundedEnd(t *testing.T) {
	if got := Quote("\x1b[31mone\x1b[0m  \n\n \ntwo"); got != "\n  one\n  two" {
		t.Errorf("got %q", got)
	}
	if got := Quote(strings.Repeat("short\n", 50)); strings.Count(got, "\n") != maxQuotedLines {
		t.Errorf("got %q", got)
	}
	if got := Quote(strings.Repeat(strings.Repeat("x", 1000)+"\n", 5) + "last"); len(got) > maxQuoted || !strings.HasSuffix(got, "…\n  last") {
		t.Errorf("got %q", got)
	}
}
