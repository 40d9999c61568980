package sources

import "testing"

func TestProseIsKnownByItsNameAndPlace(t *testing.T) {
	for name, want := range map[string]bool{
		"README.md": true, "docs/guide/Intro.RST": true, "LICENSE": true, "CHANGELOG.txt": true, "docs/report.png": true,
		"requirements.txt": false, "assets/logo.png": false, "docs/conf.py": false, "suite/testdata/case.md": false, "src/main/resources/help.md": false,
	} {
		if isProse(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestCodeKeepsTheProseThatItSpeaksOf(t *testing.T) {
	for code, want := range map[string]bool{
		`include_str!("../docs/usage.md")`: true, `name + ".md"`: true, "`${name}.md`": true, `format!("%s.md")`: true, `glob("docs/*.md")`: true,
		`"README.md"`: false, "// see docs/usage.md for more": false, `hash.md5("x")`: false,
	} {
		if hintsIn("lib.rs", []byte(code)).mayRead("docs/usage.md") != want {
			t.Errorf("%s: want %v", code, want)
		}
	}
}

func TestCodeThatMayReachAnyOtherIsKnownInEachLanguage(t *testing.T) {
	for name, code := range map[string]string{"a.rs": `Command::new("cargo")`, "b.rs": `#[path = "../../b/src/x.rs"] mod x;`, "a.go": `os.ReadFile(name + ".go")`, "A.kt": "ProcessBuilder(a)", "A.cs": "Process.Start(a)", "a.ts": "from 'node:child_process'"} {
		if !hintsIn(name, []byte(code)).ReachesAnyCode || hintsIn("notes.txt", []byte(code)).ReachesAnyCode {
			t.Errorf("%s: %s", name, code)
		}
	}
}

func TestTheMarkHidesOnlyReports(t *testing.T) {
	const junit, json = "<?xml version=\"1.0\"?>\n<!-- written by confrun -->\n", `{"version": 1, "generator": "confrun"}`
	for _, c := range []struct {
		name, start string
		hidden      bool
	}{
		{"out.xml", junit, true}, {"out", junit, true}, {"out.JSON", json, true},
		{"settings.js", json, false}, {"out.html", junit, false},
		{"pom.xml", "<project><!-- written by confrun -->", false}, {"run", "#!/bin/sh\n# <!-- written by confrun -->", false},
	} {
		if isOwnReport(c.name, []byte(c.start)) != c.hidden {
			t.Errorf("%+v", c)
		}
	}
}
