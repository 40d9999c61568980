package runners_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// moveIn replaces a file as mv, cp -p and tar do, by one with the given time.
func moveIn(t *testing.T, path, content string, modified time.Time) {
	t.Helper()
	draft := filepath.Join(t.TempDir(), "draft")
	if err := errors.Join(os.WriteFile(draft, []byte(content), 0o644), os.Chtimes(draft, modified, modified), os.Rename(draft, path)); err != nil {
		t.Fatal(err)
	}
}

func timeOf(t *testing.T, path string) time.Time {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.ModTime()
}

// untakenUnder runs a rest unit with no test, which answers for all but the packages that are claimed in the root.
func untakenUnder(t *testing.T, s *contractSuite, claimed ...string) runners.Report {
	t.Helper()
	rest := &plan.Rest{Within: []plan.Pattern{{Text: "no.Test", Separator: "."}}, Claims: []plan.Claim{{Dir: ".", Packages: claimed}, {Dir: "gone"}}}
	unit := plan.Unit{Transport: s.Transport, Rest: rest, Budget: 8 * time.Minute}
	report, err := s.built.Run(t.Context(), runners.Request{Unit: unit, Log: openLog(t), Results: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func wantUntaken(t *testing.T, report runners.Report, want ...string) {
	t.Helper()
	if !slices.Equal(report.Untaken, want) || report.Crashed != "" {
		t.Errorf("got %q and %q, want %q", report.Untaken, report.Crashed, want)
	}
}

const (
	jvmLibrary = `package library; public class Library { public static final String WORD = "given"; }`
	jvmTest    = "package more; class MoreTest { @org.junit.jupiter.api.Test void runs() {} }"
)

// jvmModules has a library, its tests, and modules that the transport leaves alone.
func jvmModules() map[string]string {
	return map[string]string{
		"library/src/main/java/library/Library.java": jvmLibrary,
		"library/src/main/resources/kept.lua":        "",
		"library/src/main/resources/requeue.lua":     "",
		"suite/src/test/java/suite/BuiltTest.java": `package suite;
			import static org.junit.jupiter.api.Assertions.*;
			import org.junit.jupiter.api.Test;
			class BuiltTest {
				@Test void code() { assertEquals("given", library.Library.WORD); }
				@Test void resource() { assertNotNull(getClass().getResource("/requeue.lua")); }
			}`,
		"added/src/test/java/more/MoreTest.java":       jvmTest,
		"claimed/src/test/java/more/MoreTest.java":     jvmTest,
		"off/src/test/java/more/MoreTest.java":         jvmTest,
		"helpers/src/test/java/more/TestWords.java":    "package more; class TestWords {}",
		"helpers/src/test/java/more/AbstractTest.java": "package more;\nabstract class AbstractTest { @org.junit.jupiter.api.Test void runs() {} }",
	}
}

// jvmBuildsWhatIsThere changes the library in ways that files' times do not show. own is the user's own build.
func jvmBuildsWhatIsThere(t *testing.T, s *contractSuite, class string, own ...string) {
	class = filepath.Join(s.Root, class)
	built := timeOf(t, class)
	if s.mustBuild(t); !timeOf(t, class).Equal(built) {
		t.Error("it was compiled again, though nothing had changed")
	}
	runIn(t, s.Root, own...)

	source := filepath.Join(s.Root, "library/src/main/java/library/Library.java")
	moveIn(t, source, strings.Replace(jvmLibrary, "given", "other", 1), timeOf(t, source))
	if err := os.Remove(filepath.Join(s.Root, "library/src/main/resources/requeue.lua")); err != nil {
		t.Fatal(err)
	}
	s.mustBuild(t).run(t, named("suite.BuiltTest")).want(t, "exit non-zero", "suite.BuiltTest.", "code failed", "resource failed")
}

func mavenModules(t *testing.T, transport plan.Transport) *contractSuite {
	files := jvmModules()
	parent, err := os.ReadFile("internal/jvm/testdata/maven/pom.xml")
	module, unread := os.ReadFile("internal/jvm/testdata/maven/suite/pom.xml")
	if err := errors.Join(err, unread); err != nil {
		t.Fatal(err)
	}
	modules := ""
	for _, name := range []string{"added", "claimed", "helpers", "off"} {
		modules += "<module>" + name + "</module>"
		files[name+"/pom.xml"] = strings.Replace(string(module), ">suite<", ">"+name+"<", 1)
	}
	files["off/pom.xml"] = strings.Replace(files["off/pom.xml"], "</project>", "<properties><skipTests>true</skipTests></properties></project>", 1)
	files["pom.xml"] = strings.NewReplacer("</modules>", modules+"</modules>", "<include>**/Cases*.java</include>", "").Replace(string(parent))
	files["suite/src/test/java/suite/Cases.java"] = "package suite; class Cases {}"
	return contractProject(t, transport, "jvm/testdata/maven", files)
}

func TestMavenBuilds(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"3", "4.0.0-rc-4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			needTools(t, "mvn")
			s, program := mavenModules(t, plan.Transport{Runner: "maven", Packages: []string{"suite"}}), "mvn"
			if version != "3" {
				home := t.TempDir()
				runIn(t, home, "mvn", "--batch-mode", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
					"-Dartifact=org.apache.maven:apache-maven:"+version+":tar.gz:bin", "-DoutputDirectory=.")
				runIn(t, home, "tar", "xzf", "apache-maven-"+version+"-bin.tar.gz")
				program = filepath.Join(home, "apache-maven-"+version, "bin", "mvn")
				testenv.WriteFiles(t, s.Root, map[string]string{"mvnw": "#!/bin/sh\nexec " + program + ` "$@"`, ".mvn/maven.config": ""})
			}
			s.mustBuild(t).run(t, named("suite.BuiltTest")).want(t, "exit 0", "suite.BuiltTest.", "code passed", "resource passed")
			wantUntaken(t, untakenUnder(t, s, "suite", ":claimed", "removed"), "added")
			jvmBuildsWhatIsThere(t, s, "library/target/classes/library/Library.class", program, "--batch-mode", "--projects", "library", "-DskipTests", "package")
		})
	}
}

