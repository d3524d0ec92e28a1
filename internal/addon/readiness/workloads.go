package readiness

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	daemonSetKind   = "DaemonSet"
	deploymentKind  = "Deployment"
	statefulSetKind = "StatefulSet"
)

// These tell which of a DaemonSet's templates a pod was made from.
const (
	templateGenerationLabel      = "pod-template-generation"
	templateGenerationAnnotation = appsv1.DeprecatedTemplateGeneration
)

// Workload is the status of a DaemonSet, a Deployment or a StatefulSet.
type Workload struct {
	// Pods names the workload and counts its pods.
	Pods v1alpha1.WorkloadStatus

	uid       types.UID
	available int
	// isObserved is true if the workload's controller has seen its current spec.
	isObserved      bool
	updatesOnDelete bool
	// templateGeneration is set for a DaemonSet.
	templateGeneration string
	// createFailure is set for a Deployment whose pods are refused.
	createFailure string
}

// workloadOf returns nil for any other kind.
func workloadOf(object *unstructured.Unstructured) *Workload {
	kind := kindOf(object)
	if kind.Group != appsv1.GroupName {
		return nil
	}
	count := func(path ...string) int32 {
		return int32(integerAt(object, path...)) //nolint:gosec // These fields are 32 bits wide in the API.
	}

	labels := object.GetLabels()
	w := &Workload{
		Pods: v1alpha1.WorkloadStatus{
			Kind:      kind.Kind,
			Namespace: object.GetNamespace(),
			Name:      object.GetName(),
			Component: v1alpha1.Component{Component: labels[v1alpha1.ComponentLabel], Profile: labels[v1alpha1.ProfileLabel]},
		},
		uid:             object.GetUID(),
		isObserved:      isObserved(object),
		updatesOnDelete: stringAt(object, "spec", "updateStrategy", "type") == string(appsv1.OnDeleteDaemonSetStrategyType),
	}
	switch kind.Kind {
	case daemonSetKind:
		w.Pods.Desired = count("status", "desiredNumberScheduled")
		w.Pods.Ready = count("status", "numberReady")
		w.Pods.UpToDate = count("status", "updatedNumberScheduled")
		w.available = int(count("status", "numberAvailable"))
		w.templateGeneration = object.GetAnnotations()[templateGenerationAnnotation]
	case deploymentKind, statefulSetKind:
		w.Pods.Desired = count("spec", "replicas")
		w.Pods.Ready = count("status", "readyReplicas")
		w.Pods.UpToDate = count("status", "updatedReplicas")
		w.available = int(count("status", "availableReplicas"))
		failure := conditionsOf(object)[string(appsv1.DeploymentReplicaFailure)]
		if failure.isTrue() && failure.reason == failedCreateReason {
			w.createFailure = withoutPodName(failure.message)
		}
	default:
		return nil
	}
	return w
}

func (w *Workload) isDaemonSet() bool { return w.Pods.Kind == daemonSetKind }

func isObserved(workload *unstructured.Unstructured) bool {
	return integerAt(workload, "status", "observedGeneration") >= workload.GetGeneration()
}

// onDeleteState does not wait for old pods to be replaced, since only a person does that.
func onDeleteState(workload *Workload) (State, string) {
	pods := workload.Pods
	switch {
	case !workload.isObserved:
		return InProgress, notObservedMessage
	case pods.Ready < pods.Desired:
		return InProgress, fmt.Sprintf("Ready: %d/%d", pods.Ready, pods.Desired)
	}
	return Ready, ""
}
