package preview

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// Defaults has the add-ons that bring others' images unless told otherwise, with all their components.
const Defaults = `
{apiVersion: fleetwright.dev/v1alpha1, kind: DCGMExporter, metadata: {name: dcgm}, spec: {clusterSelector: {}}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: datadog}
spec: {clusterSelector: {}, datadog: {apiKey: {name: keys, key: api-key}, features: {clusterChecks: {runners: true}}}}
`

// Images lists those that the add-ons in the files bring, with each override and each profile, as they are named before any mirror.
func (f *Files) Images(ctx context.Context, target Target) ([]string, error) {
	w, images := f.world(), sets.New[string]()
	noMirrors := v1alpha1.Override{Patch: runtime.RawExtension{Raw: json.RawMessage(`{"images":null}`)}}
	cluster, err := f.pick(target.Name)
	if err != nil {
		return nil, err
	}
	for _, ref := range sortedReferences(f.own) {
		kind, addon := w.addon(ref)
		if addon == nil {
			continue
		}
		snapshot, err := w.snapshot(ctx, ref)
		if err != nil {
			return nil, err
		}
		variant := *snapshot
		variant.Profiles = slices.Clone(variant.Profiles)
		for i := range variant.Profiles {
			variant.Profiles[i].ClusterSelector = metav1.LabelSelector{}
		}
		at := f.placeFor(w, cluster, ref, target)
		for _, override := range append([]v1alpha1.Override{noMirrors}, snapshot.Overrides...) {
			variant.Overrides = []v1alpha1.Override{{Namespaces: []string{at.cluster.Namespace}, Patch: override.Patch}, noMirrors}
			result, err := w.render(ctx, ref, kind.SlotOf(addon), &variant, at)
			if err != nil {
				return nil, errors.Wrap(err, ref.String())
			}
			for _, object := range result.objects {
				pod, _ := fieldref.PodSpec(object)
				for _, container := range fieldref.Containers(pod) {
					if image, ok := container["image"].(string); ok {
						images.Insert(image)
					}
				}
			}
		}
	}
	return sets.List(images), nil
}
