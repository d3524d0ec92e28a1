package rollout

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// fleet is an add-on's clusters, and the writes that they need.
type fleet struct {
	// won are the clusters in which the add-on has the slot.
	won condition.Clusters
	// lost are selected, but another add-on has the slot.
	lost condition.Clusters
	// leaving still run the add-on, and should not.
	leaving condition.Clusters
	// retaining keep objects that have left the add-on.
	retaining condition.Clusters
	// installs tell more of those that are won.
	installs []install
	// declined counts those that are selected, but lack the agent that the add-on follows.
	declined int

	// rollout is empty if the waves stand still. They have passed by those that are skipped.
	rollout waves.Output
	skipped condition.Clusters
	updated int32
	// unconfirmedRemoval is set while a removal from many clusters waits for a person.
	unconfirmedRemoval *condition.State

	revisionsInUse sets.Set[string]
	writes         []write
}

// write creates, updates or deletes one ClusterAddon.
type write struct {
	cluster string
	object  *v1alpha1.ClusterAddon
	delete  bool
}

// place is the add-on's slot in one Cluster.
type place struct {
	name      string
	cluster   *clusterv1.Cluster
	namespace *corev1.Namespace
	// current is the slot's ClusterAddon, whichever add-on it is for, or nil.
	current *v1alpha1.ClusterAddon
	held    *pause.Hold
	// reached is false where the add-on only keeps the slot through a move.
	reached bool
}

// planFleet decides what each Cluster in reach needs.
func (p *pass) planFleet(ctx context.Context) error {
	contest, err := p.Directory.Contest(ctx, p.slot)
	if err != nil {
		return err
	}
	if self := contest.Find(p.ref); self == nil || self.Object.GetGeneration() != p.addon.GetGeneration() {
		return apierrors.NewConflict(v1alpha1.GroupVersion.WithResource(p.ref.Kind).GroupResource(), p.ref.Name, errors.New("it changed during the pass"))
	}
	places, err := p.places(ctx)
	if err != nil {
		return err
	}
	p.pacer.Note(p.ref, len(places))
	var won, leaving []place
	for _, at := range places {
		p.noteRetained(at)
		if wins, leaves := p.classify(contest, at); wins {
			at.reached = contest.Find(p.ref).Reaches(at.namespace)
			won = append(won, at)
		} else if leaves {
			leaving = append(leaving, at)
		}
	}
	if p.addon.GetDeletionTimestamp() == nil {
		if err := p.planWaves(ctx, contest, won); err != nil {
			return err
		}
	}
	p.planRemovals(leaving)
	return nil
}

// places lists the living Clusters in reach. ClusterAddons of Clusters that are
// gone are left to the garbage collector.
func (p *pass) places(ctx context.Context) ([]place, error) {
	reach := reconcile.ClusterScope(p.ref.Namespace, p.Directory.ManagerNamespace)
	var clusters clusterv1.ClusterList
	if err := p.Client.List(ctx, &clusters, reach, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Clusters")
	}
	clusterAddons, err := p.Directory.ClusterAddons(ctx, reach, slots.InSlot(p.slot))
	if err != nil {
		return nil, err
	}
	hub, err := reconcile.GetNamespace(ctx, p.Client, p.Directory.ManagerNamespace)
	if err != nil {
		return nil, err
	}
	byKey := map[client.ObjectKey]*v1alpha1.ClusterAddon{}
	p.fleet.revisionsInUse = sets.New[string]()
	for i := range clusterAddons {
		clusterAddon := &clusterAddons[i]
		byKey[client.ObjectKeyFromObject(clusterAddon)] = clusterAddon
		if clusterAddon.Spec.Addon == p.ref && !clusterAddon.IsRemoved() {
			p.fleet.revisionsInUse.Insert(clusterAddon.Spec.Revision, clusterAddon.Status.AppliedRevision)
		}
		if change := clusterAddon.Spec.Change; change != nil && change.From != nil && change.From.Addon == p.ref {
			p.fleet.revisionsInUse.Insert(change.From.Revision)
		}
	}
	var places []place
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if cluster.DeletionTimestamp != nil {
			continue
		}
		p.fleet.revisionsInUse.Insert(strings.TrimSpace(cluster.Annotations[v1alpha1.PinAnnotationPrefix+p.slot]))
		namespace, err := reconcile.GetNamespace(ctx, p.Client, cluster.Namespace)
		if err != nil {
			return nil, err
		}
		places = append(places, place{
			name: client.ObjectKeyFromObject(cluster).String(), cluster: cluster, namespace: namespace,
			current: byKey[client.ObjectKey{Namespace: cluster.Namespace, Name: names.ClusterAddon(cluster.Name, p.slot)}],
			held:    pause.Check(pause.Delivery, cluster, hub),
		})
	}
	return places, nil
}

