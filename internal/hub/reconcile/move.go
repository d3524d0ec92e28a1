package reconcile

import (
	"context"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// MoveLabel has clusterctl move carry an object that no Cluster owns.
	MoveLabel = "clusterctl.cluster.x-k8s.io/move"

	deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
)

// IsMoving reports whether clusterctl has copied the object to another hub and
// is deleting it here.
func IsMoving(object metav1.Object) bool {
	_, moving := object.GetAnnotations()[deleteForMoveAnnotation]
	return moving
}

// LabelForMove has clusterctl move carry a user's object. An owner reference would do that
// too, but would delete the object with its owner.
func LabelForMove(ctx context.Context, hub client.Client, object client.Object) error {
	if _, labelled := object.GetLabels()[MoveLabel]; labelled {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+MoveLabel+`":""}}}`))
	return errors.WithStack(hub.Patch(ctx, object, patch))
}
