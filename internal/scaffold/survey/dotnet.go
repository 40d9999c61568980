package survey

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

var (
	dotnetTests      = regexp.MustCompile(`(?i)Microsoft\.NET\.Test\.Sdk|"(xunit|nunit|mstest|tunit)|<IsTestProject>true`)
	dotnetRoot       = regexp.MustCompile(`<RootNamespace>\s*([\w.]+)\s*<`)
	dotnetFrameworks = regexp.MustCompile(`<TargetFrameworks>(?:[^<]*;)?\s*(net[\w.-]+)[\s;]*<`)
	dotnetNamespace  = regexp.MustCompile(`(?m)^\s*(?:namespace|module)\s+([\w.]+)`)
	dotnetClass      = regexp.MustCompile(`\b(?:class|record|type)\s+(\w+)`)
)

// findDotnet makes a project of each project file, since each has its own framework.
func findDotnet(r *Repository) []*Project {
	var all []*Project
	for _, file := range r.files {
		if extension := path.Ext(file); extension != ".csproj" && extension != ".fsproj" {
			continue
		}
		text, name := r.Read(file), strings.TrimSuffix(path.Base(file), path.Ext(file))
		if !dotnetTests.MatchString(text) && !strings.HasSuffix(name, "Tests") || strings.Contains(text, "<IsTestProject>false") {
			continue
		}
		project := Project{Runner: "dotnet", Dir: ".", Framework: captured(dotnetFrameworks, text), explicit: true}
		if dirs := r.holders(file, "global.json"); len(dirs) > 0 && strings.Contains(r.Read(path.Join(dirs[0], "global.json")), "Microsoft.Testing.Platform") {
			project.Platform = "mtp"
			if strings.Contains(text, "xunit.v3") {
				project.Platform = "mtp-xunit"
			}
		}
		var ps projects
		place := Place{Package: file, path: path.Dir(file), Group: strings.TrimSuffix(file, path.Ext(file))}
		own := ps.add(project, place, Source{file: file, scopes: []string{cmp.Or(captured(dotnetRoot, text), name)}})
		for _, code := range r.Under(path.Dir(file)) {
			switch path.Ext(code) {
			case ".cs", ".fs":
				text := r.Read(code)
				ps.add(project, place, Source{file: code, scopes: qualified(captured(dotnetNamespace, text), allCaptured(dotnetClass, text))})
			case ".json", ".runsettings":
				own.support = append(own.support, code)
			}
		}
		all = append(all, ps.all...)
	}
	return all
}

func qualified(namespace string, classes []string) []string {
	for i, class := range classes {
		classes[i] = strings.TrimPrefix(namespace+"."+class, ".")
	}
	return classes
}
