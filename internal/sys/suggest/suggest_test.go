package suggest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	candidates := []string{"RequeueWithDelay", "Requeue", "Requeued", "Requeue", "Nack", "go", "dir"}
	for word, want := range map[string][]string{
		"requeue": {"Requeue", "Requeued"},
		"Nakc":    {"Nack"},
		"Delay":   {"RequeueWithDelay"},
		"og":      {"go"},
		"x":       nil,
		"pulsar":  nil,
		"":        nil,
	} {
		if got := Nearest(word, candidates, 2); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestLongNamesAreToldApartByTheirEnds(t *testing.T) {
	prefix := strings.Repeat("Namespace.", 10_000)
	if got := Nearest(prefix+"Requeu", []string{prefix + "Nack", prefix + "Requeue"}, 1); len(got) != 1 || !strings.HasSuffix(got[0], "Requeue") {
		t.Errorf("got %d names, or the wrong one", len(got))
	}
}

func TestChoices(t *testing.T) {
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprint("unit", i))
	}
	for got, want := range map[string]string{
		Choices("kafak", []string{"nats", "kafka"}): `did you mean "kafka"? The choices are nats, kafka`,
		Choices("sqs", []string{"nats", "kafka"}):   "the choices are nats, kafka",
		Choices("sqs", nil):                         "there are none",
		Choices("sqs", many):                        "unit39 and 60 more",
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
