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

func (p *pass) describeOwner(ctx context.Context) (apply.Owner, error) {
	hubID, err := p.reconciler.hubID(ctx)
	if err != nil {
		return apply.Owner{}, err
	}
	owner := apply.Owner{
		Cluster:  client.ObjectKeyFromObject(p.cluster),
		UID:      p.cluster.UID,
		HadUID:   p.hadUID,
		HubID:    hubID,
		ServerID: p.link.Connection.Identity(),
	}

	spec := p.clusterAddon.Spec
	for _, assignedAt := range spec.AssignedAt {
		owner.AssignedAt = append(owner.AssignedAt, assignedAt.Time)
	}
	if spec.RemovalCalledOffAt != nil {
		owner.RemovalCalledOffAt = spec.RemovalCalledOffAt.UTC()
	}
	if spec.Removal != nil {
		owner.RemovalDecidedAt = spec.Removal.DecidedAt.Add(-time.Second) // It was rounded up.
	}
	// An annotation that is not a time claims nothing, and the status goes on asking for a claim.
	claim := strings.TrimSpace(p.cluster.Annotations[v1alpha1.ClaimAnnotation])
	owner.ClaimedAt, _ = time.Parse(time.RFC3339Nano, claim)

	if owner.ServerID == hubID {
		owner.MisdirectedAt, err = p.misdirectedAt(ctx, hubID)
	}
	return owner, err
}

// misdirectedAt returns since when the kubeconfig has led to the hub by mistake, or the zero time.
func (p *pass) misdirectedAt(ctx context.Context, hubID types.UID) (time.Time, error) {
	isMisdirected, err := p.isNotTheHub(ctx, hubID)
	if err != nil || !isMisdirected {
		return time.Time{}, err
	}
	since := p.clusterAddon.Status.ContestedAt
	if since != nil {
		return since.Time, nil
	}
	return p.reconciler.Clock.Now().Truncate(time.Microsecond), nil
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
	found, err := p.reconciler.Directory.ClusterAddons(ctx, ofCluster(client.ObjectKeyFromObject(p.cluster))...)
	isLeftOver := func(sibling v1alpha1.ClusterAddon) bool { return reconcile.IsLeftOver(&sibling, p.cluster) }
	return slices.DeleteFunc(found, isLeftOver), err
}

// hadUID reports whether the Cluster had a UID before a move. It asks the other slots too,
// because a slot that was added after the move does not know the earlier UIDs.
func (p *pass) hadUID(ctx context.Context, uid types.UID) (bool, error) {
	if slices.Contains(p.clusterAddon.Spec.ClusterUIDs, uid) {
		return true, nil
	}
	siblings, err := p.siblings(ctx)
	if err != nil {
		return false, err
	}
	for _, sibling := range siblings {
		if slices.Contains(sibling.Spec.ClusterUIDs, uid) {
			return true, nil
		}
	}
	return false, nil
}

// isNotTheHub tells a Cluster whose kubeconfig leads to the hub by mistake from a hub that
// manages itself. Such a Cluster has had another API server, or its Machines are not the hub's Nodes.
func (p *pass) isNotTheHub(ctx context.Context, hubID types.UID) (bool, error) {
	siblings, err := p.siblings(ctx)
	if err != nil {
		return false, err
	}
	for _, sibling := range siblings {
		serverID := sibling.Status.ServerID
		if serverID != "" && serverID != hubID {
			return true, nil
		}
	}

	machines, err := p.listMachines(ctx)
	if err != nil {
		return false, err
	}
	for nodeName := range facts.MachinesByNode(machines) {
		if p.link.Connection.Nodes.Get(nodeName) != nil {
			return false, nil
		}
	}
	return len(machines) > 0, nil
}
