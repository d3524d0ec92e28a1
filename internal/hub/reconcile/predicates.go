package reconcile

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Changed passes every event, except an update that touches only the status.
func Changed() predicate.Funcs {
	return predicate.Funcs{UpdateFunc: changesMoreThanStatus}
}

// Edited passes only an update that touches more than the status.
func Edited() predicate.Funcs {
	edited := predicate.NewPredicateFuncs(func(client.Object) bool { return false })
	edited.UpdateFunc = changesMoreThanStatus
	return edited
}

func changesMoreThanStatus(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetUID() != after.GetUID() ||
		before.GetGeneration() != after.GetGeneration() ||
		!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
		!slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

// ClusterChanged is Changed for Clusters. It also passes the steps of their provisioning, and
// Cluster API losing or regaining its connection to them.
func ClusterChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*clusterv1.Cluster)
		after, _ := e.ObjectNew.(*clusterv1.Cluster)
		for _, conditionType := range []string{
			clusterv1.ClusterControlPlaneInitializedCondition,
			clusterv1.ClusterInfrastructureReadyCondition,
			clusterv1.ClusterRemoteConnectionProbeCondition,
		} {
			if conditions.IsTrue(before, conditionType) != conditions.IsTrue(after, conditionType) {
				return true
			}
		}
		return changesMoreThanStatus(e)
	}}
}
