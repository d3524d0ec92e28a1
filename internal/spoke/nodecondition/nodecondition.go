// Package nodecondition makes the patches of a Node's status by which a collector
// sets a condition, and by which it or the hub takes that off again. An
// annotation goes with the condition: it holds the collector's memory, and says
// whose the condition is.
package nodecondition

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

type patch[C any] struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Status struct {
		Conditions []C `json:"conditions"`
	} `json:"status"`
}

func encode[C any](version, annotation string, memory *string, condition C) []byte {
	var p patch[C]
	p.Metadata.ResourceVersion, p.Metadata.Annotations, p.Status.Conditions = version, map[string]*string{annotation: memory}, []C{condition}
	text, _ := json.Marshal(p) // Strings and times always encode.
	return text
}

// Set returns a strategic merge patch that fails if the Node has changed since it was read.
func Set(node *corev1.Node, condition corev1.NodeCondition, annotation, memory string) []byte {
	return encode(node.ResourceVersion, annotation, &memory, condition)
}

// Clear returns the strategic merge patch that undoes Set.
func Clear(kind corev1.NodeConditionType, annotation string) []byte {
	return encode("", annotation, nil, map[string]string{"type": string(kind), "$patch": "delete"})
}
