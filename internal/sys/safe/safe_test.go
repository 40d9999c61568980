package safe

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestOneLineLeavesNothingToActOn(t *testing.T) {
	if got := Line("::error::a\x1b[2J\r\n::stop ##[b]", 100); got != ": :error::a ::stop ## [b]" {
		t.Errorf("got %q", got)
	}
}

func TestJSONHoldsNoCommandAndTheSameText(t *testing.T) {
	const text = "##[error]<a>"
	var out strings.Builder
	var got string
	if err := JSON(&out, text, ""); err != nil || strings.Contains(out.String(), "##[") || json.Unmarshal([]byte(out.String()), &got) != nil || got != text {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestAShellReadsAWordAsItWas(t *testing.T) {
	for _, word := range []string{"", "kafka/Classic", "a b", "it's", "$HOME", "*", "a\nb", `\"`, "~", "#"} {
		if got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+ShellWord(word)).Output(); err != nil || string(got) != "<"+word+">" {
			t.Errorf("%q: got %q, %v", word, got, err)
		}
	}
}
