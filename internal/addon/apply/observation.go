package apply

import (
	"crypto/sha256"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// observation is what is kept of a live object: enough to judge drift and
// readiness, and none of its content.
type observation struct {
	uid        types.UID
	generation int64
	managed    bool
	slot       string
	owners     []metav1.ManagedFieldsEntry
	readiness  status.Status
	// progress says why it is not ready.
	progress string
	workload *v1alpha1.WorkloadStatus
	// template is the generation of a DaemonSet's template, or of the one that a pod is from.
	template string
	pod      *podState
	// lacksPods is true for a DaemonSet that has yet to make some.
	lacksPods bool
	// appliedAt is when the slot's own field manager last changed the object, in Unix seconds.
	appliedAt int64
	// These are set for their kinds.
	rollout   *rolloutState
	namespace *namespaceState
	job       jobOutcome
	// unboundClass is the StorageClass of a claim that is neither bound nor used by a pod.
	unboundClass string
}

func observe(object *unstructured.Unstructured) *observation {
	if pod := observePod(object); pod != nil {
		return pod
	}
	labels := object.GetLabels()
	o := &observation{
		uid: object.GetUID(), generation: object.GetGeneration(),
		managed: labels[v1alpha1.ManagedLabel] == "true", slot: labels[v1alpha1.SlotLabel],
		workload: countPods(object), template: object.GetAnnotations()[templateGenerationAnnotation],
	}
	if current, counted, _ := unstructured.NestedInt64(object.Object, "status", "currentNumberScheduled"); counted && o.workload != nil {
		o.lacksPods = current < int64(o.workload.Desired)
	}
	for _, owner := range object.GetManagedFields() {
		if owner.Subresource != "status" && owner.FieldsV1 != nil {
			if owner.Time != nil && owner.Manager == names.FieldManager(o.slot) {
				o.appliedAt = owner.Time.Unix()
			}
			owner.Time, owner.FieldsV1 = nil, sharedFields(owner.FieldsV1)
			o.owners = append(o.owners, owner)
		}
	}
	o.readiness, o.progress = readinessOf(object)
	switch key := KeyOf(object); {
	case key.isNamespace():
		o.namespace = observeNamespace(object)
	case o.workload != nil:
		o.rollout = observeRollout(object)
	case key.is("batch", "Job"):
		o.job = outcomeOf(object)
	case key.is("", "PersistentVolumeClaim"):
		o.unboundClass = unboundClassOf(object)
	}
	return o
}

// recentFields lets the clusters that have the same object keep one copy of its fields.
var recentFields = lru.New(4096)

func sharedFields(fields *metav1.FieldsV1) *metav1.FieldsV1 {
	key := sha256.Sum256(fields.GetRawBytes())
	hit, _ := recentFields.Get(key)
	if known, ok := hit.(*metav1.FieldsV1); ok {
		return known
	}
	recentFields.Add(key, fields)
	return fields
}

func (o *observation) ready() bool       { return o.readiness == status.CurrentStatus }
func (o *observation) failed() bool      { return o.readiness == status.FailedStatus }
func (o *observation) terminating() bool { return o.readiness == status.TerminatingStatus }

func countPods(object *unstructured.Unstructured) *v1alpha1.WorkloadStatus {
	count := func(path ...string) int32 {
		value, _, _ := unstructured.NestedInt64(object.Object, path...)
		return int32(value) //nolint:gosec // These fields are 32 bits wide in the API.
	}
	pods := &v1alpha1.WorkloadStatus{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
	pods.Component = v1alpha1.Component{Component: object.GetLabels()[v1alpha1.ComponentLabel], Profile: object.GetLabels()[v1alpha1.ProfileLabel]}
	switch object.GroupVersionKind().GroupKind().String() {
	case "DaemonSet.apps":
		pods.Desired, pods.Ready, pods.UpToDate = count("status", "desiredNumberScheduled"), count("status", "numberReady"), count("status", "updatedNumberScheduled")
	case "Deployment.apps", "StatefulSet.apps":
		pods.Desired, pods.Ready, pods.UpToDate = count("spec", "replicas"), count("status", "readyReplicas"), count("status", "updatedReplicas")
	default:
		return nil
	}
	return pods
}
