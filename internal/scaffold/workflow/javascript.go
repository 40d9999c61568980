package workflow

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"
)

var (
	oldNode      = regexp.MustCompile(`^v?(1?\d)\b`)
	lockFormat   = regexp.MustCompile(`lockfileVersion: '?(\d+)`)
	majorVersion = regexp.MustCompile(`^[\^~]?(\d+)`)
	// pnpmOfLock gives the last release that reads each old format of the lock file.
	pnpmOfLock = map[string]string{"5": "7", "6": "8", "9": "10"}
)

var javascript = &language{
	runners:   []string{"jest", "vitest", "mocha", "node"},
	manifests: []string{"package.json"},
	tests: regexp.MustCompile(start + `(jest|vitest|mocha|node\s(.*\s)?--test)` + end +
		`|` + start + `(npm|pnpm|yarn|turbo|nx|lerna)\s(.*\s)?(t|(ci:)?(tests?|cover(age)?)([:-]\S+)?)` + end),
	setsUp:       regexp.MustCompile(`/setup-node@|volta-cli/|mise-action`),
	installs:     regexp.MustCompile(`(?m)\b(npm|pnpm|yarn) +(ci|i|install)\b|\byarn( +-\S+)*$|run_install|npm-install@`),
	versionInput: "node-version",
	versionKey:   versionKey("node|nodejs"),
	tooOld:       oldNode,
	coverageFile: "lcov.info",
	toolchain: func(repo *repository, s suite, version string) []step {
		with := map[string]string{"node-version": cmp.Or(version, "lts/*")}
		if file := repo.nearest(s.dirs[0], ".nvmrc", ".node-version"); version == "" && file != "" && !oldNode.MatchString(repo.read(file)) {
			with = map[string]string{"node-version-file": verbatim(file)}
		}
		return []step{uses("setup-node@v6", with)}
	},
	install: installJavaScript,
}

func installJavaScript(repo *repository, s suite, dir string) []step {
	lock := repo.nearest(dir, "pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json")
	manifestFile := cmp.Or(lock, repo.nearest(dir, "pnpm-workspace.yaml"), repo.nearest(dir, "package.json"))
	if manifestFile == "" {
		return nil
	}
	home := path.Dir(manifestFile)
	var manifest struct {
		PackageManager   string
		Scripts, Engines map[string]string
	}
	_ = json.Unmarshal([]byte(repo.read(path.Join(home, "package.json"))), &manifest) // the install reports a broken one

	manager, _, pinned := strings.Cut(manifest.PackageManager, "@")
	var lines []string
	if pinned && manager != "npm" {
		lines = []string{"npm install --global --force corepack", "corepack enable"}
	}
	var kept step
	switch base := path.Base(manifestFile); {
	case manager == "pnpm" || strings.HasPrefix(base, "pnpm-"):
		if manager = "pnpm"; !pinned {
			major := cmp.Or(captured(majorVersion, manifest.Engines["pnpm"]), pnpmOfLock[captured(lockFormat, repo.read(lock))], "latest")
			lines = append(lines, "npm install --global pnpm@"+major)
		}
		kept, lines = cache("pnpm", []string{"**/pnpm-lock.yaml"}, "~/.local/share/pnpm/store"), append(lines, "pnpm install")
	case manager == "yarn" || base == "yarn.lock":
		manager = "yarn"
		frozen := " --frozen-lockfile"
		if strings.Contains(repo.read(lock), "__metadata:") {
			frozen = " --immutable"
		}
		kept, lines = cache("yarn", []string{"**/yarn.lock"}, "~/.cache/yarn", "~/.yarn/berry/cache"), append(lines, "yarn install"+frozen)
	case lock != "":
		manager, kept, lines = "npm", cache("npm", []string{"**/package-lock.json"}, "~/.npm"), append(lines, "npm ci")
	default:
		manager, kept, lines = "npm", cache("npm", []string{"**/package.json"}, "~/.npm"), append(lines, "npm install")
	}
	steps := []step{kept, script("Install the packages", home, lines...)}
	if manifest.Scripts["build"] != "" && !s.builds {
		steps = append(steps, script("Build", home, manager+" run build"))
	}
	return steps
}
