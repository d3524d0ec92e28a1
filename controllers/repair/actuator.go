package repair

import (
	"context"
	"maps"
	"reflect"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// actuator carries out what package steps decides for one incident, during one pass. Its exported
// methods implement the interface of that package, which documents them.
type actuator struct {
	hub      *state.Hub
	events   events.EventRecorder
	bmcs     BMCs
	manager  ownManager
	workload *workloadAccess

	cluster *clusterv1.Cluster
	policy  *v1alpha1.RemediationPolicy
	view    *state.View

	// incident is the copy that the steps change, and saved is the incident as the hub has it.
	incident *v1alpha1.Remediation
	saved    *v1alpha1.Remediation
	// finding is the newest finding about the node, or nil if the node is gone.
	finding *diagnosis.Finding
	// drainInputs is what the last call of Pods read for a drain, or nil.
	drainInputs *drainInputs
}

func (p *pass) newActuator(incident *v1alpha1.Remediation) *actuator {
	return &actuator{
		hub:      p.hub,
		events:   p.events,
		bmcs:     p.bmcs,
		manager:  p.manager,
		workload: p.workload,
		cluster:  p.clusterPolicy.Cluster,
		policy:   p.clusterPolicy.Policy,
		view:     p.view,
		incident: incident,
		saved:    incident.DeepCopy(),
		finding:  p.findingOf(incident),
	}
}

func (a *actuator) Save(ctx context.Context) error {
	isUnchanged := reflect.DeepEqual(&a.incident.Spec, &a.saved.Spec) && maps.Equal(a.incident.Annotations, a.saved.Annotations)
	if isUnchanged {
		return nil
	}

	updated := a.saved.DeepCopy()
	updated.Annotations = maps.Clone(a.incident.Annotations)
	a.incident.Spec.DeepCopyInto(&updated.Spec)
	if err := a.hub.Client.Update(ctx, updated); err != nil {
		return errors.Wrap(staleIfGone(err), "updating it")
	}
	// The API server's answer has times cut to seconds, which would look like a change.
	a.incident.Spec.DeepCopyInto(&updated.Spec)
	a.saved = updated
	return nil
}

func staleIfGone(err error) error {
	if apierrors.IsNotFound(err) {
		return steps.ErrStale
	}
	return errors.WithStack(err)
}

// recordAction logs something that was done to the node, and sends an event about the incident.
func (a *actuator) recordAction(ctx context.Context, reason, message string) {
	spec := &a.incident.Spec
	ctrl.LoggerFrom(ctx).Info(message, "Remediation", a.incident.Name, "Machine", spec.MachineName, "Node", spec.NodeName)
	a.events.Eventf(a.saved, nil, corev1.EventTypeNormal, reason, "Repair", "%s", message)
}
