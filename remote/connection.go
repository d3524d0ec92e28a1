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

// Connection is one unbroken spell of contact with a workload cluster. After an
// outage or a change of endpoint there is a new one.
type Connection struct {
	// Config and HTTPClient build clients; use them together. Their requests
	// wait for the cluster, until the timeout or the end of the connection.
	Config     *rest.Config
	HTTPClient *http.Client
	// MaxObjectSilence is how long a watch of anything but Nodes may say nothing. No verdict hangs on one, so it gets longer.
	MaxObjectSilence time.Duration
	// Nodes follows the cluster's Nodes.
	Nodes *Nodes

	transport *transport
	core      corev1client.CoreV1Interface
	cancel    context.CancelFunc
	running   sync.WaitGroup
	// identity tells a rebuilt cluster from its predecessor at the same address.
	identity             types.UID
	openedAt, regainedAt time.Time
	// tooOld is whether its Kubernetes is older than Fleetwright supports.
	tooOld atomic.Bool
	// versionSettled belongs to the supervisor, which then asks for the version no more.
	versionSettled bool
}

// Identity is the UID of the cluster's namespace kube-system.
func (c *Connection) Identity() types.UID { return c.identity }

// RegainedAt is when the cluster or its Node watch last came back, or zero if
// this process has never lost either.
func (c *Connection) RegainedAt() time.Time {
	return latest(c.regainedAt, c.Nodes.cache.State().HealedAt)
}

// SeenSince is since when its Nodes have been watched without a break.
func (c *Connection) SeenSince() time.Time { return latest(c.openedAt, c.RegainedAt()) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Context ends with the connection. Tie watches to it.
func (c *Connection) Context() context.Context { return c.transport.ctx }

// dial returns a connection that has answered one probe.
func (s *supervisor) dial(ctx context.Context, config *rest.Config) (_ *Connection, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	c := &Connection{cancel: cancel, MaxObjectSilence: 2 * s.pool.options.MaxSilence}
	if c.transport, err = newTransport(ctx, config, s.pool.options.Timeout, s.suspect); err != nil {
		return nil, err
	}
	direct := c.transport.direct()
	c.Config, c.HTTPClient = direct.Config, direct.HTTPClient
	protobuf := rest.CopyConfig(c.Config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	if c.core, err = corev1client.NewForConfigAndClient(protobuf, c.HTTPClient); err != nil {
		return nil, err
	}
	if c.identity, err = c.probe(ctx); err != nil {
		return nil, err
	}
	if c.openedAt = time.Now(); s.lost {
		s.lost, s.regainedAt = false, c.openedAt
	}
	c.regainedAt = s.regainedAt
	c.Nodes = newNodes(c.core, s.pool.options, func(change Change) { s.pool.publish(s.key, change) })
	c.running.Go(func() { c.Nodes.cache.Run(ctx) })
	return c, nil
}

// probe reads an object, since a health endpoint would show neither that the
// credentials work nor that storage does.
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
