package plan

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		Pattern
		takes, leaves []string
	}{
		{Pattern{"T/Requeue", "/"}, []string{"T/Requeue", "T/Requeue/a/b"},
			[]string{"T", "T/RequeueLater", "T/NoRequeue", "XT/Requeue", "T/requeue", "T/Requeue#01", "T/Requeue.v2", "T/Requeue(1)", "T/x/Requeue", ""}},
		{Pattern{"T/*/a*b", "/"}, []string{"T/v1.2/ab", "T/x/abab/c", "T/(/a(b"}, []string{"T/x/y/ab", "T/ab", "T/x/a/b", "T/x/abc"}},
		{Pattern{"T/with a delay", "/"}, []string{"T/with_a_delay"}, []string{"T/with-a-delay"}},
		{Pattern{"T/a+b", "/"}, []string{"T/a+b"}, []string{"T/aab"}},
		{Pattern{"Ns.Stream", "."}, []string{"Ns.Stream", "Ns.Stream.m", "Ns.Stream$Inner.m", "Ns.Stream+Inner.m", `Ns.Stream("x").m`},
			[]string{"Ns.StreamOrdering.m", "Ns.NativeStream.m", "X.Ns.Stream.m", "Ns.Stream+Ordering", "Ns"}},
		{Pattern{"C.m", "."}, []string{"C.m(x: 1.5)", "C.m[1]", "C.m{String}[1]", "C.m()", "C.m/sub", `C.m(s: "(")`},
			[]string{"C.m2", "C.m_async", "C.m (delayed)", "C/m"}},
		{Pattern{"*.m", "."}, []string{"C.m", "src/kafka/C.m", `C("a.b").m(1)`}, []string{"Ns.C.m", "m", "C.x(a.m.b)"}},
		{Pattern{"*.*.m", "."}, []string{"Ns.C.m"}, []string{"C.x(a.m.b)", "C.m"}},
		{Pattern{"C.*Delay*", "."}, []string{"C.WithDelay", "C.WithDelayAsync(1.5)"}, []string{"C.Requeue(kind: Delay)", "C.Requeue/Delay", "C.x.Delay"}},
		{Pattern{"C.m[*-sync]", "."}, []string{"C.m[1.5/2-sync]", "C.m[(a)-sync]"}, []string{"C.m[1-async]", "C.m", "C.m[1][2-sync]"}},
		{Pattern{"T/*/with delay", "."}, []string{"T/v1.2/with_delay", "T/a/with delay/x"}, []string{"T/a/b/with_delay", "T/a/with_delays"}},
		{Pattern{"example.com/kafka.T/Requeue", "."}, []string{"example.com/kafka.T/Requeue/a"}, []string{"example.com/kafka.T/RequeueLater", "example.com/kafka.T"}},
		{Pattern{"C.a b", "."}, []string{"C.a b"}, []string{"C.a_b"}},
		{Pattern{"*.classic::requeue", "."}, []string{"crate::bin.classic::requeue", "crate.classic::requeue::case_1"}, []string{"crate.classic::requeue_later", "crate.a::classic::requeue"}},
		{Pattern{"*.*::requeue", "."}, []string{"crate.a::b::requeue"}, []string{"crate.a::requeue::nack"}},
	} {
		for _, name := range c.takes {
			if !c.Match(name) {
				t.Errorf("%v leaves %q", c.Pattern, name)
			}
		}
		for _, name := range c.leaves {
			if c.Match(name) {
				t.Errorf("%v takes %q", c.Pattern, name)
			}
		}
	}
}

func TestSegments(t *testing.T) {
	same(t, []string{"T", "a(b", "c).d"}, Pattern{"T/a(b/c).d", "/"}.Segments())
	same(t, []string{"Ns", "C", "m(x: 1.5)"}, Pattern{"Ns.C.m(x: 1.5)", "."}.Segments())
}

func TestMatchDoesNotAllocate(t *testing.T) {
	p := Pattern{"Acme.*.Classic.*Requeue*", "."}
	if n := testing.AllocsPerRun(10, func() { p.Match("Acme.Kafka.Classic.WhenRequeued.m(x: 1.5)") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// spellings lists every text of up to that many of the letters.
func spellings(letters string, most int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < most; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all[1:]
}

// Every short pattern is held against the rule written as a regular expression, and every pair against
// a search for a name that both take.
func TestMatchAndOverlapAgreeWithBruteForce(t *testing.T) {
	for _, separator := range []string{"/", "."} {
		names := spellings("ab"+separator, 7)
		var patterns []Pattern
		takes := map[Pattern][]bool{}
		for _, text := range spellings("ab*"+separator, 4) {
			p := Pattern{text, separator}
			patterns = append(patterns, p)
			rule := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, "[^"+separator+"]*") + "([" + separator + "].*)?$")
			for _, name := range names {
				takes[p] = append(takes[p], p.Match(name))
				if len(name) < 6 && p.Match(name) != rule.MatchString(name) {
					t.Fatalf("%v on %q: %v", p, name, p.Match(name))
				}
			}
		}
		random := rand.New(rand.NewPCG(1, 2))
		for range 20_000 {
			a, b := patterns[random.IntN(len(patterns))], patterns[random.IntN(len(patterns))]
			shared, ofA, ofB := false, takes[a], takes[b]
			for i := range names {
				shared = shared || ofA[i] && ofB[i]
			}
			if _, _, found := firstOverlap([]Pattern{a, b}, func(int, int) bool { return false }); found != shared {
				t.Fatalf("%v and %v: overlap is %v, and a shared name %v", a, b, found, shared)
			}
		}
	}
}

func TestOverlapBeneathAndWithinRows(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"C.m", "C.m[1]", true},
		{"C.m", "C.m/sub", true},
		{"c.m", "c.m::case", true},
		{"C*.m", "C(1.5).m", true},
		{"T/a b", "T/a_b", true},
		{"C.m[a]", "C.m[b]", false},
		{"C.m[*-sync]", "C.m[*-async]", false},
		{"*.*::requeue", "*.*::nack", false},
		{"*.Test*Requeue", "*.Test*Nack", false},
		{"T/*/Requeue", "T/*/Nack", false},
	} {
		patterns := []Pattern{{c.a, "."}, {"unrelated.x.y", "."}, {c.b, "."}}
		if _, _, got := firstOverlap(patterns, func(int, int) bool { return false }); got != c.want {
			t.Errorf("%s and %s: got %v", c.a, c.b, got)
		}
	}
}

func BenchmarkMatch(b *testing.B) {
	const name = "Acme.Kafka.Tests.Gateway.Classic.Reactor.WhenRequeuingWithDelay.When_requeuing_with_delay(x: 1.5)"
	b.Run("pattern", func(b *testing.B) {
		p := Pattern{"Acme.*.Tests.Gateway.Classic.Reactor.WhenRequeuing*", "."}
		for b.Loop() {
			p.Match(name)
		}
	})
	b.Run("regexp", func(b *testing.B) {
		r := regexp.MustCompile(`^Acme\.[^.]*\.Tests\.Gateway\.Classic\.Reactor\.WhenRequeuing[^.]*($|[./(\[{])`)
		for b.Loop() {
			r.MatchString(name)
		}
	})
}
