package simulation

// This file has the edits that people make on the hub.

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// useRemediator gives a cluster's health check a templateRef.
func (f *fleet) useRemediator(c *cluster) {
	edit(f.hub, c.name, func(check *clusterv1.MachineHealthCheck) {
		check.Spec.Remediation.TemplateRef = clusterv1.MachineHealthCheckRemediationTemplateReference{
			APIVersion: rebootTemplate.APIVersion,
			Kind:       rebootTemplate.Kind,
			Name:       rebootTemplate.Name,
		}
	})
}

// annotate sets an annotation of a hub object, or removes it for "".
func annotate[T client.Object](f *fleet, name, key, value string) {
	edit(f.hub, name, func(object T) {
		annotations := object.GetAnnotations()
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[key] = value
		if value == "" {
			delete(annotations, key)
		}
		object.SetAnnotations(annotations)
	})
}

func (f *fleet) setFrozen(c *cluster, frozen bool) {
	if frozen {
		annotate[*clusterv1.Cluster](f, c.name, v1alpha1.FreezeAnnotation, "repair")
	} else if metav1.HasAnnotation(c.object().ObjectMeta, v1alpha1.FreezeAnnotation) {
		annotate[*clusterv1.Cluster](f, c.name, v1alpha1.FreezeAnnotation, "")
	}
}

func (f *fleet) setPaused(c *cluster, paused bool) {
	if c.isPaused() == paused {
		return
	}
	edit(f.hub, c.name, func(object *clusterv1.Cluster) {
		object.Spec.Paused = &paused
		f.setCondition(&object.Status.Conditions, clusterv1.PausedCondition, metav1.ConditionStatus(statusOf(paused)), "")
	})
}

func (f *fleet) setSuspended(suspended bool) {
	if f.policy().Spec.Suspend != suspended {
		edit(f.hub, policyName, func(policy *v1alpha1.RemediationPolicy) { policy.Spec.Suspend = suspended })
	}
}

func (f *fleet) setSkipped(h *host, skipped bool) {
	if skipped {
		annotate[*clusterv1.Machine](f, h.name, clusterv1.MachineSkipRemediationAnnotation, "maintenance")
	} else if h.machine() != nil && isSkipped(h.machine()) {
		annotate[*clusterv1.Machine](f, h.name, clusterv1.MachineSkipRemediationAnnotation, "")
	}
}

func (f *fleet) approveAll() {
	for _, incident := range f.incidents() {
		if incident.Spec.EndedAt == nil {
			annotate[*v1alpha1.Remediation](f, incident.Name, v1alpha1.ApproveAnnotation, everyAction)
		}
	}
}