// classify notes a place that needs no write, and otherwise says whether the add-on has won it or is to leave it.
func (p *pass) classify(contest *slots.Contest, at place) (won, leaves bool) {
	note := func(clusters *condition.Clusters, state condition.State) {
		*clusters = append(*clusters, condition.ClusterState{Cluster: at.name, State: state})
	}
	winner, wanted := contest.Winner(at.current, at.cluster, at.namespace)
	isOurs := at.current != nil && at.current.Spec.Addon == p.ref
	installed := isOurs && !at.current.IsRemoved()
	deleted := p.addon.GetDeletionTimestamp() != nil
	self := contest.Find(p.ref)
	selected := !deleted && self.Wants(at.cluster, at.namespace)
	if !selected && self.Selects(at.cluster, at.namespace) {
		p.fleet.declined++
	}
	if isOurs && !installed && !wanted {
		p.planRetained(at)
	}
	switch {
	case winner == p.ref && deleted && p.suspension != "":
		note(&p.fleet.leaving, condition.Stalled.Because(v1alpha1.SuspendedReason, "The add-on is suspended: %s to let it go", p.suspension))
	case winner == p.ref:
		return !deleted, deleted
	case wanted && installed:
		note(&p.fleet.leaving, condition.Progressing.Because(v1alpha1.SupersededReason, "Waiting for %s to take the slot over: see its status", winner))
	case wanted && selected:
		note(&p.fleet.lost, superseded(contest, winner, at))
	case installed:
		return false, true
	case selected:
		p.noteInstall(at, p.notDelivered())
	}
	return false, false
}

func superseded(contest *slots.Contest, winner v1alpha1.AddonReference, at place) condition.State {
	if contest.Find(winner) == nil {
		return condition.Unknown.Because(v1alpha1.AddonMissingReason,
			"%s has the slot but is missing, as during a move: if it is gone for good, delete ClusterAddon %s", winner, at.current.Name)
	}
	return condition.Unknown.Because(v1alpha1.SupersededReason, "%s has the slot", winner)
}

func (p *pass) notDelivered() condition.State {
	if p.suspension != "" {
		return condition.Unknown.Because(v1alpha1.SuspendedReason, "Not delivered while the add-on is suspended: %s", p.suspension)
	}
	return condition.Progressing.Because(v1alpha1.ProgressingReason, "Waiting for the add-on to be valid")
}

// planWrite plans the write that gives the place this spec, and returns its state.
func (p *pass) planWrite(at place, spec v1alpha1.ClusterAddonSpec) condition.State {
	if at.held != nil {
		return condition.Unknown.Because(at.held.Reason, "%s", at.held.Message)
	}
	pending := condition.Progressing.Because(v1alpha1.ProgressingReason, "Waiting for delivery to take the change up")
	if at.current != nil && reconcile.IsLeftOver(at.current, at.cluster) {
		p.fleet.writes = append(p.fleet.writes, write{cluster: at.name, object: at.current.DeepCopy(), delete: true})
		return pending
	}
	// Nearly every place needs no write, so nothing is copied to find that out.
	desired := *cmp.Or(at.current, &v1alpha1.ClusterAddon{})
	desired.Namespace, desired.Name, desired.Spec = at.cluster.Namespace, names.ClusterAddon(at.cluster.Name, p.slot), spec
	p.recordHistory(&desired.Spec, at)
	desired.Labels = labels.Merge(desired.Labels, labels.Set{clusterv1.ClusterNameLabel: at.cluster.Name, v1alpha1.SlotLabel: p.slot})
	desired.OwnerReferences = []metav1.OwnerReference{reconcile.OwnedBy(at.cluster)}
	if at.current == nil || !hasSameOrders(&desired, at.current) {
		p.fleet.writes = append(p.fleet.writes, write{cluster: at.name, object: desired.DeepCopy()})
		return pending
	}
	if state, observed := condition.Get(at.current.Status.Conditions, at.current.Generation); observed {
		return state
	}
	return pending
}

func hasSameOrders(a, b *v1alpha1.ClusterAddon) bool {
	return maps.Equal(a.Labels, b.Labels) && slices.Equal(a.OwnerReferences, b.OwnerReferences) &&
		(reflect.DeepEqual(&a.Spec, &b.Spec) || equality.Semantic.DeepEqual(&a.Spec, &b.Spec))
}

// writeFleet makes the planned writes. One that fails holds up no other.
func (p *pass) writeFleet(ctx context.Context) error {
	errs := make([]error, len(p.fleet.writes))
	var group errgroup.Group
	group.SetLimit(16)
	for i, w := range p.fleet.writes {
		group.Go(func() error {
			errs[i] = errors.Wrapf(w.do(ctx, p.Client), "writing ClusterAddon %s", client.ObjectKeyFromObject(w.object))
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	for i, err := range errs {
		if reconcile.IsFailure(err) {
			failure := condition.Progressing.Because(v1alpha1.HubErrorReason, "%s", err)
			p.fleet.won.Replace(p.fleet.writes[i].cluster, failure)
			p.fleet.leaving.Replace(p.fleet.writes[i].cluster, failure)
		}
	}
	return kerrors.NewAggregate(errs)
}

func (w write) do(ctx context.Context, c client.Client) error {
	switch {
	case w.delete:
		return client.IgnoreNotFound(c.Delete(ctx, w.object, client.Preconditions{UID: &w.object.UID}))
	case w.object.ResourceVersion == "":
		return c.Create(ctx, w.object)
	}
	return client.IgnoreNotFound(c.Update(ctx, w.object))
}
