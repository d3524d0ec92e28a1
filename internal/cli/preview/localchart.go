package preview

// A chart among the files stands in for the chart of that name in any repository.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pkg/errors"
	helmarchive "helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/chart/archive"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

// localChart is a chart's package with its version.
type localChart struct {
	version string
	data    []byte
	// filesDigest identifies the chart's files. Two packages of the same files differ in their timestamps.
	filesDigest string
}

// AddChart reads a chart's directory or its package.
func (f *Files) AddChart(path string) error {
	_, err := f.addChart(path)
	return err
}

// addChart returns the chart's name.
func (f *Files) addChart(path string) (string, error) {
	data, err := packageChart(path)
	if err != nil {
		return "", errors.Wrap(err, path)
	}
	loaded, err := archive.Load(data)
	if err != nil {
		return "", errors.Wrap(err, path)
	}
	filesDigest, err := digestOfFiles(data)
	f.localCharts[loaded.Name()] = localChart{version: loaded.Metadata.Version, data: data, filesDigest: filesDigest}
	return loaded.Name(), errors.Wrap(err, path)
}

func digestOfFiles(data []byte) (string, error) {
	files, err := helmarchive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return "", errors.WithStack(err)
	}
	byName := map[string][]byte{}
	for _, file := range files {
		byName[file.Name] = file.Data
	}
	return digestOfJSON(byName)
}

// packageChart does what helm package does. A package stays as it is, so that it can equal the hub's.
func packageChart(path string) ([]byte, error) {
	if filepath.Ext(path) == ".tgz" {
		data, err := os.ReadFile(path) //nolint:gosec // The user named the file.
		return data, errors.WithStack(err)
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	directory, err := os.MkdirTemp("", "fleetwright-chart-")
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()
	saved, err := chartutil.Save(loaded, directory)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	data, err := os.ReadFile(saved) //nolint:gosec // Helm has just written it.
	return data, errors.WithStack(err)
}

func (c localChart) fetched(reference v1alpha1.SourceReference) render.Fetched {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(c.data))
	parsed := manifest.Parsed{Package: c.data}
	origin := &revision.Origin{Version: c.version, Digest: digest, Checksum: parsed.Checksum()}
	return render.Fetched{Source: revision.Source{SourceReference: reference, Parsed: parsed, Origin: origin}}
}

// unusedCharts names the local charts that none of these objects asks for.
func (f *Files) unusedCharts(all objects) []string {
	unused := sets.KeySet(f.localCharts)
	for _, object := range all {
		if helmAddon, isHelmAddon := object.(*v1alpha1.HelmAddon); isHelmAddon {
			unused.Delete(helmAddon.Spec.Chart.Name)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// addAddonsForCharts makes up a HelmAddon with default values for each local chart that has none.
func (f *Files) addAddonsForCharts(ctx context.Context) error {
	const madeUp = `{apiVersion: fleetwright.dev/v1alpha1, kind: HelmAddon, metadata: {name: %[1]q},
  spec: {clusterSelector: {}, targetNamespace: default, chart: {repository: "https://charts.invalid", name: %[1]q, version: "*"}}}`
	if broken := slices.Sorted(maps.Keys(f.brokenCharts)); len(broken) > 0 {
		return f.brokenCharts[broken[0]]
	}
	for _, name := range f.unusedCharts(f.objects) {
		if err := f.Add(ctx, "chart "+name, fmt.Appendf(nil, madeUp, name)); err != nil {
			return err
		}
	}
	return nil
}
