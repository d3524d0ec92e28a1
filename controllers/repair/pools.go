package repair

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinesets,verbs=get

// DesiredPoolSize reads the pool from the API server. That is seldom needed, and a cache would hold every pool of the fleet.
func (a *actuator) DesiredPoolSize(ctx context.Context) (*int32, error) {
	kind, name, _ := strings.Cut(a.incident.Spec.Pool, "/")
	switch kind {
	case "MachineDeployment":
		deployment := &clusterv1.MachineDeployment{}
		err := a.hub.Live.Get(ctx, client.ObjectKey{Namespace: a.cluster.Namespace, Name: name}, deployment)
		return desiredSize(deployment, deployment.Spec.Replicas, errors.Wrapf(err, "reading %s %s", kind, name))
	case "MachineSet":
		machineSet := &clusterv1.MachineSet{}
		err := a.hub.Live.Get(ctx, client.ObjectKey{Namespace: a.cluster.Namespace, Name: name}, machineSet)
		return desiredSize(machineSet, machineSet.Spec.Replicas, errors.Wrapf(err, "reading %s %s", kind, name))
	}

	controlPlane := a.cluster.Status.ControlPlane
	if a.incident.Spec.ControlPlane && controlPlane != nil {
		return controlPlane.DesiredReplicas, nil
	}
	return nil, nil
}

// desiredSize returns the replicas of a pool that has just been read, or zero if the pool is gone or is being deleted.
func desiredSize(pool client.Object, replicas *int32, readErr error) (*int32, error) {
	if apierrors.IsNotFound(readErr) || pool.GetDeletionTimestamp() != nil {
		return new(int32(0)), nil
	}
	return replicas, readErr
}
