package remote

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Connection is one period of unbroken contact with a workload cluster. After an outage
// or a change of endpoint, the cluster gets a new Connection.
type Connection struct {
	// Config and HTTPClient build clients; use them together. Their requests
	// wait for the cluster, until the timeout or the end of the connection.
	Config     *rest.Config
	HTTPClient *http.Client
	// MaxObjectSilence is how long a watch of anything but Nodes may send nothing. It is
	// longer than the limit for Nodes, because no health verdict depends on such a watch.
	MaxObjectSilence time.Duration
	// Nodes is the cache of the cluster's Nodes.
	Nodes *Nodes

	transport *transport
	core      corev1client.CoreV1Interface
	cancel    context.CancelFunc
	running   sync.WaitGroup
	// identity tells a rebuilt cluster from its predecessor at the same address.
	identity types.UID
	openedAt time.Time
	// regainedAt is when the cluster last came back after an outage, or zero.
	regainedAt time.Time
	// tooOld is true while the cluster's Kubernetes is older than Fleetwright supports.
	tooOld atomic.Bool
	// versionChecked is true once the version need not be read again. Only the supervisor uses it.
	versionChecked bool
}

// Identity returns the UID of the cluster's namespace kube-system.
func (c *Connection) Identity() types.UID {
	return c.identity
}

// RegainedAt returns when the cluster or its Node watch last came back, or zero if
// this process has never lost either.
func (c *Connection) RegainedAt() time.Time {
	return latest(c.regainedAt, c.Nodes.cache.State().RecoveredAt)
}

// SeenSince returns the time since which the cluster's Nodes have been watched without a break.
func (c *Connection) SeenSince() time.Time {
	return latest(c.openedAt, c.RegainedAt())
}

func latest(times ...time.Time) time.Time {
	return slices.MaxFunc(times, time.Time.Compare)
}

// Context ends with the connection. Tie watches to it.
func (c *Connection) Context() context.Context {
	return c.transport.ctx
}

// dial returns a connection that has answered one probe. Its Nodes are not yet watched.
// A request that gets no answer sends on requestFailed.
func dial(ctx context.Context, config *rest.Config, options Options, requestFailed chan<- struct{}) (*Connection, error) {
	ctx, cancel := context.WithCancel(ctx)
	c := &Connection{cancel: cancel, MaxObjectSilence: 2 * options.MaxSilence}
	if err := c.open(ctx, config, options.Timeout, requestFailed); err != nil {
		cancel()
		return nil, err
	}
	return c, nil
}

func (c *Connection) open(ctx context.Context, config *rest.Config, timeout time.Duration, requestFailed chan<- struct{}) error {
	var err error
	c.transport, err = newTransport(ctx, config, timeout, requestFailed)
	if err != nil {
		return err
	}
	c.Config = clientConfig()
	c.HTTPClient = c.transport.httpClient()

	protobufConfig := clientConfig()
	protobufConfig.ContentType = runtime.ContentTypeProtobuf
	c.core, err = corev1client.NewForConfigAndClient(protobufConfig, c.HTTPClient)
	if err != nil {
		return err
	}

	c.identity, err = c.probe(ctx)
	if err != nil {
		return err
	}
	c.openedAt = time.Now()
	return nil
}

// watchNodes fills c.Nodes, and keeps it up to date until the connection ends.
func (c *Connection) watchNodes(options Options, publish func(Change)) {
	c.Nodes = newNodes(c.core, options, publish)
	c.running.Go(func() { c.Nodes.cache.Run(c.Context()) })
}

// probe returns the cluster's identity. It reads an object, since a health endpoint
// would show neither that the credentials work nor that the cluster's storage does.
func (c *Connection) probe(ctx context.Context) (types.UID, error) {
	ctx, cancel := context.WithTimeout(ctx, c.transport.timeout)
	defer cancel()
	namespace, err := c.core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", errors.WithStack(err)
	}
	return namespace.UID, nil
}

func (c *Connection) close() {
	c.cancel()
	c.running.Wait()
}
