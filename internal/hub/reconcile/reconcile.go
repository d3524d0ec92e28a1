// Package reconcile has what the controllers share about hub objects coming,
// going and moving.
package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// MoveLabel has clusterctl move carry an object that no Cluster owns.
	MoveLabel = "clusterctl.cluster.x-k8s.io/move"

	deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"

	// CacheLag is the wait before another look at a cache that was behind.
	CacheLag = 50 * time.Millisecond
)

// IsMoving reports whether clusterctl has copied the object to another hub and
// is deleting it here.
func IsMoving(object metav1.Object) bool {
	_, moving := object.GetAnnotations()[deleteForMoveAnnotation]
	return moving
}

// LabelForMove has clusterctl move carry a user's object. An owner reference would
// do that too, but would delete it with ours.
func LabelForMove(ctx context.Context, c client.Client, object client.Object) error {
	if _, labelled := object.GetLabels()[MoveLabel]; labelled {
		return nil
	}
	return errors.WithStack(c.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+MoveLabel+`":""}}}`))))
}

// SetFinalizer adds or removes Fleetwright's finalizer, and touches nothing else.
func SetFinalizer(ctx context.Context, c client.Client, object client.Object, wanted bool) error {
	if controllerutil.ContainsFinalizer(object, v1alpha1.Finalizer) == wanted {
		return nil
	}
	before := OptimisticPatch(object)
	if wanted {
		controllerutil.AddFinalizer(object, v1alpha1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(object, v1alpha1.Finalizer)
	}
	return errors.Wrap(client.IgnoreNotFound(c.Patch(ctx, object, before)), "updating the finalizer")
}

// OptimisticPatch returns a patch of the changes to object from now on, which fails if
// somebody else has changed it.
func OptimisticPatch(object client.Object) client.Patch {
	before, _ := object.DeepCopyObject().(client.Object)
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// OwnedBy returns the owner reference that ties an object's life to a Cluster.
func OwnedBy(cluster *clusterv1.Cluster) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Name: cluster.Name, UID: cluster.UID}
}

// IsLeftOver reports whether object belongs to an earlier Cluster of this name.
func IsLeftOver(object metav1.Object, cluster *clusterv1.Cluster) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == clusterv1.ClusterKind && owner.UID != cluster.UID
	})
}

// ClusterExists reports whether a Cluster exists and is not being deleted.
func ClusterExists(ctx context.Context, cache client.Reader, key client.ObjectKey) bool {
	var cluster clusterv1.Cluster
	return cache.Get(ctx, key, &cluster) == nil && cluster.DeletionTimestamp == nil
}

// IsFailure tells a real error from a write that lost to a newer version, which
// only shows that the cache was behind.
func IsFailure(err error) bool {
	return err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err)
}

// Finish turns a pass's errors into its result.
func Finish(result ctrl.Result, errs ...error) (ctrl.Result, error) {
	err := kerrors.NewAggregate(errs)
	if err == nil {
		return result, nil
	}
	if err := kerrors.FilterOut(err, func(err error) bool { return !IsFailure(err) }); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: CacheLag}, nil
}

// Changed passes every event but the updates that touch only status.
func Changed() predicate.Funcs {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld, e.ObjectNew
		return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
			!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
			!slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
			!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
			!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
	}}
}

// Edited passes only the updates that Changed passes.
func Edited() predicate.Funcs {
	edited := predicate.NewPredicateFuncs(func(client.Object) bool { return false })
	edited.UpdateFunc = Changed().UpdateFunc
	return edited
}

// ClusterChanged is Changed for Clusters, and also passes the steps of their
// provisioning, and Cluster API losing or regaining them.
func ClusterChanged() predicate.Predicate {
	return predicate.Or[client.Object](Changed(), predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*clusterv1.Cluster)
		after, _ := e.ObjectNew.(*clusterv1.Cluster)
		return slices.ContainsFunc([]string{clusterv1.ClusterControlPlaneInitializedCondition, clusterv1.ClusterInfrastructureReadyCondition, clusterv1.ClusterRemoteConnectionProbeCondition},
			func(step string) bool { return conditions.IsTrue(before, step) != conditions.IsTrue(after, step) })
	}})
}
