package rollout

import (
	"context"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// fleet is an add-on's clusters, and the writes that they need.
type fleet struct {
	// won are the clusters in which the add-on has the slot, and installs has their details.
	won      condition.Clusters
	installs []extension.Install
	// lost are selected, but another add-on has the slot.
	lost condition.Clusters
	// leaving still run the add-on, and should not.
	leaving condition.Clusters
	// yielding are those of them that another add-on has yet to take over.
	yielding []target
	// retaining keep objects that have left the add-on.
	retaining condition.Clusters
	// expiring have a chart's certificate that is near its end.
	expiring condition.Clusters
	// declined counts the selected clusters that lack the agent which the add-on follows.
	declined int

	// waves is the planner's output. It is empty while the add-on is suspended or has no revision.
	waves waves.Output
	// credentials is its output for the credentials. It is empty unless they change.
	credentials waves.Output
	// gates are the clusters' results of the add-on's own gates.
	gates []v1alpha1.PlacedGateResult
	// skipped are the clusters that the waves do not wait for.
	skipped condition.Clusters
	// updated counts the clusters that have been given the current revision.
	updated int32
	// available counts the clusters in which the add-on works, at any revision.
	available int32
	// unconfirmedRemoval is set while a removal from many clusters waits for a person.
	unconfirmedRemoval *condition.State

	revisionsInUse sets.Set[string]
	writes         []write
}

// target is the add-on's slot in one Cluster.
type target struct {
	// name is the Cluster's namespace/name.
	name      string
	cluster   *clusterv1.Cluster
	namespace *corev1.Namespace
	// current is the slot's ClusterAddon, whichever add-on it is for, or nil.
	current *v1alpha1.ClusterAddon
	// hold is the pause or freeze that stops delivery there, or nil.
	hold *pause.Hold
	// inReach is false where the add-on only keeps the slot through a move.
	inReach bool
}

func (t target) with(state condition.State) condition.ClusterState {
	return condition.ClusterState{Cluster: t.name, State: state}
}

// isGiven reports whether the target's ClusterAddon is for this add-on.
func (t target) isGiven(ref v1alpha1.AddonReference) bool {
	return t.current != nil && t.current.Spec.Addon == ref
}

// active returns the target's ClusterAddon. It returns nil if there is none, if it belongs to
// an earlier Cluster of this name, or if it only lists retained objects.
func (t target) active() *v1alpha1.ClusterAddon {
	if t.current == nil || reconcile.IsLeftOver(t.current, t.cluster) || t.current.IsRemoved() {
		return nil
	}
	return t.current
}

// pin returns the Cluster's annotation that holds a slot at a revision.
func (t target) pin(slot string) (revision string, pinned bool) {
	revision, pinned = t.cluster.Annotations[v1alpha1.PinAnnotationPrefix+slot]
	return strings.TrimSpace(revision), pinned
}

// clusterScope limits a list to the namespaces in which the add-on can have Clusters.
func (p *pass) clusterScope() client.InNamespace {
	return reconcile.ClusterScope(p.ref.Namespace, p.Directory.ManagerNamespace)
}

// planFleet decides what each Cluster in scope needs. It writes nothing.
func (p *pass) planFleet(ctx context.Context) error {
	startedAt := time.Now()
	contest, err := p.Directory.Contest(ctx, p.slot)
	if err != nil {
		return err
	}
	self := contest.Find(p.ref)
	if self == nil || self.Object.GetGeneration() != p.addon.GetGeneration() {
		resource := v1alpha1.GroupVersion.WithResource(p.ref.Kind).GroupResource()
		return apierrors.NewConflict(resource, p.ref.Name, errors.New("it changed during the pass"))
	}
	targets, err := p.listTargets(ctx)
	if err != nil {
		return err
	}
	defer func() { p.debouncer.Record(p.ref, len(targets), time.Since(startedAt)) }()

	won := make([]target, 0, len(targets))
	var leaving []target
	for _, t := range targets {
		p.noteRetained(t)
		p.noteExpiring(t)
		p.noteGates(t)
		switch p.classify(contest, t) {
		case wins:
			t.inReach = self.Reaches(t.namespace)
			won = append(won, t)
		case leaves:
			leaving = append(leaving, t)
		case staysOut:
		}
	}
	if !p.isDeleted() {
		if err := p.planWaves(ctx, contest, won); err != nil {
			return err
		}
	}
	p.planRemovals(leaving)
	return nil
}

// listTargets lists the Clusters in scope that are not being deleted. The ClusterAddons
// of Clusters that are gone are left to the garbage collector.
func (p *pass) listTargets(ctx context.Context) ([]target, error) {
	var clusters clusterv1.ClusterList
	if err := p.Client.List(ctx, &clusters, p.clusterScope(), client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Clusters")
	}
	clusterAddons, err := p.Directory.ClusterAddons(ctx, p.clusterScope(), slots.InSlot(p.slot))
	if err != nil {
		return nil, err
	}
	managerNamespace, err := reconcile.GetNamespace(ctx, p.Client, p.Directory.ManagerNamespace)
	if err != nil {
		return nil, err
	}

	p.fleet.revisionsInUse = sets.New[string]()
	byKey := make(map[client.ObjectKey]*v1alpha1.ClusterAddon, len(clusterAddons))
	for i := range clusterAddons {
		byKey[client.ObjectKeyFromObject(&clusterAddons[i])] = &clusterAddons[i]
		p.noteRevisionsInUse(&clusterAddons[i])
	}

	targets := make([]target, 0, len(clusters.Items))
	namespaces := map[string]*corev1.Namespace{}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if cluster.DeletionTimestamp != nil {
			continue
		}
		if namespaces[cluster.Namespace] == nil {
			namespaces[cluster.Namespace], err = reconcile.GetNamespace(ctx, p.Client, cluster.Namespace)
			if err != nil {
				return nil, err
			}
		}
		t := target{
			name:      client.ObjectKeyFromObject(cluster).String(),
			cluster:   cluster,
			namespace: namespaces[cluster.Namespace],
			current:   byKey[slots.ClusterAddonKey(cluster, p.slot)],
			hold:      pause.Check(pause.Delivery, cluster, managerNamespace),
		}
		if pinnedRevision, pinned := t.pin(p.slot); pinned {
			p.fleet.revisionsInUse.Insert(pinnedRevision)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// noteRevisionsInUse notes the revisions that a cluster runs, is to run, or may go back to.
func (p *pass) noteRevisionsInUse(clusterAddon *v1alpha1.ClusterAddon) {
	if clusterAddon.Spec.Addon == p.ref && !clusterAddon.IsRemoved() {
		p.fleet.revisionsInUse.Insert(clusterAddon.Spec.Revision, clusterAddon.Status.AppliedRevision)
	}
	change := contentChange(&clusterAddon.Spec)
	if change != nil && change.From != nil && change.From.Addon == p.ref {
		p.fleet.revisionsInUse.Insert(change.From.Revision)
	}
}

// standing is what the add-on has to do in one cluster.
type standing int

const (
	// staysOut means nothing, at least for now.
	staysOut standing = iota
	// wins means to install or update.
	wins
	// leaves means to remove.
	leaves
)

// classify returns the add-on's standing in a cluster. Where it stays out, classify notes why.
func (p *pass) classify(contest *slots.Contest, t target) standing {
	self := contest.Find(p.ref)
	winner, hasWinner := contest.Winner(t.current, t.cluster, t.namespace)
	installed := t.isGiven(p.ref) && !t.current.IsRemoved()
	onlyRetains := t.isGiven(p.ref) && !installed
	selected := !p.isDeleted() && self.Wants(t.cluster, t.namespace)

	if !selected && self.Selects(t.cluster, t.namespace) {
		p.fleet.declined++
	}
	if onlyRetains && !hasWinner {
		p.planRetained(t)
	}

	switch {
	case winner == p.ref && !p.isDeleted():
		return wins
	case winner == p.ref && p.suspension == "":
		return leaves
	case winner == p.ref:
		suspended := condition.Stalled.Because(v1alpha1.SuspendedReason, "The add-on is suspended: %s to let it go", p.suspension)
		p.fleet.leaving = append(p.fleet.leaving, t.with(suspended))
	case hasWinner && installed:
		handover := condition.Progressing.Because(v1alpha1.SupersededReason, "Waiting for %s to take the slot over: see its status", winner)
		p.fleet.leaving = append(p.fleet.leaving, t.with(handover))
		if t.active() != nil && t.current.Spec.Removal == nil {
			p.fleet.yielding = append(p.fleet.yielding, t)
		}
	case hasWinner && selected:
		p.fleet.lost = append(p.fleet.lost, t.with(superseded(contest, winner, t)))
	case installed:
		return leaves
	case selected:
		p.noteInstall(t, p.notDelivered())
	}
	return staysOut
}

func superseded(contest *slots.Contest, winner v1alpha1.AddonReference, t target) condition.State {
	if contest.Find(winner) == nil {
		return condition.Unknown.Because(v1alpha1.AddonMissingReason,
			"%s has the slot but is missing, as during a move: if it is gone for good, delete ClusterAddon %s", winner, t.current.Name)
	}
	return condition.Unknown.Because(v1alpha1.SupersededReason, "%s has the slot", winner)
}

func (p *pass) notDelivered() condition.State {
	if p.suspension != "" {
		return condition.Unknown.Because(v1alpha1.SuspendedReason, "Not delivered while the add-on is suspended: %s", p.suspension)
	}
	return condition.Progressing.Because(v1alpha1.ProgressingReason, "Waiting for the add-on to be valid")
}

// noStatus is the status of a ClusterAddon that is missing, or is another add-on's.
var noStatus = &v1alpha1.ClusterAddonStatus{}

// noteInstall counts a cluster among those that the add-on has won.
func (p *pass) noteInstall(t target, state condition.State) {
	install := extension.Install{ClusterState: t.with(state), Labels: t.cluster.Labels, Status: noStatus}
	if t.isGiven(p.ref) {
		install.Status = &t.current.Status
		install.UpToDate = t.current.Status.AppliedRevision == p.record.Spec.CurrentRevision
	}
	p.fleet.won = append(p.fleet.won, install.ClusterState)
	p.fleet.installs = append(p.fleet.installs, install)
}
