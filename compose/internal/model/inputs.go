package model

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/confrun/confrun/internal/sys/files"
)

// Files lists all that Load reads, and the Inputs. The answer is the same on every machine: the
// process's variables play no part, and files that cannot be loaded give what is known of them.
func Files(ctx context.Context, source Source) []string {
	dir := filepath.Dir(source.Files[0])
	paths := slices.Clone(source.Files)
	if dotEnv := filepath.Join(dir, ".env"); files.IsRegular(dotEnv) {
		paths = append(paths, dotEnv)
	}
	m, err := load(ctx, source, append(source.variables(func(string) string { return "" }), "PWD="+dir), func(o *loader.Options) {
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
				paths = append(paths, files.Resolve(files.Resolve(dir, from), file))
			}
		})
	})
	if err == nil {
		paths = append(paths, m.Inputs()...)
	}
	return paths
}

// Inputs lists the files and folders whose content decides what the services do, besides the
// compose files themselves.
func (m *Model) Inputs() (paths []string) {
	for _, service := range m.Services {
		for _, file := range service.EnvFiles {
			paths = append(paths, file.Path)
		}
		if build := service.Build; build != nil && filepath.IsAbs(build.Context) { // else it is a URL
			paths = append(paths, build.Context, files.Resolve(build.Context, build.Dockerfile))
		}
		for _, volume := range service.Volumes {
			// A writable folder may hold the broker's data, which changes with every run.
			isSettings := volume.ReadOnly || files.IsRegular(volume.Source) || strings.Contains(volume.Target, "initdb")
			if volume.Type == types.VolumeTypeBind && isSettings {
				paths = append(paths, volume.Source)
			}
		}
	}
	for _, config := range m.Configs {
		paths = append(paths, config.File)
	}
	for _, secret := range m.Secrets {
		paths = append(paths, secret.File)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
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
			_, inside := files.Within(home, path)
			return inside
		})
	})
}
