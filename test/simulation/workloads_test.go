package simulation

// This file is the manager's way to the workload clusters and the BMCs.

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
	"github.com/fleetwright/fleetwright/controllers/repair"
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

// sight is what the manager knows of a workload cluster.
type sight struct {
	cachedNodes []client.Object
	// lost is set once the manager has noticed that the cluster is cut off.
	lost, wasCutOff bool
	regainedAt      time.Time
}

// watchNodes lets the Node cache fall behind now and then, and a partition go unnoticed for a while.
func (m *manager) watchNodes(c *cluster) {
	switch {
	case c.cutOff:
		c.wasCutOff = true
		if !c.lost && m.chance(40) {
			c.lost = true
			m.wakeCluster(c.name)
		}
	case c.wasCutOff:
		c.sight = sight{cachedNodes: c.api.objects[nodeKind], regainedAt: m.Now()}
		m.wakeCluster(c.name)
	case !isSameSlice(c.cachedNodes, c.api.objects[nodeKind]) && !m.mishap(25):
		c.cachedNodes = c.api.objects[nodeKind]
		m.wakeCluster(c.name)
	}
}

type workloads struct{ *manager }

func (w workloads) Connect(cluster *clusterv1.Cluster, _ string) state.Link {
	return w.Status(client.ObjectKeyFromObject(cluster))
}

func (w workloads) Status(key client.ObjectKey) state.Link {
	c := w.cluster(key.Name)
	if c.lost {
		return state.Link{Reason: v1alpha1.ClusterUnreachableReason, Message: "It does not answer"}
	}
	return state.Link{Workload: workload{w.manager, c}}
}

func (workloads) Release(string) {}

func (workloads) Subscribe(func(client.ObjectKey, remote.Change)) {}

type workload struct {
	manager *manager
	cluster *cluster
}

func (w workload) Identity() types.UID   { return types.UID(w.cluster.name) }
func (w workload) RegainedAt() time.Time { return w.cluster.regainedAt }
func (w workload) Nodes() state.Nodes    { return w }
func (w workload) Fresh() bool           { return true }
func (w workload) Problem() string       { return "" }

func (w workload) SeenSince() time.Time {
	if w.cluster.regainedAt.IsZero() {
		return w.manager.startedAt
	}
	return w.cluster.regainedAt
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
	return get[*corev1.Node](objects{nodeKind: w.cluster.cachedNodes}, name)
}

func (w workload) GetLive(_ context.Context, name string) (*corev1.Node, error) {
	if err := w.checkLink(); err != nil {
		return nil, err
	}
	return get[*corev1.Node](w.cluster.api.objects, name), nil
}

func (w workload) Client() (client.Client, error) {
	api := w.cluster.api
	return &storeClient{reads: api.objects, store: api, indexes: podsByNode, beforeRead: w.checkLink, around: w.write, admit: admitAll}, nil
}

func (w workload) Evict(_ context.Context, pod *corev1.Pod) error {
	return w.write(func() error {
		h := w.manager.hostOf(pod.Spec.NodeName)
		w.manager.checkAction(h, "evict", v1alpha1.ActionDrain)
		if h.drainBlocked {
			return apierrors.NewTooManyRequests("a disruption budget forbids it", 10)
		}
		return w.cluster.api.delete(pod)
	})
}

func admitAll(client.Object) error { return nil }

type bmcs struct{ *manager }

func (b bmcs) Switch(_ context.Context, _, providerID string) (repair.PowerSwitch, error) {
	for _, h := range b.hosts {
		if h.id == providerID && !h.noBMC {
			return powerSwitch{b.manager, h}, nil
		}
	}
	return nil, errors.New("no BMCSet has the host")
}

type powerSwitch struct {
	manager *manager
	host    *host
}

func (s powerSwitch) IsOff(context.Context) (bool, error) {
	if s.host.bmcDown || s.manager.mishap(10) {
		return false, errNoAnswer
	}
	return s.host.off, s.manager.checkAlive()
}

func (s powerSwitch) Set(_ context.Context, on bool) error {
	h := s.host
	if h.bmcDown || on && h.refusesOn {
		return errNoAnswer
	}
	err := s.manager.write(func() error {
		if !on {
			s.manager.checkAction(h, "power off", v1alpha1.ActionPowerCycle)
		}
		h.booting = on && (h.off || h.booting)
		h.off = !on
		s.manager.changes++
		return nil
	})
	// The BMC has obeyed, and may still fail to say so, for a long time too.
	if err == nil && s.manager.mishap(10) {
		h.bmcDown = s.manager.chance(50)
		return errNoAnswer
	}
	return err
}
