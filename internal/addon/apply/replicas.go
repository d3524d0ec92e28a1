package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

var autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

var firstOrdinal = fieldref.Pointer{"spec", "ordinals", "start"}

func (p *pass) ownsReplicas(i *item) bool {
	return p.liveOwnership(i).ours.Has(fieldpath.MakePathOrDie("spec", "replicas"))
}

func setsReplicas(object *unstructured.Unstructured) bool {
	_, isSet, _ := unstructured.NestedFieldNoCopy(object.Object, replicas...)
	return isSet
}

// takesReplicas reports whether a write will set replicas that have been somebody else's.
func (p *pass) takesReplicas(i *item) bool {
	return i.live != nil && setsReplicas(i.desired) && !p.ownsReplicas(i)
}

// takeReplicasBack is for a rollback to a revision that sets no replicas. The workload gets the
// number that it had before, unless an autoscaler is to take over or claims would be lost.
func (p *pass) takeReplicasBack(ctx context.Context, i *item) error {
	isLeaving := p.request.Rollback && i.live != nil && !setsReplicas(i.desired) && p.ownsReplicas(i)
	if !isLeaving || deletesClaims(i.desired, "whenScaled") {
		return nil
	}
	if autoscaled, err := p.isAutoscaled(ctx, i); err != nil || autoscaled {
		return err
	}
	before := p.inventory.entries[i.key].ReplicasBefore
	if before == 0 {
		i.resetsReplicas = true
		return nil
	}
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, before)
	scaled, err := p.client(i).Patch(ctx, i.key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: releasedManager})
	if err == nil {
		i.live = scaled
	}
	return err
}

func (p *pass) isAutoscaled(ctx context.Context, i *item) (bool, error) {
	var autoscalers []unstructured.Unstructured
	if resource, served := p.apis.anyVersion(autoscalerKind); served {
		list, err := p.cluster.dynamic.Resource(resource.GroupVersionResource).Namespace(i.key.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, errors.Wrap(err, "listing autoscalers")
		}
		autoscalers = list.Items
	}
	for _, other := range p.items {
		autoscalers = append(autoscalers, *other.desired)
	}
	return slices.ContainsFunc(autoscalers, func(autoscaler unstructured.Unstructured) bool {
		return autoscaler.GetNamespace() == i.key.Namespace && stringAt(&autoscaler, "spec", "scaleTargetRef", "name") == i.key.Name
	}), nil
}

// wouldScaleClaimsAway reports whether a write would take ordinals from a StatefulSet at the
// cost of their claims. Only an edit of the add-on's own numbers asks for that.
func (p *pass) wouldScaleClaimsAway(i *item) bool {
	if p.DeleteData || i.live == nil || !i.key.is("apps", "StatefulSet") || !deletesClaims(i.desired, "whenScaled") {
		return false
	}
	object := p.toApply(i)
	liveFirst, liveCount := integerAt(i.live, firstOrdinal...), integerAt(i.live, replicas...)
	first, count := integerAt(object, firstOrdinal...), liveCount
	if setsReplicas(object) {
		count = integerAt(object, replicas...)
	}
	losesOrdinals := liveCount > 0 && (first > liveFirst || first+count < liveFirst+liveCount)
	isEdit := i.need == needsChange && !p.request.Rollback
	undoesOthersScaling := count < liveCount && !p.ownsReplicas(i)
	return losesOrdinals && (!isEdit || undoesOthersScaling)
}
