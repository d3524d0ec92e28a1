package simulation

import (
	"flag"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

var trace = flag.Bool("trace", false, "print every change; use it with one story, or with -histories 1")

// printChange prints one line, with a star for a write by the manager.
func (f *fleet) printChange(before, after client.Object) {
	author := " "
	if f.audit.isManagerWriting {
		author = "*"
	}
	if after == nil {
		fmt.Printf("%s %s %T %s is gone\n", f.now.Format(time.TimeOnly), author, before, before.GetName())
		return
	}
	fmt.Printf("%s %s %T %s deleting=%t %v %s\n", f.now.Format(time.TimeOnly), author, after, after.GetName(),
		after.GetDeletionTimestamp() != nil, after.GetAnnotations(), summary(after))
}

func summary(object client.Object) string {
	var text string
	switch object := object.(type) {
	case *v1alpha1.Remediation:
		text = fmt.Sprintf("slot=%s due=%t ended=%s says=%s", object.Spec.Slot, object.Spec.AwaitsAdmission, object.Spec.Outcome, reasonOf(object))
		for _, step := range object.Spec.Steps {
			text += fmt.Sprintf(" [%s %s acted=%t refunded=%t]", step.Action, step.Result, step.ActedAt != nil, step.Refunded)
		}
	case *clusterv1.Machine:
		text = fmt.Sprintf("%v verdict=%s owner=%s", object.Labels,
			conditions.GetReason(object, clusterv1.MachineHealthCheckSucceededCondition),
			conditions.GetReason(object, clusterv1.MachineOwnerRemediatedCondition))
	case *corev1.Node:
		text = fmt.Sprintf("cordoned=%t taints=%d", object.Spec.Unschedulable, len(object.Spec.Taints))
		for _, condition := range object.Status.Conditions {
			text += fmt.Sprintf(" %s=%s", condition.Type, condition.Status)
		}
	}
	return text
}
