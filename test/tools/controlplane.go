package tools

import (
	"context"
	"os"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// ControlPlane installs the KubeadmControlPlane controller, and the manifests that
// the sandbox needs beside it. Sandbox must have run first.
func (i Installer) ControlPlane(ctx context.Context) error {
	controller := goTool{"capi-control-plane", "capi", "sigs.k8s.io/cluster-api/controlplane/kubeadm", "the KubeadmControlPlane controller"}
	if err := i.build(ctx, controller); err != nil {
		return err
	}
	if err := i.clusterAPIManifest(ctx, "controlplane/kubeadm/config/default", "capi-control-plane.yaml"); err != nil {
		return err
	}
	if err := i.clusterAPIManifest(ctx, "bootstrap/kubeadm/config/crd", "capi-bootstrap-crds.yaml"); err != nil {
		return err
	}
	path, err := i.source(ctx, "kwok", "sigs.k8s.io/kwok", "kustomize/crd/bases/kwok.x-k8s.io_portforwards.yaml")
	if err != nil {
		return err
	}
	crd, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(checkout.Tool(i.Root, "kwok-portforwards.yaml"), crd, 0o600)
}
