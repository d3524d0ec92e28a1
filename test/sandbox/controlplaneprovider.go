package sandbox

import (
	"context"
	"os"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// StartControlPlaneProvider runs Cluster API's KubeadmControlPlane controller on the hub,
// with its webhooks and its shipped RBAC. Call it once, after StartHub.
func (s *Sandbox) StartControlPlaneProvider(ctx context.Context) error {
	manifest, err := os.ReadFile(s.tool("capi-control-plane.yaml"))
	if err != nil {
		return errors.Wrap(err, "run go run ./test/tools/install control-plane, as make test does")
	}
	if err := s.installBootstrapCRDs(ctx); err != nil {
		return err
	}
	installed, err := s.install(ctx, "capi-control-plane", manifest)
	if err != nil {
		return err
	}
	// Its roles are aggregated, which takes the controller manager a moment.
	hasRights := answers(installed.config, "/apis/controlplane.cluster.x-k8s.io/v1beta2/kubeadmcontrolplanes")
	if err := Await(ctx, "the KubeadmControlPlane controller's RBAC", hasRights); err != nil {
		return err
	}
	healthPort, err := s.ReservePort(ctx)
	if err != nil {
		return err
	}
	process, err := s.run("capi-control-plane", s.tool("capi-control-plane"),
		[]string{"POD_NAMESPACE=" + installed.namespace, "POD_NAME=capi-control-plane", "POD_UID=capi-control-plane"},
		"--kubeconfig="+installed.kubeconfig, "--webhook-port="+installed.webhookPort, "--webhook-cert-dir="+s.path("state"),
		"--health-addr="+loopback(healthPort), "--diagnostics-address=0",
		// Any reconcile may try a dead member first, and waits this long for it. The default is 15s.
		"--etcd-call-timeout-duration=4s")
	if err != nil {
		return err
	}
	return process.await(ctx, answers(&rest.Config{Host: "http://" + loopback(healthPort)}, "/readyz"))
}

// installBootstrapCRDs applies the kubeadm bootstrap provider's CRDs. That provider
// does not run, so they get no conversion webhook.
func (s *Sandbox) installBootstrapCRDs(ctx context.Context) error {
	manifest, err := os.ReadFile(s.tool("capi-bootstrap-crds.yaml"))
	if err != nil {
		return err
	}
	crds, err := decode(manifest)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
		if err := s.Hub.applyObject(ctx, crd); err != nil {
			return err
		}
	}
	return nil
}
