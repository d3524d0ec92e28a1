package preview

// A repository may keep charts that no add-on uses. This file says when such a chart matters to a diff.

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"
	helmarchive "helm.sh/helm/v4/pkg/chart/loader/archive"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// AddFoundChart reads a chart that lies in a folder of manifests. Its error counts only once the chart is used.
func (f *Files) AddFoundChart(folder string) {
	name, err := f.addChart(folder)
	if err != nil {
		f.brokenCharts[chartNameIn(folder)] = err
		return
	}
	f.foundCharts[name] = folder
}

func chartNameIn(folder string) string {
	var chart struct {
		Name string `json:"name"`
	}
	// The folder's name stands in after any error.
	text, _ := os.ReadFile(filepath.Join(folder, "Chart.yaml")) //nolint:gosec // The user named the folder.
	_ = yaml.Unmarshal(text, &chart)
	return cmp.Or(chart.Name, filepath.Base(folder))
}

// checkCharts refuses a broken chart that is used, and a chart that the user has named in vain.
func (d *differ) checkCharts(earlier *Files) error {
	for _, ref := range d.after.objects.sortedReferences() {
		helmAddon, isHelmAddon := d.after.objects[ref].(*v1alpha1.HelmAddon)
		if isHelmAddon && d.files.brokenCharts[helmAddon.Spec.Chart.Name] != nil {
			return d.files.brokenCharts[helmAddon.Spec.Chart.Name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.files.brokenCharts)) {
		if _, wasWhole := earlier.localCharts[name]; wasWhole {
			d.addUnknown("Chart %s can no longer be read: %s", name, d.files.brokenCharts[name])
		}
	}
	for _, name := range d.files.unusedCharts(d.after.objects) {
		if d.files.foundCharts[name] == "" {
			return errors.Errorf("no HelmAddon has the chart %s: add its file with -f, or name its namespace with -n", name)
		}
	}

	folders := maps.Clone(earlier.foundCharts)
	maps.Copy(folders, d.files.foundCharts)
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		before, after := earlier.localCharts[name], d.files.localCharts[name]
		isUnused := slices.Contains(d.files.unusedCharts(d.after.objects), name) || slices.Contains(earlier.unusedCharts(d.before.objects), name)
		if isUnused && before.filesDigest != after.filesDigest && (before.makesHubObjects() || after.makesHubObjects()) {
			d.addUnknown("The chart in %s may make add-ons or Clusters, and is not rendered: give diff the output of helm template", folders[name])
		}
	}
	return nil
}

// makesHubObjects reports whether a chart's templates or values name the API of Fleetwright or of Cluster API.
func (c localChart) makesHubObjects() bool {
	files, _ := helmarchive.LoadArchiveFiles(bytes.NewReader(c.data)) // Only a missing chart fails.
	return slices.ContainsFunc(files, func(file *helmarchive.BufferedFile) bool {
		isRendered := strings.Contains(file.Name, "templates/") || strings.HasPrefix(path.Base(file.Name), "values")
		namesAPI := bytes.Contains(file.Data, []byte(v1alpha1.GroupVersion.String())) || bytes.Contains(file.Data, []byte("cluster.x-k8s.io/v1"))
		return isRendered && namesAPI
	})
}
