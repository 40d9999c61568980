package workflow

import (
	"cmp"
	goversion "go/version"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// language says how to know a language's steps in a workflow, and how to write them where there are none.
type language struct {
	runners []string
	// manifests tell the language of a suite that the command runner runs.
	manifests []string

	tests  *regexp.Regexp // a command that runs its tests
	setsUp *regexp.Regexp // steps that install the language
	// installs matches steps that install the packages. It is nil if the runner's own build fetches them.
	installs *regexp.Regexp

	versionInput string         // of its set-up action
	versionKey   *regexp.Regexp // the usual keys for it in a matrix
	tooOld       *regexp.Regexp // the versions that confrun cannot run, or nil
	coverageFile string

	// toolchain installs a version, or with none the one that the repository asks for.
	toolchain func(repo *repository, s suite, version string) []step
	install   func(repo *repository, s suite, dir string) []step
}

var languages = []*language{golang, python, javascript, jvm, rust, dotnet}

func languageOf(runner string, repo *repository, dir string) *language {
	for _, l := range languages {
		if slices.Contains(l.runners, runner) || runner == "command" && slices.ContainsFunc(l.manifests, func(base string) bool { return repo.has(path.Join(dir, base)) }) {
			return l
		}
	}
	return nil
}

func versionKey(names string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|\.)(` + names + `)([-_]?(ver|versions?))?$`)
}

var golang = &language{
	runners:      []string{"go"},
	manifests:    []string{"go.mod"},
	tests:        regexp.MustCompile(start + `(go test|gotestsum|ginkgo)` + end),
	setsUp:       regexp.MustCompile(`/setup-go@|mise-action`),
	versionInput: "go-version",
	versionKey:   versionKey("go|golang"),
	tooOld:       regexp.MustCompile(`^[~^]?1\.(1?\d|20)\b`),
	coverageFile: "coverage.out",
	toolchain: func(repo *repository, s suite, version string) []step {
		with := map[string]string{"go-version": cmp.Or(version, "stable")}
		if file := newestGoModule(repo, s.dirs); version == "" && file != "" {
			with = map[string]string{"go-version-file": verbatim(file)}
		}
		if len(repo.matching("go.sum")) > 0 {
			with["cache-dependency-path"] = "**/go.sum"
		}
		return []step{uses("setup-go@v7", with)}
	},
}

var goDirective = regexp.MustCompile(`(?m)^go +(\S+)`)

// newestGoModule names the module that asks for the newest Go, which can build the others too.
func newestGoModule(repo *repository, dirs []string) string {
	var modules []string
	for _, dir := range dirs {
		modules = append(modules, cmp.Or(repo.nearest(dir, "go.work"), repo.nearest(dir, "go.mod")))
	}
	return slices.MaxFunc(modules, func(a, b string) int {
		return goversion.Compare("go"+captured(goDirective, repo.read(a)), "go"+captured(goDirective, repo.read(b)))
	})
}

var (
	javaRelease   = regexp.MustCompile(`(?:<(?:maven\.compiler\.(?:release|source|target)|java\.version|release)>|Compatibility *= *(?:JavaVersion\.VERSION_|['"])?)(\d+)`)
	javaToolchain = regexp.MustCompile(`(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)\)`)
)

var jvm = &language{
	runners:      []string{"maven", "gradle"},
	manifests:    []string{"pom.xml", "build.gradle", "build.gradle.kts"},
	tests:        regexp.MustCompile(start + `mvnw?\s(.*\s)?(test|verify|package|install|integration-test)` + end + `|` + start + `gradlew?\s(.*[\s:])?(\w*[tT]ests?|check|build)` + end),
	setsUp:       regexp.MustCompile(`/setup-(java|graalvm)@|mise-action`),
	versionInput: "java-version",
	versionKey:   versionKey("java|jdk"),
	coverageFile: "jacoco.exec",
	toolchain: func(repo *repository, s suite, version string) []step {
		with := map[string]string{"distribution": "temurin", "cache": "gradle"}
		if path.Base(repo.nearest(s.dirs[0], "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")) == "pom.xml" {
			with["cache"] = "maven"
		}
		if file := repo.nearest(s.dirs[0], ".java-version"); version == "" && file != "" {
			with["java-version-file"] = verbatim(file)
		} else {
			with["java-version"] = cmp.Or(version, javaVersion(repo))
		}
		return []step{uses("setup-java@v5", with)}
	},
}

// javaVersion is the newest that a build file asks for. Today's build tools and plugins need 17.
func javaVersion(repo *repository) string {
	newest := 17
	for _, file := range repo.matching("pom.xml", "*.gradle", "*.gradle.kts") {
		for _, asks := range []*regexp.Regexp{javaRelease, javaToolchain} {
			asked, _ := strconv.Atoi(captured(asks, repo.read(file)))
			newest = max(newest, asked)
		}
	}
	return strconv.Itoa(newest)
}

var rust = &language{
	runners:      []string{"nextest"},
	manifests:    []string{"Cargo.toml"},
	tests:        regexp.MustCompile(start + `cargo\s(.*\s)?(test|nextest run|llvm-cov|tarpaulin)` + end),
	setsUp:       regexp.MustCompile(`rust-toolchain@|/toolchain@|setup-rust|rustup |mise-action`),
	installs:     regexp.MustCompile(`nextest`),
	versionInput: "toolchain",
	versionKey:   versionKey("rust|toolchain|channel"),
	toolchain: func(repo *repository, s suite, version string) []step {
		manifest := cmp.Or(repo.nearest(s.dirs[0], "Cargo.lock"), repo.nearest(s.dirs[0], "Cargo.toml"))
		install := script("Install Rust", s.dirs[0], "rustup show active-toolchain || rustup toolchain install")
		if version != "" {
			install = script("Install Rust", ".",
				`rustup toolchain install --profile minimal "$`+versionVariable+`"`,
				`echo "RUSTUP_TOOLCHAIN=$`+versionVariable+`" >>"$GITHUB_ENV"`)
		}
		return []step{install, cache("cargo", []string{"**/Cargo.*"}, "~/.cargo/registry", "~/.cargo/git", verbatim(path.Join(path.Dir(manifest), "target")))}
	},
	install: func(*repository, suite, string) []step {
		return []step{script("Install nextest", ".",
			`command -v cargo-nextest || curl -fsSL https://get.nexte.st/latest/linux | tar -xzf - -C "${CARGO_HOME:-$HOME/.cargo}/bin"`)}
	},
}

var targetFramework = regexp.MustCompile(`[>;]net(\d+\.\d)\b`)

var dotnet = &language{
	runners:      []string{"dotnet"},
	tests:        regexp.MustCompile(start + `dotnet test` + end),
	setsUp:       regexp.MustCompile(`/setup-dotnet@|mise-action`),
	versionInput: "dotnet-version",
	versionKey:   versionKey("dotnet|sdk"),
	toolchain: func(repo *repository, s suite, version string) []step {
		// Each target framework needs its own runtime.
		var versions []string
		for _, file := range repo.matching("*.csproj", "*.fsproj", "Directory.Build.props") {
			for _, framework := range targetFramework.FindAllStringSubmatch(repo.read(file), -1) {
				versions = append(versions, framework[1]+".x")
			}
		}
		slices.Sort(versions)
		with := map[string]string{}
		if wanted := cmp.Or(version, strings.Join(slices.Compact(versions), "\n")); wanted != "" {
			with["dotnet-version"] = wanted
		}
		if file := repo.nearest(s.dirs[0], "global.json"); version == "" && file != "" {
			with["global-json-file"] = verbatim(file)
		}
		return []step{uses("setup-dotnet@v5", with), cache("nuget", []string{"**/*.*proj"}, "~/.nuget/packages")}
	},
}

// captured gives what the expression's first group takes from the text, or "".
func captured(expression *regexp.Regexp, text string) string {
	if match := expression.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
