package standby

// This file has the labels and annotations of standbys, and of the Machines that they leave out.

import (
	"context"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// New returns a health check's standby, without a spec. It has no provider's label,
// and only its Cluster owns it, so it stays when Fleetwright is deleted.
func New(check *clusterv1.MachineHealthCheck, cluster *clusterv1.Cluster) *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{
		Namespace:       check.Namespace,
		Name:            names.Standby(check.Name),
		Labels:          map[string]string{clusterv1.ClusterNameLabel: cluster.Name, v1alpha1.StandbyLabel: "true"},
		Annotations:     map[string]string{v1alpha1.StandbyForAnnotation: check.Name},
		OwnerReferences: []metav1.OwnerReference{reconcile.OwnedBy(cluster)},
	}}
}

// Is reports whether a health check is a standby. It goes by the name, so that a user's
// copy of a standby is the user's, and a standby whose annotations were stripped is still ours.
func Is(check *clusterv1.MachineHealthCheck) bool { return names.IsStandby(check.Name) }

// SetPaused pauses a standby in memory, or lifts Fleetwright's pause, and reports whether
// that changed the standby. Somebody else's pause stays.
func SetPaused(standby *clusterv1.MachineHealthCheck, paused bool) bool {
	pausedBy, isPaused := standby.Annotations[clusterv1.PausedAnnotation]
	switch {
	case paused && !isPaused:
		metav1.SetMetaDataAnnotation(&standby.ObjectMeta, clusterv1.PausedAnnotation, v1alpha1.ClaimPauseValue)
	case !paused && pausedBy == v1alpha1.ClaimPauseValue:
		delete(standby.Annotations, clusterv1.PausedAnnotation)
	default:
		return false
	}
	return true
}

// WritePaused pauses or unpauses a standby as SetPaused does, and stores the change. It does not change its argument.
func WritePaused(ctx context.Context, hub client.Client, standby *clusterv1.MachineHealthCheck, paused bool) error {
	changed := standby.DeepCopy()
	if !SetPaused(changed, paused) {
		return nil
	}
	err := hub.Patch(ctx, changed, reconcile.OptimisticPatch(standby))
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the standby MachineHealthCheck %s", standby.Name)
}

// HasIncidentLabel reports whether the standby leaves a Machine out.
func HasIncidentLabel(machine *clusterv1.Machine) bool {
	return metav1.HasLabel(machine.ObjectMeta, v1alpha1.IncidentLabel)
}

// WriteIncidentLabel gives a Machine the incident label, or removes the label, and returns the Machine as it then is.
func WriteIncidentLabel(ctx context.Context, hub client.Client, machine *clusterv1.Machine, labelled bool) (*clusterv1.Machine, error) {
	if HasIncidentLabel(machine) == labelled {
		return machine, nil
	}
	changed := machine.DeepCopy()
	if labelled {
		metav1.SetMetaDataLabel(&changed.ObjectMeta, v1alpha1.IncidentLabel, "true")
	} else {
		delete(changed.Labels, v1alpha1.IncidentLabel)
	}
	if err := hub.Patch(ctx, changed, reconcile.OptimisticPatch(machine)); err != nil {
		return machine, errors.Wrapf(client.IgnoreNotFound(err), "labelling Machine %s", machine.Name)
	}
	return changed, nil
}
