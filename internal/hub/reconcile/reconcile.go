// Package reconcile has the steps that every controller's Reconcile shares: finalizers, status,
// predicates, results, and what to do about clusterctl move.
package reconcile

import (
	"context"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// cacheLag is the wait before another look at a cache that was behind.
const cacheLag = 50 * time.Millisecond

// IsFailure tells a real error from a write that lost to a newer version, which only shows
// that the cache was behind.
func IsFailure(err error) bool {
	return err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err)
}

// Finish turns a reconcile's errors into its result. If the cache was only behind, it asks
// for a prompt retry and reports no error.
func Finish(result ctrl.Result, errs ...error) (ctrl.Result, error) {
	all := kerrors.NewAggregate(errs)
	if all == nil {
		return result, nil
	}
	failures := kerrors.FilterOut(all, func(err error) bool { return !IsFailure(err) })
	if failures != nil {
		return ctrl.Result{}, failures
	}
	return ctrl.Result{RequeueAfter: cacheLag}, nil
}

// SetFinalizer adds or removes Fleetwright's finalizer, and touches nothing else.
func SetFinalizer(ctx context.Context, hub client.Client, object client.Object, wanted bool) error {
	if controllerutil.ContainsFinalizer(object, v1alpha1.Finalizer) == wanted {
		return nil
	}
	patch := OptimisticPatch(object)
	if wanted {
		controllerutil.AddFinalizer(object, v1alpha1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(object, v1alpha1.Finalizer)
	}
	return errors.Wrap(client.IgnoreNotFound(hub.Patch(ctx, object, patch)), "updating the finalizer")
}

// OptimisticPatch returns a patch of the changes to object from now on. The patch fails if
// somebody else has changed the object meanwhile.
func OptimisticPatch(object client.Object) client.Patch {
	before, _ := object.DeepCopyObject().(client.Object)
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// IsKindGoing reports whether all objects of one of Fleetwright's kinds in a namespace are being
// deleted, with the namespace or with their CRD. It asks the API server, because the cause may
// reach the cache after the effect.
func IsKindGoing(ctx context.Context, live client.Reader, mapper meta.RESTMapper, kind, namespaceName string) (bool, error) {
	namespace, err := GetNamespace(ctx, live, namespaceName)
	if err != nil {
		return false, err
	}
	if namespace.DeletionTimestamp != nil {
		return true, nil
	}

	mapping, err := mapper.RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind())
	if err != nil {
		return false, errors.WithStack(err)
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err = live.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return crd.DeletionTimestamp != nil, errors.Wrapf(err, "reading the CRD of %s", kind)
}
