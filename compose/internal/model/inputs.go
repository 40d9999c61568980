package model

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/confrun/confrun/internal/sys/files"
)

// Inputs lists the files and folders whose content decides what the services do, besides the
// compose files themselves.
func (m *Model) Inputs() []string { return inputs(m.Project) }

// Files lists all that Load reads, and the Inputs. The answer is the same on every machine: the
// process's variables play no part, and files that cannot be loaded give what is known of them.
func Files(ctx context.Context, source Source) []string {
	dir := filepath.Dir(source.Files[0])
	files := slices.Clone(source.Files)
	if isFile(filepath.Join(dir, ".env")) {
		files = append(files, filepath.Join(dir, ".env"))
	}
	details, err := configDetails(source.Files, []string{"PWD=" + dir})
	if err != nil {
		return files
	}
	_, project, err := load(ctx, details, source, func(o *loader.Options) {
		o.SkipResolveLabels = true
		o.Interpolate.Substitute = func(text string, lookup template.Mapping) (string, error) {
			text, _ = template.Substitute(text, lookup) // a required variable may be unset here
			return text, nil
		}
		o.Listeners = append(o.Listeners, func(_ string, details map[string]any) {
			from, _ := details["workingdir"].(string)
			named, _ := details["path"].(types.StringList) // include
			if file, ok := details["file"].(string); ok {  // extends
				named = append(named, file)
			}
			for _, file := range named {
				files = append(files, Resolve(Resolve(dir, from), file))
			}
		})
	})
	if err == nil {
		files = append(files, inputs(project)...)
	}
	return files
}

func inputs(project *types.Project) []string {
	var paths []string
	for _, service := range project.Services {
		for _, file := range service.EnvFiles {
			paths = append(paths, file.Path)
		}
		if build := service.Build; build != nil && filepath.IsAbs(build.Context) { // else it is a URL
			paths = append(paths, build.Context)
			if build.Dockerfile != "" {
				paths = append(paths, Resolve(build.Context, build.Dockerfile))
			}
		}
		for _, volume := range service.Volumes {
			// A writable folder may hold the broker's data, which changes with every run.
			isSettings := volume.ReadOnly || isFile(volume.Source) || strings.Contains(volume.Target, "initdb")
			if volume.Type == types.VolumeTypeBind && isSettings {
				paths = append(paths, volume.Source)
			}
		}
	}
	for _, config := range project.Configs {
		if config.File != "" {
			paths = append(paths, config.File)
		}
	}
	for _, secret := range project.Secrets {
		if secret.File != "" {
			paths = append(paths, secret.File)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Resolve joins a path to a folder, unless the path is absolute.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, filepath.FromSlash(path))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// OwnPaths drops the machine's own files, such as a mounted /etc/localtime: those that lie neither
// in root's repository nor beside a compose file.
func (s Source) OwnPaths(root string, paths []string) []string {
	homes := []string{root}
	if top, found := files.FindAbove(root, ".git"); found {
		homes = append(homes, top)
	}
	for _, file := range s.Files {
		homes = append(homes, filepath.Dir(file))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(homes, func(home string) bool {
			return strings.HasPrefix(path+string(filepath.Separator), home+string(filepath.Separator))
		})
	})
}
