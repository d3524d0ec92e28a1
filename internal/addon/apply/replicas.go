package apply

// This file handles spec.replicas, which add-ons share with autoscalers and with people.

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

var (
	autoscalerKind    = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	replicasField     = fieldref.Pointer{"spec", "replicas"}
	firstOrdinalField = fieldref.Pointer{"spec", "ordinals", "start"}
)

func (p *pass) ownsReplicas(i *item) bool {
	return p.liveOwnership(i).ours.Has(fieldpath.MakePathOrDie("spec", "replicas"))
}

func setsReplicas(object *unstructured.Unstructured) bool {
	_, isSet, _ := unstructured.NestedFieldNoCopy(object.Object, replicasField...)
	return isSet
}

// takesReplicas reports whether a write will set replicas that have been somebody else's.
func (p *pass) takesReplicas(i *item) bool {
	return i.live != nil && setsReplicas(i.desired) && !p.ownsReplicas(i)
}

// restoreReplicas is for a rollback to a revision that sets no replicas. The workload gets the
// number that it had before, unless an autoscaler is to take over or claims would be lost.
func (p *pass) restoreReplicas(ctx context.Context, i *item) error {
	if !p.request.Rollback || i.live == nil {
		return nil
	}
	dropsReplicas := !setsReplicas(i.desired) && p.ownsReplicas(i)
	if !dropsReplicas || deletesClaims(i.desired, whenScaled) {
		return nil
	}
	isAutoscaled, err := p.isAutoscaled(ctx, i)
	if err != nil || isAutoscaled {
		return err
	}

	before := p.inventory.entries[i.key].ReplicasBefore
	if before == 0 {
		i.resetsReplicas = true
		return nil
	}
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, before)
	scaled, err := p.client(i).Patch(ctx, i.key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: releasedManager})
	if err != nil {
		return err
	}
	i.live = scaled
	return nil
}

// isAutoscaled reports whether a live autoscaler, or any desired object, names the item as its target.
func (p *pass) isAutoscaled(ctx context.Context, i *item) (bool, error) {
	var candidates []unstructured.Unstructured
	if autoscalers, ok := p.apis.anyVersion(autoscalerKind); ok {
		list, err := p.cluster.client(autoscalers, i.key.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, errors.Wrap(err, "listing autoscalers")
		}
		candidates = list.Items
	}
	for _, other := range p.items {
		candidates = append(candidates, *other.desired)
	}

	targetsItem := func(candidate unstructured.Unstructured) bool {
		target := stringAt(&candidate, "spec", "scaleTargetRef", "name")
		return candidate.GetNamespace() == i.key.Namespace && target == i.key.Name
	}
	return slices.ContainsFunc(candidates, targetsItem), nil
}

// wouldScaleClaimsAway reports whether a write would take ordinals from a StatefulSet at the
// cost of their claims, unasked. Only an edit of the add-on's own numbers asks for that.
func (p *pass) wouldScaleClaimsAway(i *item) bool {
	hasClaimsAtRisk := i.live != nil && i.key.is("apps", "StatefulSet") && deletesClaims(i.desired, whenScaled)
	if p.slot.DeleteData || !hasClaimsAtRisk {
		return false
	}

	liveFirst := integerAt(i.live, firstOrdinalField...)
	liveCount := integerAt(i.live, replicasField...)
	object := p.objectToApply(i)
	first := integerAt(object, firstOrdinalField...)
	count := liveCount
	if setsReplicas(object) {
		count = integerAt(object, replicasField...)
	}

	losesOrdinals := liveCount > 0 && (first > liveFirst || first+count < liveFirst+liveCount)
	isEdit := i.need == needsChange && !p.request.Rollback
	undoesOthersScaling := count < liveCount && !p.ownsReplicas(i)
	return losesOrdinals && (!isEdit || undoesOthersScaling)
}
