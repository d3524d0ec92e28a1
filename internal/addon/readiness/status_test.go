package readiness

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	return object
}

func TestAnObjectIsJudgedByItsStatus(t *testing.T) {
	widget := func(status string) string {
		return "{apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: " + status + "}"
	}
	job := func(fields string) string { return "{apiVersion: batch/v1, kind: Job, " + fields + "}" }
	onDelete := func(status string) string {
		return "{apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, spec: {updateStrategy: {type: OnDelete}}, status: " + status + "}"
	}

	tests := []struct {
		name     string
		manifest string
		state    State
		message  string
	}{
		{"no status", "{apiVersion: v1, kind: ConfigMap}", Ready, ""},
		{"being deleted", "{apiVersion: v1, kind: Secret, metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}", Terminating, "it is being deleted"},
		{"a failed pod", "{apiVersion: v1, kind: Pod, status: {phase: Failed}}", Failed, "its phase is Failed"},

		{"a running Job", job("status: {active: 1}"), InProgress, "it is not complete"},
		{"a suspended Job", job("spec: {suspend: true}"), Ready, ""},
		{"a complete Job", job("status: {conditions: [{type: Complete, status: 'True'}]}"), Ready, ""},
		{"a failed Job", job("status: {conditions: [{type: Failed, status: 'True', reason: Limit}]}"), Failed, "Failed=True Limit"},

		{"OnDelete with old pods", onDelete("{observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 2}"), Ready, ""},
		{"OnDelete with a pod down", onDelete("{observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 1}"), InProgress, "Ready: 1/2"},
		{"OnDelete and not observed", onDelete("{observedGeneration: 1}"), InProgress, notObservedMessage},

		{"an old status", widget("{observedGeneration: 1}"), InProgress, notObservedMessage},
		{"an old condition", widget("{conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}"), InProgress, notObservedMessage},
		{"stalled", widget("{conditions: [{type: Stalled, status: 'True', reason: Bad, message: why}]}"), Failed, "Stalled=True Bad why"},
		{"failed once and ready now", widget("{conditions: [{type: Failed, status: 'True'}, {type: Ready, status: 'True'}]}"), Ready, ""},
		{"degraded", widget("{conditions: [{type: Degraded, status: true}]}"), InProgress, "Degraded=true"},
		{"not accepted", widget("{conditions: [{type: Accepted, status: 'False'}]}"), InProgress, "Accepted=False"},
		{"no controller has looked", widget("{conditions: [{type: Accepted, status: Unknown}]}"), Ready, ""},
		{"a bad phase", widget("{phase: Error}"), InProgress, "its phase is Error"},
		{"conditions of another shape", widget("{conditions: {ready: false}}"), Ready, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			status := Of(parse(t, test.manifest))
			g.Expect(status.State).To(Equal(test.state))
			g.Expect(status.Message).To(Equal(test.message))
		})
	}
}
