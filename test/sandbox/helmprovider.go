package sandbox

import (
	"context"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// StartHelmProvider runs Cluster API's Helm add-on provider on the hub, with its webhooks and its
// shipped RBAC. Call it once, after StartHub.
func (s *Sandbox) StartHelmProvider(ctx context.Context) error {
	_, err := s.RunHelmProvider(ctx)
	return err
}

// RunHelmProvider is StartHelmProvider with further flags. It can be called again once the process has ended.
func (s *Sandbox) RunHelmProvider(ctx context.Context, flags ...string) (*testenv.Process, error) {
	home := s.Path("state", "helm-provider")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	// Helm takes its field manager from the program's name, which is "manager" in the provider's image.
	program := filepath.Join(home, "manager")
	if err := os.Symlink(s.Tool("helm-provider"), program); err != nil && !os.IsExist(err) {
		return nil, err
	}

	installed, err := s.installFromTools(ctx, "helm-provider", "helm-provider.yaml")
	if err != nil {
		return nil, err
	}
	process, err := s.startClusterAPIController(ctx, clusterAPIController{
		name:         "helm-provider",
		program:      program,
		installation: installed,
		resourcePath: "/apis/addons.cluster.x-k8s.io/v1alpha1/helmchartproxies",
		flags:        flags,
		// Helm keeps its cache and its settings under HOME, and the provider writes values to TMPDIR.
		variables: []string{"HOME=" + home, "TMPDIR=" + home},
	})
	if err != nil {
		return nil, err
	}
	// The provider reports ready before its webhooks listen.
	return process, process.Await(ctx, s.admitHelmChartProxy)
}

// admitHelmChartProxy sends a HelmChartProxy through the provider's webhooks, and stores nothing.
func (s *Sandbox) admitHelmChartProxy(ctx context.Context) error {
	proxy := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "addons.cluster.x-k8s.io/v1alpha1",
		"kind":       "HelmChartProxy",
		"metadata":   map[string]any{"namespace": metav1.NamespaceDefault, "generateName": "probe-"},
		"spec": map[string]any{
			"clusterSelector": map[string]any{},
			"repoURL":         "http://127.0.0.1",
			"chartName":       "probe",
		},
	}}
	return s.Hub.Create(ctx, proxy, client.DryRunAll)
}
