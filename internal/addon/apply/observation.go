package apply

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// observation is what is kept of a live object: enough to judge drift and
// readiness, and none of its content. A watch reports a change only if the observation changes.
type observation struct {
	uid        types.UID
	generation int64
	// isManaged and slot are from the object's labels.
	isManaged bool
	slot      string
	// managedFields has no times, and no entries for the status.
	managedFields []metav1.ManagedFieldsEntry
	// appliedAt is when the slot's own field manager last changed the object, in Unix seconds.
	// It makes the watch report a late write that changes nothing else in the observation.
	appliedAt int64
	status    readiness.Status
	// health is set if the object's slot had a health check for it when it was observed.
	health *health

	// namespace is set for a Namespace.
	namespace *namespaceState
	// pod is set for a DaemonSet's pod, of which only uid and slot are kept besides.
	pod *readiness.Pod
}

func observe(object *unstructured.Unstructured) *observation {
	if pod := readiness.DaemonSetPodOf(object); pod != nil {
		return &observation{uid: object.GetUID(), slot: slotOf(object), pod: pod}
	}

	o := observeMetadata(object)
	o.status = readiness.Of(object)
	if KeyOf(object).isNamespace() {
		o.namespace = observeNamespace(object)
	}
	return o
}

// observeStatusless gives the same observation as observe, for a kind that has no status.
func observeStatusless(object metav1.Object) *observation {
	o := observeMetadata(object)
	o.status = readiness.OfStatusless(object)
	return o
}

func observeMetadata(object metav1.Object) *observation {
	labels := object.GetLabels()
	o := &observation{
		uid:        object.GetUID(),
		generation: object.GetGeneration(),
		isManaged:  labels[v1alpha1.ManagedLabel] == "true",
		slot:       labels[v1alpha1.SlotLabel],
	}
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "status" || entry.FieldsV1 == nil {
			continue
		}
		if entry.Time != nil && entry.Manager == names.FieldManager(o.slot) {
			o.appliedAt = entry.Time.Unix()
		}
		entry.Time = nil
		entry.FieldsV1 = sharedFields(entry.FieldsV1)
		o.managedFields = append(o.managedFields, entry)
	}
	return o
}

func (o *observation) isReady() bool       { return o.status.State == readiness.Ready }
func (o *observation) isTerminating() bool { return o.status.State == readiness.Terminating }

// recentFields lets the clusters that have the same object keep one copy of its fields.
var recentFields = lru.New(4096)

// sharedFields returns the fields with sorted keys, as an unstructured object gives them. The API server has another order.
func sharedFields(fields *metav1.FieldsV1) *metav1.FieldsV1 {
	key := sha256.Sum256(fields.GetRawBytes())
	cached, _ := recentFields.Get(key)
	if shared, ok := cached.(*metav1.FieldsV1); ok {
		return shared
	}

	var tree map[string]any
	if err := json.Unmarshal(fields.GetRawBytes(), &tree); err == nil {
		sorted, _ := json.Marshal(tree) // It was decoded from JSON.
		if !bytes.Equal(sorted, fields.GetRawBytes()) {
			fields = sharedFields(metav1.NewFieldsV1(string(sorted)))
		}
	}
	recentFields.Add(key, fields)
	return fields
}
