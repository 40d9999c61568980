package runners_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/plan"
)

func csproj(properties, items string) string {
	return `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit>` +
		`<RunAnalyzers>false</RunAnalyzers>` + properties + `</PropertyGroup><ItemGroup>` + items + `</ItemGroup></Project>`
}

func TestDotnetBuilds(t *testing.T) {
	t.Parallel()
	needTools(t, "dotnet")
	const library, test = `public class Library { public static string Word() => "given"; }`, "class T { [Fact] public void Runs() {} }"
	// The host is there, as Microsoft.NET.Test.Sdk would bring it, and no adapter is.
	items := `<ProjectReference Include="../library/Library.csproj" />`
	for _, name := range []string{"Microsoft.VisualStudio.TestPlatform.ObjectModel", "Microsoft.VisualStudio.TestPlatform.Common", "testhost"} {
		items += `<Reference Include="$(MSBuildToolsPath)/` + name + `.dll" />`
	}
	sdk := `<PackageReference Include="Microsoft.NET.Test.Sdk" Version="17.0.0" />`
	files := map[string]string{
		"NuGet.config":           "<configuration><packageSources><clear /></packageSources></configuration>",
		"library/Library.csproj": csproj("", `<None Update="*.lua" CopyToOutputDirectory="PreserveNewest" />`),
		"library/Library.cs":     library, "library/ack.lua": "given", "library/requeue.lua": "",
		"bare/Bare.csproj": csproj("<OutputType>Exe</OutputType><IsTestProject>true</IsTestProject>", items),
		"bare/Program.cs":  "System.Console.Write(Library.Word());",

		"added/Added.csproj": csproj("", sdk), "added/T.cs": test,
		"two/A.csproj": csproj("<TargetFramework></TargetFramework><TargetFrameworks>net9.0;net10.0</TargetFrameworks>", sdk), "two/T.cs": test,
		"two/B.csproj":           csproj("<IsTestProject>false</IsTestProject>", sdk),
		"claimed/Claimed.csproj": csproj("", sdk), "claimed/T.cs": test,
		"helpers/Helpers.csproj": csproj("", sdk), "helpers/Words.cs": "class Words {}",
		"apart/Apart.csproj": csproj("", sdk), "apart/T.cs": test,
		"tests.txt": "N.C.Passes\n",
	}
	for _, name := range []string{"Adapter.cs", "Fixture.csproj", "Program.cs"} {
		text, err := os.ReadFile("internal/dotnet/testdata/adapter/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files["suite/"+name] = string(text)
	}
	for _, project := range []string{"suite/Fixture", "library/Library", "added/Added", "two/A", "two/B", "claimed/Claimed", "helpers/Helpers"} {
		files["All.slnx"] += `<Project Path="` + project + `.csproj" />`
	}
	files["All.slnx"] = "<Solution>" + files["All.slnx"] + "</Solution>"
	s := contractProject(t, plan.Transport{Runner: "dotnet", Packages: []string{"suite", "bare"}, Args: []string{"-p:RunAnalyzers=false"}}, "", files)
	s.Transport.Args = append(s.Transport.Args, "--", "RunConfiguration.EnvironmentVariables.FIXTURE_TESTS="+filepath.Join(s.Root, "tests.txt"))

	laterScratch := t.TempDir()

	t.Run("a project with no adapter, beside one that has tests", func(t *testing.T) {
		if result := s.mustBuild(t).run(t, named("N.C")); !strings.Contains(result.Crashed, "finds no test in Bare.dll; add its framework's adapter") {
			t.Errorf("got %+v", result.Report)
		}
	})
	t.Run("only what has changed is built", func(t *testing.T) {
		s.Transport.Packages = []string{"bare"}
		output := filepath.Join(s.Root, "bare/bin/Debug/net10.0")
		built := timeOf(t, filepath.Join(output, "Library.dll"))
		if err := os.Remove(filepath.Join(s.Root, "library/requeue.lua")); err != nil {
			t.Fatal(err)
		}
		s.Scratch = laterScratch
		if s.mustBuild(t); !timeOf(t, filepath.Join(output, "Library.dll")).Equal(built) {
			t.Error("it was compiled again, though no code had changed")
		}
		if _, err := os.Stat(filepath.Join(output, "requeue.lua")); err == nil {
			t.Error("a deleted file is still in the output")
		}

		longAgo := time.Now().Add(-time.Hour)
		moveIn(t, filepath.Join(s.Root, "library/Library.cs"), strings.Replace(library, "given", "other", 1), longAgo)
		moveIn(t, filepath.Join(s.Root, "library/ack.lua"), "other", longAgo)
		s.mustBuild(t)
		copied, _ := os.ReadFile(filepath.Join(output, "ack.lua"))
		if word := runIn(t, output, "dotnet", "Bare.dll"); word != "other" || string(copied) != "other" {
			t.Errorf("the code says %q, and the file %q", word, copied)
		}
	})
	t.Run("the solution's other test projects", func(t *testing.T) {
		s.Transport.Packages = []string{"suite"}
		wantUntaken(t, untakenUnder(t, s.mustBuild(t), "suite", "claimed/Claimed.csproj", "removed"), "added", "two/A.csproj")
		if err := os.WriteFile(filepath.Join(s.Root, "added/Added.csproj"), []byte("<Project"), 0o644); err != nil {
			t.Fatal(err)
		}
		if report := untakenUnder(t, s, "suite"); !strings.Contains(report.Crashed, "Added.csproj") {
			t.Errorf("got %+v", report)
		}
	})
}

func TestDotnetNamesThePlatformThatGlobalJSONSelects(t *testing.T) {
	s := contractProject(t, plan.Transport{Runner: "dotnet", Dir: "suite"}, "", map[string]string{
		"global.json": `{"test": {"runner": "Microsoft.Testing.Platform"}}`, "suite/empty": "",
	})
	if err := s.build(t); err == nil || !strings.Contains(err.Error(), "set `platform: mtp`") {
		t.Errorf("got %v", err)
	}
}
