package delivery

// This file gathers what the hub knows of who a Cluster is. The apply engine
// compares that with what the workload cluster has on record.

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

func (p *pass) owner(ctx context.Context) (apply.Owner, error) {
	hubID, err := p.hubID(ctx)
	if err != nil {
		return apply.Owner{}, err
	}
	owner := apply.Owner{
		Cluster: client.ObjectKeyFromObject(p.cluster), UID: p.cluster.UID, HadUID: p.hadUID,
		HubID: hubID, ServerID: p.link.Connection.Identity(),
	}
	for _, at := range p.clusterAddon.Spec.AssignedAt {
		owner.AssignedAt = append(owner.AssignedAt, at.Time)
	}
	if at := p.clusterAddon.Spec.RemovalCalledOffAt; at != nil {
		owner.RemovalCalledOffAt = at.UTC()
	}
	if removal := p.clusterAddon.Spec.Removal; removal != nil {
		owner.RemovalDecidedAt = removal.DecidedAt.Add(-time.Second) // It was rounded up.
	}
	// A claim that is no time claims nothing, and the status goes on asking for one.
	owner.ClaimedAt, _ = time.Parse(time.RFC3339Nano, strings.TrimSpace(p.cluster.Annotations[v1alpha1.ClaimAnnotation]))
	if owner.ServerID != hubID {
		return owner, nil
	}
	misdirected, err := p.isAnotherCluster(ctx, hubID)
	if misdirected {
		owner.MisdirectedAt = p.Clock.Now().Truncate(time.Microsecond)
		if since := p.clusterAddon.Status.ContestedAt; since != nil {
			owner.MisdirectedAt = since.Time
		}
	}
	return owner, err
}

// hubID is the UID of the hub's namespace kube-system.
func (r *Reconciler) hubID(ctx context.Context) (types.UID, error) {
	system, err := reconcile.GetNamespace(ctx, r.Client, metav1.NamespaceSystem)
	return system.UID, err
}

// isOnHub reports whether a Cluster's kubeconfig leads to the hub's own API server.
func (r *Reconciler) isOnHub(ctx context.Context, cluster client.ObjectKey) bool {
	connection := r.Pool.Status(cluster).Connection
	hubID, err := r.hubID(ctx)
	return err == nil && connection != nil && connection.Identity() == hubID
}

// siblings returns all ClusterAddons of this Cluster.
func (p *pass) siblings(ctx context.Context) ([]v1alpha1.ClusterAddon, error) {
	found, err := p.Directory.ClusterAddons(ctx, client.InNamespace(p.cluster.Namespace), client.MatchingFields{clusterIndex: p.cluster.Name})
	return slices.DeleteFunc(found, func(sibling v1alpha1.ClusterAddon) bool { return reconcile.IsLeftOver(&sibling, p.cluster) }), err
}

// hadUID asks the other slots too: one that was added after a move does not know the UIDs from before.
func (p *pass) hadUID(ctx context.Context, uid types.UID) (bool, error) {
	if slices.Contains(p.clusterAddon.Spec.ClusterUIDs, uid) {
		return true, nil
	}
	siblings, err := p.siblings(ctx)
	return slices.ContainsFunc(siblings, func(sibling v1alpha1.ClusterAddon) bool { return slices.Contains(sibling.Spec.ClusterUIDs, uid) }), err
}

// isAnotherCluster tells a kubeconfig that leads to the hub by mistake from that of a
// hub which is its own Cluster. The Cluster has had another API server, or its Machines are not the hub's.
func (p *pass) isAnotherCluster(ctx context.Context, hubID types.UID) (bool, error) {
	siblings, err := p.siblings(ctx)
	if err != nil {
		return false, err
	}
	for _, sibling := range siblings {
		if id := sibling.Status.ServerID; id != "" && id != hubID {
			return true, nil
		}
	}
	machines, err := p.listMachines(ctx)
	for name := range facts.MachinesByNode(machines) {
		if p.link.Connection.Nodes.Get(name) != nil {
			return false, err
		}
	}
	return len(machines) > 0, err
}
