package js

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func TestThePluginMatchesNamesAsThePlanDoes(t *testing.T) {
	testenv.NeedTool(t, "node")
	random, pieces := rand.New(rand.NewPCG(1, 2)), strings.Split("a|b|é|😀|.|.|/| |_|(|)|[|]|{|}|$|+|::|*", "|")
	text := func(most int) (text string) {
		for range random.IntN(most + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	cases := make([][2]string, 50_000)
	for i := range cases {
		first, second, third := text(3), text(3), text(2)
		cases[i] = [2]string{first + "*" + second + "*" + third, first + text(3) + second + text(2) + third + text(3)}
		if i%3 == 0 {
			cases[i] = [2]string{first + second, strings.Replace(first+second, " ", "_", i%2) + text(4)}
		}
	}
	input, _ := json.Marshal(cases)
	node := exec.CommandContext(t.Context(), "node", "--print", `const {matches} = require("./plugin/pattern.cjs");
		JSON.parse(require("node:fs").readFileSync(0)).map((pair) => Number(matches(...pair))).join("")`)
	node.Stdin = bytes.NewReader(input)
	got, err := node.Output()
	if matched := bytes.Count(got, []byte("1")); err != nil || len(got) <= len(cases) || matched < len(cases)/10 {
		t.Fatalf("%d names matched: %v", matched, err)
	}
	for i, c := range cases {
		if want := (plan.Pattern{Text: c[0], Separator: "."}).Match(c[1]); want != (got[i] == '1') {
			t.Fatalf("the pattern %q and the name %q: want %v", c[0], c[1], want)
		}
	}
}
