package repair

import (
	"cmp"
	"context"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinesets,verbs=get

// DesiredPoolSize reads the pool live. That is seldom needed, and a cache would hold every pool of the fleet.
func (w *world) DesiredPoolSize(ctx context.Context) (*int32, error) {
	kind, name, _ := strings.Cut(w.incident.Spec.Pool, "/")
	key := client.ObjectKey{Namespace: w.Cluster.Namespace, Name: name}
	var deployment clusterv1.MachineDeployment
	var set clusterv1.MachineSet
	var pool client.Object
	switch controlPlane := w.Cluster.Status.ControlPlane; {
	case kind == "MachineDeployment":
		pool = &deployment
	case kind == "MachineSet":
		pool = &set
	case w.incident.Spec.ControlPlane && controlPlane != nil:
		return controlPlane.DesiredReplicas, nil
	default:
		return nil, nil
	}
	err := w.Live.Get(ctx, key, pool)
	if apierrors.IsNotFound(err) || pool.GetDeletionTimestamp() != nil {
		return new(int32(0)), nil
	}
	return cmp.Or(deployment.Spec.Replicas, set.Spec.Replicas), errors.Wrapf(err, "reading %s %s", kind, name)
}
