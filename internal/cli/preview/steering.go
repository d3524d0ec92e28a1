package preview

// This file finds the changes on the hub that reach clusters though no rendered object differs.

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// reportSteering names what an edit lets happen, where the outcome depends on more than the diff has seen.
func (d *differ) reportSteering(name string, before, after client.Object) {
	oldAnnotations := before.GetAnnotations()
	newAnnotations := after.GetAnnotations()
	for _, key := range sets.List(sets.KeySet(oldAnnotations).Union(sets.KeySet(newAnnotations))) {
		oldValue, wasSet := oldAnnotations[key]
		newValue, isSet := newAnnotations[key]
		hasChanged := oldValue != newValue || wasSet != isSet
		isRequest := slices.Contains(requestAnnotations, key) && isSet
		endsFreeze := key == v1alpha1.FreezeAnnotation && wasSet
		// A hub tells what each cluster has been given, so there the diff shows what a pin does.
		movesPin := strings.HasPrefix(key, v1alpha1.PinAnnotationPrefix) && (wasSet || strings.TrimSpace(newValue) != holdPin)
		dependsOnHub := movesPin || key == v1alpha1.UseRevisionAnnotation
		if hasChanged && (isRequest || endsFreeze || dependsOnHub && d.hub == nil) {
			d.addUnknown("%s: the change of its annotation %s may change clusters, and that is not shown", name, key)
		}
	}

	// Repairs wait for a Cluster too, and no diff shows those.
	_, isCluster := after.(*clusterv1.Cluster)
	if isHeld(before) && !isHeld(after) && (isCluster || d.hub == nil) {
		d.addUnknown("%s is no longer held, so changes that have waited go ahead. They are not shown", name)
	}
	if d.hub == nil && deletesData(after) && !deletesData(before) {
		d.addUnknown("%s gets removal.deleteData, which deletes the objects that it retains now. They are not shown", name)
	}
}

// requestAnnotations ask for a revision other than the spec's, or for a deletion.
var requestAnnotations = []string{v1alpha1.UseRevisionAnnotation, v1alpha1.ConfirmAnnotation}

func isHeld(object client.Object) bool {
	switch typed := object.(type) {
	case *clusterv1.Cluster:
		return pause.Paused(typed) != nil
	case v1alpha1.Addon:
		return pause.Suspension(typed) != ""
	}
	return false
}

func deletesData(object client.Object) bool {
	addon, isAddon := object.(v1alpha1.Addon)
	return isAddon && addon.GetAddonSpec().Removal.DeleteData
}
