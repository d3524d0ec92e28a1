package delivery

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=list

const (
	machineIndex = "delivery.cluster"
	// hostListLifetime is how long a list of BareMetalHosts is used. No watch follows
	// them, since most hubs do not have the kind.
	hostListLifetime = 30 * time.Second
)

// gatherer reads the cluster's facts from the manager's caches.
func (p *pass) gatherer(engine *apply.Cluster) facts.Gatherer {
	return facts.Gatherer{
		Cluster:        p.heldCluster(),
		Workload:       engine,
		Nodes:          p.listNodes,
		Machines:       p.listMachines,
		BareMetalHosts: p.listBareMetalHosts,
		Secrets:        p.reconciler.Data,
		TrackNodeSecrets: func(secrets []inputs.Source) {
			p.reconciler.nodeSecrets.Track(p.request, secrets...)
		},
	}
}

// listNodes sorts the Nodes, so that the same Nodes are the same facts.
func (p *pass) listNodes() []*corev1.Node {
	nodes := p.link.Connection.Nodes.List()
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

func (p *pass) listMachines(ctx context.Context) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	ofCluster := client.MatchingFields{machineIndex: p.cluster.Name}
	err := p.reconciler.Client.List(ctx, &list, client.InNamespace(p.cluster.Namespace), ofCluster, client.UnsafeDisableDeepCopy)
	return list.Items, errors.Wrap(err, "listing Machines")
}

// hostList is one namespace's BareMetalHosts.
type hostList struct {
	mu       sync.Mutex
	listedAt time.Time
	hosts    facts.BareMetalHosts
}

// listBareMetalHosts returns a recent list, and asks for another pass when the list has expired.
func (p *pass) listBareMetalHosts(ctx context.Context) (facts.BareMetalHosts, error) {
	stored, _ := p.reconciler.hostLists.LoadOrStore(p.cluster.Namespace, &hostList{})
	list, _ := stored.(*hostList)
	list.mu.Lock()
	defer list.mu.Unlock()

	if p.reconciler.Clock.Since(list.listedAt) > hostListLifetime {
		hosts, err := facts.ListBareMetalHosts(ctx, p.reconciler.Live, p.cluster.Namespace)
		if err != nil {
			return nil, err
		}
		list.hosts = hosts
		list.listedAt = p.reconciler.Clock.Now()
	}
	p.reconciler.queue.AddAfter(p.request, hostListLifetime+time.Second)
	return list.hosts, nil
}
