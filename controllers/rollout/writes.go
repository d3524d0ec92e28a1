package rollout

import (
	"context"
	"reflect"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// concurrentWrites is how many ClusterAddons one pass writes at a time.
const concurrentWrites = 16

var awaitingDelivery = condition.Progressing.Because(v1alpha1.ProgressingReason, "Waiting for delivery to take the change up")

// write creates, updates or deletes one ClusterAddon.
type write struct {
	cluster string
	object  *v1alpha1.ClusterAddon
	delete  bool
}

// planWrite plans the write that gives a target this spec, and returns the target's state.
// reported is true if no write is needed, and the state is delivery's answer to that spec.
func (p *pass) planWrite(t target, spec v1alpha1.ClusterAddonSpec) (state condition.State, reported bool) {
	if t.hold != nil {
		return holdState(t.hold), false
	}
	if t.current != nil && reconcile.IsLeftOver(t.current, t.cluster) {
		p.fleet.writes = append(p.fleet.writes, write{cluster: t.name, object: t.current.DeepCopy(), delete: true})
		return awaitingDelivery, false
	}

	p.recordAssignment(&spec, t)
	if t.current == nil || !p.hasMetadata(t) || !isEqual(&t.current.Spec, &spec) {
		p.fleet.writes = append(p.fleet.writes, write{cluster: t.name, object: p.newClusterAddon(t, &spec)})
		return awaitingDelivery, false
	}

	state, reported = condition.Get(t.current.Status.Conditions, t.current.Generation)
	if !reported {
		return awaitingDelivery, false
	}
	return state, true
}

func holdState(hold *pause.Hold) condition.State {
	return condition.Unknown.Because(hold.Reason, "%s", hold.Message)
}

// newClusterAddon returns a copy of the target's ClusterAddon, or a new ClusterAddon, with a copy of this spec.
func (p *pass) newClusterAddon(t target, spec *v1alpha1.ClusterAddonSpec) *v1alpha1.ClusterAddon {
	var desired v1alpha1.ClusterAddon
	if t.current != nil {
		desired = *t.current
	}
	desired.Namespace = t.cluster.Namespace
	desired.Name = names.ClusterAddon(t.cluster.Name, p.slot)
	desired.Labels = labels.Merge(desired.Labels, labels.Set{clusterv1.ClusterNameLabel: t.cluster.Name, v1alpha1.SlotLabel: p.slot})
	desired.OwnerReferences = []metav1.OwnerReference{reconcile.OwnedBy(t.cluster)}
	desired.Spec = *spec
	return desired.DeepCopy()
}

// hasMetadata reports whether the target's ClusterAddon has the labels and the owner that newClusterAddon gives it.
func (p *pass) hasMetadata(t target) bool {
	hasLabels := t.current.Labels[clusterv1.ClusterNameLabel] == t.cluster.Name && t.current.Labels[v1alpha1.SlotLabel] == p.slot
	return hasLabels && slices.Equal(t.current.OwnerReferences, []metav1.OwnerReference{reconcile.OwnedBy(t.cluster)})
}

// isEqual compares as the API server would. reflect.DeepEqual is much faster, and nearly always has the answer.
func isEqual[T any](a, b *T) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}

// writeClusterAddons makes the planned writes. A write that fails holds up no other.
func (p *pass) writeClusterAddons(ctx context.Context) error {
	errs := make([]error, len(p.fleet.writes))
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for i, w := range p.fleet.writes {
		group.Go(func() error {
			errs[i] = errors.Wrapf(p.send(ctx, w), "writing ClusterAddon %s", client.ObjectKeyFromObject(w.object))
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.

	failures := map[string]condition.State{}
	for i, err := range errs {
		if reconcile.IsFailure(err) {
			failures[p.fleet.writes[i].cluster] = condition.Progressing.Because(v1alpha1.HubErrorReason, "%s", err)
		}
	}
	p.fleet.won.Replace(failures)
	p.fleet.leaving.Replace(failures)
	return kerrors.NewAggregate(errs)
}

func (p *pass) send(ctx context.Context, w write) error {
	switch {
	case w.delete:
		return client.IgnoreNotFound(p.Client.Delete(ctx, w.object, client.Preconditions{UID: &w.object.UID}))
	case w.object.ResourceVersion == "":
		return p.creations.create(ctx, p.Client, w.object)
	}
	// One empty entry turns the tracking of fields off, which makes every later write cheaper. Nobody applies a ClusterAddon.
	w.object.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	return client.IgnoreNotFound(p.Client.Update(ctx, w.object))
}