func TestMavenKeepsNothingThatAnotherBuildLeft(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	s := mavenModules(t, plan.Transport{Runner: "maven", Packages: []string{"library"}})
	pom, _ := os.ReadFile(filepath.Join(s.Root, "library/pom.xml"))
	testenv.WriteFiles(t, s.Root, map[string]string{
		"library/pom.xml": strings.Replace(string(pom), "</project>", "<build><resources><resource><directory>src/main/resources</directory></resource>"+
			"<resource><directory>target/scripts</directory></resource></resources></build></project>", 1),
		"library/target/scripts/old.lua": "", "library/target/library.jar": "",
	})
	want := func(name string, exists bool) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(s.Root, "library/target", name)); (err == nil) != exists {
			t.Errorf("%s: %v", name, err)
		}
	}
	s.mustBuild(t)
	want("classes/old.lua", false)
	want("library.jar", true)

	// The user builds with a file that is gone again by confrun's next build.
	testenv.WriteFiles(t, s.Root, map[string]string{"library/src/main/resources/brief.lua": "", "library/target/classes/brief.lua": ""})
	if err := os.Remove(filepath.Join(s.Root, "library/src/main/resources/brief.lua")); err != nil {
		t.Fatal(err)
	}
	s.mustBuild(t)
	want("classes/brief.lua", false)
	want("classes/kept.lua", true)
}

func TestMavenGivesNoResultWithoutTheCheckoutsTestsAndCode(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	s := contractProject(t, plan.Transport{Runner: "maven"}, "", map[string]string{
		"pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>0</version><packaging>pom</packaging></project>",
	})
	if err := s.build(t); err == nil || !strings.Contains(err.Error(), "no test would run") {
		t.Errorf("got %v", err)
	}

	// To install a module would write to the user's own repository, so one that is there already stands for it.
	s = mavenModules(t, plan.Transport{Runner: "maven", Packages: []string{"suite"}})
	testenv.WriteFiles(t, s.Root, map[string]string{
		"sibling/pom.xml": "<project><parent><groupId>org.junit.jupiter</groupId><version>5.14.2</version></parent><artifactId>junit-jupiter-api</artifactId></project>",
	})
	if result := s.mustBuild(t).run(t, named("suite.BuiltTest")); !strings.Contains(result.OtherCode, "junit-jupiter-api, and did not build it from sibling") {
		t.Errorf("got %+v", result.Report)
	}
}

func TestGradleBuilds(t *testing.T) {
	t.Parallel()
	needTools(t, "gradle")
	files := jvmModules()
	files["settings.gradle"] = "include 'library', 'suite', 'added', 'claimed', 'helpers', 'off'"
	files["gradle.properties"] = "org.gradle.configureondemand=true\norg.gradle.caching=true"
	files["build.gradle"] = `subprojects {
		apply plugin: 'java'
		repositories { mavenCentral() }
		dependencies {
			testImplementation 'org.junit.jupiter:junit-jupiter:5.14.2'
			testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
		}
		test { useJUnitPlatform() }
	}`
	files["suite/build.gradle"] = "dependencies { testImplementation project(':library') }"
	files["off/build.gradle"] = "test.enabled = false"
	s := contractProject(t, plan.Transport{Runner: "gradle", Packages: []string{":suite:test"}}, "", files).mustBuild(t)
	wantUntaken(t, untakenUnder(t, s, ":suite:test", "claimed:test", ":removed:test"), ":added:test")
	jvmBuildsWhatIsThere(t, s, "library/build/classes/java/main/library/Library.class", "gradle", "--no-daemon", ":library:jar")

	s.Transport.Packages = []string{":off:test"}
	if result := s.mustBuild(t).run(t, named("more")); !strings.Contains(result.Crashed, "turns off :off:test") {
		t.Errorf("got %+v", result.Report)
	}
}

func TestMavenRestRunsATestNGSuiteFile(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	s := contractProject(t, plan.Transport{Runner: "maven"}, "", map[string]string{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>0</version>
			<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
			<dependencies><dependency><groupId>org.testng</groupId><artifactId>testng</artifactId><version>7.12.0</version></dependency></dependencies>
			<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version><configuration>
				<suiteXmlFiles><file>all.xml</file></suiteXmlFiles>
			</configuration></plugin></plugins></build></project>`,
		"all.xml": `<suite name="all"><test name="all"><classes><class name="suite.Requeue"/></classes></test></suite>`,
		"src/test/java/suite/Requeue.java": `package suite; import org.testng.annotations.*;
			public class Requeue { @BeforeMethod public void open() {} @Test public void fails() { throw new AssertionError(); } }`,
	})
	s.mustBuild(t).run(t, contractAttempt{taken: []string{"suite.Other"}}).want(t, "exit non-zero", "suite.Requeue.", "fails failed")
}
