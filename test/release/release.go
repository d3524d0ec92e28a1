// Package release writes what a release holds, apart from its images and its programs.
package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/cli/install"
)

// Write puts a clusterctl repository and a kustomize base in dir. The registry has the
// images, under the same version. Without one, whoever installs must name them.
func Write(dir, tag, registry string) error {
	parsed, err := version.ParseSemantic(tag)
	if err != nil || tag[0] != 'v' {
		return errors.Errorf("VERSION is %q: it must be like v0.1.0", tag)
	}
	var base install.Options
	provider := install.Options{
		Image: "${FLEETWRIGHT_IMAGE}", SpokeImage: "${FLEETWRIGHT_SPOKE_IMAGE}", Flags: []string{`--bmc-networks=${FLEETWRIGHT_BMC_NETWORKS:=""}`},
	}
	if registry != "" {
		base = install.Options{Image: registry + "/fleetwright:" + tag, SpokeImage: registry + "/fleetwright-spoke:" + tag}
		provider.Image, provider.SpokeImage = "${FLEETWRIGHT_IMAGE:="+base.Image+"}", "${FLEETWRIGHT_SPOKE_IMAGE:="+base.SpokeImage+"}"
	}
	repository := filepath.Join("addon-fleetwright", tag)
	components := filepath.Join(repository, "addon-components.yaml")
	files := map[string][]byte{
		filepath.Join(repository, "metadata.yaml"):       metadata(parsed),
		filepath.Join("kustomize", "kustomization.yaml"): []byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [fleetwright.yaml]\n"),
	}
	for name, options := range map[string]install.Options{components: provider, filepath.Join("kustomize", "fleetwright.yaml"): base} {
		var text bytes.Buffer
		objects, err := install.Objects(options)
		if err == nil {
			err = manifest.Write(&text, objects)
		}
		if files[name] = text.Bytes(); err != nil {
			return err
		}
	}
	// clusterctl would make one of two, in a description that Kubernetes wrote.
	files[components] = bytes.ReplaceAll(files[components], []byte("$$"), []byte("$$$$"))
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750); err != nil {
			return errors.WithStack(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil { //nolint:gosec // It is to be published.
			return errors.WithStack(err)
		}
	}
	return nil
}

// metadata lists the earlier minor versions too, since clusterctl upgrades only from one that it finds there.
func metadata(current *version.Version) []byte {
	text := []byte("apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries:\n")
	for minor := range current.Minor() + 1 {
		text = fmt.Appendf(text, "  - {major: %d, minor: %d, contract: v1beta2}\n", current.Major(), minor)
	}
	return text
}
