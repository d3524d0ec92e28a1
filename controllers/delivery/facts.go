package delivery

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/common/condition"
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
func (p *pass) gatherer(cluster *apply.Cluster) facts.Gatherer {
	return facts.Gatherer{
		Cluster:        p.cluster,
		Workload:       cluster,
		Nodes:          p.link.Connection.Nodes.List,
		Machines:       p.listMachines,
		BareMetalHosts: p.listBareMetalHosts,
		Secrets:        p.Data,
		TrackNodeSecrets: func(secrets []inputs.Source) {
			p.nodeInputs.Track(p.request, secrets...)
		},
	}
}

// machineChanged passes the updates that change a template's view of a Machine.
func machineChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*clusterv1.Machine)
		after, _ := e.ObjectNew.(*clusterv1.Machine)
		sameMetadata := maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations)
		return !sameMetadata || before.Generation != after.Generation || before.Status.NodeRef != after.Status.NodeRef
	}}
}

func (p *pass) listMachines(ctx context.Context) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	ofCluster := client.MatchingFields{machineIndex: p.cluster.Name}
	err := p.Client.List(ctx, &list, client.InNamespace(p.cluster.Namespace), ofCluster, client.UnsafeDisableDeepCopy)
	return list.Items, errors.Wrap(err, "listing Machines")
}

// hostList is one namespace's BareMetalHosts.
type hostList struct {
	mu       sync.Mutex
	listedAt time.Time
	hosts    facts.BareMetalHosts
}

// listBareMetalHosts returns a recent list, and asks for a pass when that has run out.
func (p *pass) listBareMetalHosts(ctx context.Context) (facts.BareMetalHosts, error) {
	stored, _ := p.hostLists.LoadOrStore(p.cluster.Namespace, &hostList{})
	list, _ := stored.(*hostList)
	list.mu.Lock()
	defer list.mu.Unlock()

	if p.Clock.Since(list.listedAt) > hostListLifetime {
		hosts, err := facts.ListBareMetalHosts(ctx, p.Live, p.cluster.Namespace)
		if err != nil {
			return nil, err
		}
		list.hosts = hosts
		list.listedAt = p.Clock.Now()
	}
	p.queue.AddAfter(p.request, hostListLifetime+time.Second)
	return list.hosts, nil
}

// awaitNodes holds a render back while the Nodes are not known: without them,
// every profile would seem to have lost its nodes.
func (p *pass) awaitNodes() (_ outcome, waits bool) {
	nodes := p.link.Connection.Nodes
	if nodes.Fresh() {
		return outcome{}, false
	}
	if problem := nodes.Problem(); problem != "" {
		return waiting(condition.Unknown.Because(v1alpha1.NodesStaleReason, "Nothing is changed while the Nodes cannot be watched: %s", problem)), true
	}
	return p.connecting("Listing the Nodes"), true
}
