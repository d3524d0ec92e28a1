package remote

import (
	"context"
	"net/http"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Direct gives a short-lived program, such as the command line, access to a workload
// cluster. Unlike a Connection, it is not probed and never reconnects.
type Direct struct {
	// Config and HTTPClient build clients; use them together.
	Config     *rest.Config
	HTTPClient *http.Client
}

// NewDirect reads a Cluster's kubeconfig from the hub, and accepts the same kubeconfigs
// as a Pool. Its requests end with ctx.
func NewDirect(ctx context.Context, hub client.Reader, cluster client.ObjectKey, timeout time.Duration) (*Direct, error) {
	var secret corev1.Secret
	if err := hub.Get(ctx, kubeconfigSecret(cluster), &secret); err != nil {
		return nil, errors.WithStack(err)
	}
	config, err := parseKubeconfig(secret.Data[kubeconfigKey])
	if err != nil {
		return nil, errors.Wrapf(err, "the kubeconfig in Secret %s is refused", secret.Name)
	}

	transport, err := newTransport(ctx, config, timeout, nil)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return &Direct{Config: clientConfig(), HTTPClient: transport.httpClient()}, nil
}

// Nodes lists the cluster's Nodes, trimmed in the same way as a Connection's cached Nodes.
func (d *Direct) Nodes(ctx context.Context) ([]*corev1.Node, error) {
	core, err := corev1client.NewForConfigAndClient(d.Config, d.HTTPClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	list, err := core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.New(Explain(err))
	}

	var nodes []*corev1.Node
	for i := range list.Items {
		nodes = append(nodes, trimNode(&list.Items[i]))
	}
	return nodes, nil
}
