// Package nodecondition builds the patches by which a collector sets a Node's condition,
// and by which the collector or the hub removes it. An annotation goes with the
// condition. It holds the collector's memory, and says which collector owns the condition.
package nodecondition

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// nodePatch is a strategic merge patch of a Node. C is a condition, or a conditionDeletion.
type nodePatch[C any] struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion,omitempty"`
		// A nil value removes the annotation.
		Annotations map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Status struct {
		Conditions []C `json:"conditions"`
	} `json:"status"`
}

// conditionDeletion is the list entry that removes a condition.
type conditionDeletion struct {
	Directive string                   `json:"$patch"`
	Type      corev1.NodeConditionType `json:"type"`
}

func (p nodePatch[C]) encode() []byte {
	text, _ := json.Marshal(p) // Strings and times always encode.
	return text
}

// Set returns a strategic merge patch that sets the condition and the annotation.
// The patch fails if the Node has changed since it was read.
func Set(node *corev1.Node, condition corev1.NodeCondition, annotation, memory string) []byte {
	var patch nodePatch[corev1.NodeCondition]
	patch.Metadata.ResourceVersion = node.ResourceVersion
	patch.Metadata.Annotations = map[string]*string{annotation: &memory}
	patch.Status.Conditions = []corev1.NodeCondition{condition}
	return patch.encode()
}

// Clear returns the strategic merge patch that undoes Set.
func Clear(conditionType corev1.NodeConditionType, annotation string) []byte {
	var patch nodePatch[conditionDeletion]
	patch.Metadata.Annotations = map[string]*string{annotation: nil}
	patch.Status.Conditions = []conditionDeletion{{Directive: "delete", Type: conditionType}}
	return patch.encode()
}
