package survey

import (
	"fmt"
	"testing"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

func TestAReportedNameLeadsToItsFile(t *testing.T) {
	r := open(t, files{
		"go.mod": "module example.com/x", "a/a_test.go": goFile("", "TestA() {}"),
		"t/test_a.py":  "",
		"Cargo.toml":   "[package]\nname = \"bus\"",
		"tests/it.rs":  "",
		"build.gradle": "", "src/test/java/A.java": "package acme;\nclass Other {}", "src/main/java/Tck.java": "@DisplayName",
		"n/A.Tests.csproj": "", "n/B.cs": "namespace Acme;\nclass Bus {}",
		"package.json": `{"scripts": {"test": "vitest"}}`, "a.test.ts": `it("a")`,
	})
	for reported, want := range map[string]string{
		"example.com/x/a.TestA/b":   "[a/a_test.go] TestA/b",
		"t.test_a.test_b[1]":        "[t/test_a.py] t.test_a.test_b[1]",
		"bus::it.a::b":              "[tests/it.rs] bus::it.a::b",
		"acme.Other$Inner.send()":   "[src/test/java/A.java] acme.Other$Inner.send()",
		"acme.A.Requeues a message": "[src/test/java/A.java] acme.A.*",
		"Acme.Bus+Inner.Send":       "[n/B.cs] Acme.Bus+Inner.Send",
		"a.test.ts.bus > sends":     "[a.test.ts] bus.sends",
		"t.test_ab.test_b":          "[] t.test_ab.test_b",
	} {
		sources, name := NewLocator(r.Places()).Find(JoinTitles(reported))
		same(t, want, fmt.Sprint(lists.Mapped(sources, (*Source).File), " ", name))
	}
}

func TestATestThatWasSeenGetsAPlace(t *testing.T) {
	for seen, tree := range map[string]files{
		"x/venv.TestB":   {"go.mod": "module x", "a_test.go": "", "venv/b_test.go": ""},
		"venv.rst.guide": {"test_a.py": "", "venv.rst": ""},
	} {
		r := surveyed(t, tree)
		same(t, 1, len(r.Adopt([]string{seen, "elsewhere.TestC"}, r.Projects...)))
		same(t, []string{"elsewhere.TestC"}, r.Unplaced)
	}
}

func TestWithNoSourcesTheRunnerIsGuessedFromTheNames(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/x/a.TestA/b":    "go .",
		"bus::it.a::b":               "nextest .",
		"tests.test_a.test_b":        "pytest .",
		"Acme.Bus.Tests.Gateway.Run": "dotnet .",
		"com.acme.BusTest.send":      "maven .",
		"a.test.ts.bus.sends":        "vitest .",
		"sends a message":            "command .",
	} {
		r := open(t, nil)
		r.Assume([]string{name})
		same(t, want, r.Projects[0].Runner+" "+r.Projects[0].Dir)
	}
}

func TestAJavaScriptProjectIsSplitByFileOnlyWherePackagesCanSelectOne(t *testing.T) {
	for script, want := range map[string]int{"jest": 2, "mocha": 1, "jest test": 1} {
		p := surveyed(t, files{"package.json": `{"scripts": {"test": "` + script + `"}}`, "test/a.js": `it("a")`}).Projects[0]
		p.TakeFiles([]string{"test/a.js", "test/b.js"}, true)
		same(t, want, len(p.Places))
	}
}
