// Package readiness tells whether an object in a workload cluster works and, if it
// does not, why. Of goes by the object's own status. A Checker also reads pods, events
// and StorageClasses. Nothing here writes to a cluster.
package readiness

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
)

// State is how far an object has come.
type State int

const (
	// InProgress means that the object may yet become ready.
	InProgress State = iota
	// Ready means that the object works.
	Ready
	// Failed means that the object will not become ready without a change.
	Failed
	// Terminating means that the object is being deleted.
	Terminating
)

// Status is what an object says of itself. It holds none of the object's spec, so it can be
// kept for every object in a fleet.
type Status struct {
	State State
	// Message says why the object is not ready.
	Message string
	// Workload is set for a DaemonSet, a Deployment or a StatefulSet.
	Workload *Workload
	// Job is set for a Job.
	Job JobOutcome
	// unboundClass is the StorageClass of a claim that is neither bound nor used by a pod.
	unboundClass string
	// check is set if State is by one of the add-on's health checks.
	check *healthcheck.Verdict
}

const terminatingMessage = "it is being deleted"

var (
	podKind   = schema.GroupKind{Kind: "Pod"}
	claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	jobKind   = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// Of judges a live object. It follows kstatus, except where kstatus is too trusting or
// would wait for ever.
func Of(object *unstructured.Unstructured) Status {
	result := Status{Workload: workloadOf(object)}
	result.State, result.Message = stateOf(object, result.Workload)
	switch kindOf(object) {
	case jobKind:
		result.Job = jobOutcomeOf(object)
	case claimKind:
		result.unboundClass = unboundClassOf(object)
	}
	return result
}

// OfStatusless judges an object of a kind that has no status.
func OfStatusless(object metav1.Object) Status {
	if object.GetDeletionTimestamp() != nil {
		return Status{State: Terminating, Message: terminatingMessage}
	}
	return Status{State: Ready}
}

func stateOf(object *unstructured.Unstructured, workload *Workload) (State, string) {
	kind := kindOf(object)
	isKnownToKstatus := status.GetLegacyConditionsFn(object) != nil
	switch {
	case object.GetDeletionTimestamp() != nil:
		return Terminating, terminatingMessage
	case kind == jobKind:
		return jobState(object)
	case kind == podKind && stringAt(object, "status", "phase") == string(corev1.PodFailed):
		return Failed, "its phase is Failed"
	case workload != nil && workload.updatesOnDelete:
		return onDeleteState(workload)
	case !isKnownToKstatus:
		return stateByConditions(object)
	}

	result, err := status.Compute(object)
	if err != nil {
		return stateByConditions(object)
	}
	switch result.Status {
	case status.CurrentStatus:
		return Ready, ""
	case status.FailedStatus:
		return Failed, result.Message
	default:
		return InProgress, result.Message
	}
}

// unboundClassOf returns the StorageClass of a pending claim for which no pod has been scheduled.
func unboundClassOf(claim *unstructured.Unstructured) string {
	isPending := stringAt(claim, "status", "phase") == string(corev1.ClaimPending)
	hasConsumer := claim.GetAnnotations()[volume.AnnSelectedNode] != ""
	namesVolume := stringAt(claim, "spec", "volumeName") != ""
	if !isPending || hasConsumer || namesVolume {
		return ""
	}
	return stringAt(claim, "spec", "storageClassName")
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

func integerAt(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}

func stringAt(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}
