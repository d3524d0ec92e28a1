package simulation

// This file stands in for the manager's connections to the workload clusters.

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/remote"
)

var (
	errNoAnswer = &url.Error{Op: "Get", Err: errors.New("no answer")}

	nodeKind   = reflect.TypeFor[*corev1.Node]()
	podsByNode = indexes{{reflect.TypeFor[*corev1.Pod](), "spec.nodeName"}: func(pod client.Object) []string {
		return []string{pod.(*corev1.Pod).Spec.NodeName}
	}}
)

// nodeWatch is what the manager knows of a workload cluster.
type nodeWatch struct {
	cachedNodes []client.Object
	// isOutageNoticed is set once the manager has noticed that the cluster is cut off.
	isOutageNoticed bool
	wasCutOff       bool
	regainedAt      time.Time
}

// watchNodes lets the Node cache fall behind now and then, and a partition go unnoticed for a while.
func (m *manager) watchNodes(c *cluster) {
	switch {
	case c.cutOff:
		c.watch.wasCutOff = true
		if !c.watch.isOutageNoticed && m.fleet.chance(40) {
			c.watch.isOutageNoticed = true
			m.wakeCluster(c.name)
		}
	case c.watch.wasCutOff:
		c.watch = nodeWatch{cachedNodes: c.api.objects[nodeKind], regainedAt: m.fleet.Now()}
		m.wakeCluster(c.name)
	case !isSameSlice(c.watch.cachedNodes, c.api.objects[nodeKind]) && !m.fleet.glitch(25):
		c.watch.cachedNodes = c.api.objects[nodeKind]
		m.wakeCluster(c.name)
	}
}

// workloads implements state.Workloads.
type workloads struct{ manager *manager }

func (w workloads) Connect(cluster *clusterv1.Cluster, _ string) state.Link {
	return w.Status(client.ObjectKeyFromObject(cluster))
}

func (w workloads) Status(key client.ObjectKey) state.Link {
	c := w.manager.fleet.cluster(key.Name)
	if c.watch.isOutageNoticed {
		return state.Link{Reason: v1alpha1.ClusterUnreachableReason, Message: "It does not answer"}
	}
	return state.Link{Workload: workload{w.manager, c}}
}

func (workloads) Release(string) {}

func (workloads) Subscribe(func(client.ObjectKey, remote.Change)) {}

// workload implements state.Workload and state.Nodes.
type workload struct {
	manager *manager
	cluster *cluster
}

func (w workload) Identity() types.UID   { return types.UID(w.cluster.name) }
func (w workload) RegainedAt() time.Time { return w.cluster.watch.regainedAt }
func (w workload) Nodes() state.Nodes    { return w }
func (w workload) Fresh() bool           { return true }
func (w workload) Problem() string       { return "" }

func (w workload) SeenSince() time.Time {
	if w.cluster.watch.regainedAt.IsZero() {
		return w.manager.startedAt
	}
	return w.cluster.watch.regainedAt
}

func (w workload) checkLink() error {
	if w.cluster.cutOff {
		return errNoAnswer
	}
	return w.manager.checkAlive()
}

func (w workload) write(effect func() error) error {
	if err := w.checkLink(); err != nil {
		return err
	}
	return w.manager.write(effect)
}

func (w workload) Get(name string) *corev1.Node {
	return get[*corev1.Node](objects{nodeKind: w.cluster.watch.cachedNodes}, name)
}

func (w workload) GetLive(_ context.Context, name string) (*corev1.Node, error) {
	if err := w.checkLink(); err != nil {
		return nil, err
	}
	return get[*corev1.Node](w.cluster.api.objects, name), nil
}

func (w workload) Client() (client.Client, error) {
	api := w.cluster.api
	return &storeClient{
		reads:       api.objects,
		store:       api,
		indexes:     podsByNode,
		beforeRead:  w.checkLink,
		aroundWrite: w.write,
		admit:       admitAll,
	}, nil
}

func (w workload) Evict(_ context.Context, pod *corev1.Pod) error {
	return w.write(func() error {
		h := w.manager.fleet.hostOf(pod.Spec.NodeName)
		w.manager.fleet.checkAction(h, "evict", v1alpha1.ActionDrain)
		if h.drainBlocked {
			return apierrors.NewTooManyRequests("a disruption budget forbids it", 10)
		}
		return w.cluster.api.delete(pod)
	})
}

func admitAll(client.Object) error { return nil }
