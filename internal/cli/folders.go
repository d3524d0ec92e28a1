package cli

// This file finds the manifests and the charts among the files of a folder.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

const chartFile = "Chart.yaml"

// chartFolders are the subfolders that belong to a chart.
var chartFolders = []string{"templates", "charts", "crds"}

// expand returns the manifests in a directory, and the Chart.yaml of each chart. It returns a file, or a chart alone, as it is.
func (f *fileFlags) expand(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if !info.IsDir() || isOnlyAChart(root) {
		return []string{root}, nil
	}

	var paths []string
	patches := sets.New[string]()
	err = fs.WalkDir(os.DirFS(root), ".", func(inRoot string, entry fs.DirEntry, err error) error {
		if err != nil || inRoot == "." {
			return err
		}
		path := filepath.Join(root, inRoot)
		isPartOfChart := slices.Contains(chartFolders, entry.Name()) && isChart(filepath.Dir(path))
		switch {
		case entry.IsDir() && (!f.recursive || isPartOfChart || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir() && isOnlyAChart(path):
			paths = append(paths, filepath.Join(path, chartFile))
			return fs.SkipDir
		case entry.IsDir():
		case slices.Contains(kustomizationNames, entry.Name()):
			patches.Insert(patchesOf(path)...)
		case entry.Name() == chartFile || isManifest(path):
			paths = append(paths, path)
		}
		return nil
	})
	return slices.DeleteFunc(paths, patches.Has), errors.Wrap(err, root)
}

// isChart reports whether a path is a chart's directory or its package.
func isChart(path string) bool {
	return exists(filepath.Join(path, chartFile)) || filepath.Ext(path) == ".tgz"
}

// isOnlyAChart reports whether a folder has a chart with content, and no manifest beside it.
func isOnlyAChart(folder string) bool {
	hasFolder := func(name string) bool { return exists(filepath.Join(folder, name)) }
	if !isChart(folder) || !slices.ContainsFunc(chartFolders, hasFolder) {
		return false
	}
	entries, _ := os.ReadDir(folder) // Reading the chart reports the error.
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		isChartsOwn := entry.Name() == chartFile || strings.HasPrefix(entry.Name(), "values")
		return !entry.IsDir() && !isChartsOwn && isManifest(filepath.Join(folder, entry.Name()))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isManifest is true for a file that cannot be read too, so that reading it reports the error.
func isManifest(path string) bool {
	if !isManifestName(filepath.Base(path)) {
		return false
	}
	text, err := readLimited(path)
	return err != nil || !manifest.IsOtherFile(path, text)
}

func isManifestName(name string) bool {
	hasExtension := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
	return hasExtension && !strings.HasPrefix(name, "kustomization.") && name != ".sops.yaml"
}
