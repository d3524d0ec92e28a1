package sandbox

import (
	"context"
	"fmt"
	"os"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// fluxSourceCRD stands in for a CRD of Flux's source-controller, which does not run. It has no schema.
const fluxSourceCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  names: {kind: %[1]s, plural: %[2]s, singular: %[3]s}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// fluxSourceKinds are the kinds that Flux's controllers watch, with their plurals.
var fluxSourceKinds = map[string]string{
	"GitRepository":    "gitrepositories",
	"OCIRepository":    "ocirepositories",
	"HelmChart":        "helmcharts",
	"Bucket":           "buckets",
	"ExternalArtifact": "externalartifacts",
}

// StartFlux runs Flux's kustomize-controller on the hub, as an administrator, which it also is in Flux's
// own install. The caller writes each source's status.artifact, and serves it. Call it once, after StartHub.
func (s *Sandbox) StartFlux(ctx context.Context) error {
	_, err := s.RunKustomizeController(ctx)
	return err
}

// RunKustomizeController is StartFlux with further flags. It can be called again once the process has ended.
func (s *Sandbox) RunKustomizeController(ctx context.Context, flags ...string) (*testenv.Process, error) {
	return s.runFluxController(ctx, "kustomize-controller", "flux-crds.yaml", append(flags, "--no-remote-bases"))
}

// RunHelmController does the same for Flux's helm-controller.
func (s *Sandbox) RunHelmController(ctx context.Context, flags ...string) (*testenv.Process, error) {
	return s.runFluxController(ctx, "helm-controller", "helm-controller-crds.yaml", flags)
}

func (s *Sandbox) runFluxController(ctx context.Context, name, crds string, flags []string) (*testenv.Process, error) {
	if err := s.Hub.InstallCRDs(ctx, crds); err != nil {
		return nil, err
	}
	for kind, plural := range fluxSourceKinds {
		if err := s.Hub.ApplyManifest(ctx, fmt.Appendf(nil, fluxSourceCRD, kind, plural, strings.ToLower(kind))); err != nil {
			return nil, err
		}
	}

	scratch := s.Path("state", name)
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	healthPort, err := s.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	variables := []string{"KUBECONFIG=" + s.Hub.Kubeconfig, "TMPDIR=" + scratch}
	flags = append(flags, "--health-addr="+testenv.Loopback(healthPort), "--metrics-addr=0")
	process, err := s.Run(name, s.Tool(name), variables, flags...)
	if err != nil {
		return nil, err
	}

	health := &rest.Config{Host: "http://" + testenv.Loopback(healthPort)}
	return process, process.Await(ctx, testenv.Answers(health, "/readyz"))
}
