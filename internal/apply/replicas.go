package apply

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// decideOnReplicas is for a rollback to a revision that sets no replicas. The failed
// revision's number goes, unless an autoscaler is to take over or claims would be lost.
func (p *pass) decideOnReplicas(ctx context.Context, i *item) error {
	_, isSet, _ := unstructured.NestedFieldNoCopy(i.desired.Object, replicas...)
	if !p.request.Rollback || isSet || i.live == nil || integerAt(i.live, replicas...) == 0 || deletesClaims(i.desired, "whenScaled") {
		return nil
	}
	var autoscalers []unstructured.Unstructured
	if resource, served := p.apis.anyVersion(autoscalerKind); served {
		list, err := p.cluster.dynamic.Resource(resource.GroupVersionResource).Namespace(i.key.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return errors.Wrap(err, "listing autoscalers")
		}
		autoscalers = list.Items
	}
	for _, other := range p.items {
		autoscalers = append(autoscalers, *other.desired)
	}
	i.resetsReplicas = !slices.ContainsFunc(autoscalers, func(autoscaler unstructured.Unstructured) bool {
		return autoscaler.GetNamespace() == i.key.Namespace && stringAt(&autoscaler, "spec", "scaleTargetRef", "name") == i.key.Name
	})
	return nil
}

// wouldScaleClaimsAway reports whether a rollback or a repair would scale a StatefulSet
// down at the cost of its claims. Only an edit asks for that.
func (p *pass) wouldScaleClaimsAway(i *item) bool {
	isUnasked := (p.request.Rollback || i.need == needsRepair) && !p.DeleteData
	if !isUnasked || i.live == nil || !i.key.is("apps", "StatefulSet") || !deletesClaims(i.desired, "whenScaled") {
		return false
	}
	wanted, isSet, _ := unstructured.NestedInt64(p.toApply(i).Object, replicas...)
	return isSet && wanted < integerAt(i.live, replicas...)
}
