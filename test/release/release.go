// Package release writes the manifests of a release: a clusterctl repository and a kustomize base.
package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/cli/install"
)

const kustomization = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [fleetwright.yaml]
`

// VersionVariable is the variable that the linker sets to a release's version.
const VersionVariable = "github.com/fleetwright/fleetwright/internal/common/version.release"

// Write puts a clusterctl repository and a kustomize base in dir. The registry has the images,
// under the same version. If registry is empty, whoever installs must name the images.
func Write(dir, tag, registry string) error {
	parsed, err := version.ParseSemantic(tag)
	if err != nil || !strings.HasPrefix(tag, "v") {
		return errors.Errorf("VERSION is %q: it must be like v0.1.0", tag)
	}

	var baseOptions install.Options
	providerOptions := install.Options{
		Image:      "${FLEETWRIGHT_IMAGE}",
		SpokeImage: "${FLEETWRIGHT_SPOKE_IMAGE}",
		Flags:      []string{`--bmc-networks=${FLEETWRIGHT_BMC_NETWORKS:=""}`, `--allow-networks=${FLEETWRIGHT_ALLOW_NETWORKS:=""}`},
	}
	if registry != "" {
		baseOptions.Image = registry + "/fleetwright:" + tag
		baseOptions.SpokeImage = registry + "/fleetwright-spoke:" + tag
		providerOptions.Image = "${FLEETWRIGHT_IMAGE:=" + baseOptions.Image + "}"
		providerOptions.SpokeImage = "${FLEETWRIGHT_SPOKE_IMAGE:=" + baseOptions.SpokeImage + "}"
	}

	base, err := render(baseOptions)
	if err != nil {
		return err
	}
	components, err := render(providerOptions)
	if err != nil {
		return err
	}
	// clusterctl turns $$ into $, and a field description that Kubernetes wrote contains $$.
	components = bytes.ReplaceAll(components, []byte("$$"), []byte("$$$$"))

	repository := filepath.Join(dir, "addon-fleetwright", tag)
	return writeFiles(map[string][]byte{
		filepath.Join(repository, "addon-components.yaml"):    components,
		filepath.Join(repository, "metadata.yaml"):            metadata(parsed),
		filepath.Join(dir, "kustomize", "fleetwright.yaml"):   base,
		filepath.Join(dir, "kustomize", "kustomization.yaml"): []byte(kustomization),
	})
}

func render(options install.Options) ([]byte, error) {
	objects, err := install.Objects(options)
	if err != nil {
		return nil, err
	}

	var text bytes.Buffer
	err = manifest.Write(&text, objects)
	return text.Bytes(), err
}

func writeFiles(files map[string][]byte) error {
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return errors.WithStack(err)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil { //nolint:gosec // The file is to be published.
			return errors.WithStack(err)
		}
	}
	return nil
}

// metadata lists the earlier minor versions too, since clusterctl upgrades only from a version that is listed.
func metadata(current *version.Version) []byte {
	text := []byte("apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries:\n")
	for minor := range current.Minor() + 1 {
		text = fmt.Appendf(text, "  - {major: %d, minor: %d, contract: v1beta2}\n", current.Major(), minor)
	}
	return text
}
