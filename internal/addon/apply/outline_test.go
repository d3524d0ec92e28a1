package apply

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// workloadMetadata has its managed ports in the API server's order, which is not that of sorted text.
const workloadMetadata = `"namespace": "default", "name": "app", "uid": "u", "generation": 2,
	"labels": {"fleetwright.dev/managed": "true", "fleetwright.dev/slot": "app"},
	"annotations": {"deprecated.daemonset.template.generation": "2"},
	"managedFields": [{"manager": "fleetwright/app", "operation": "Apply", "apiVersion": "apps/v1", "time": "2026-01-01T00:00:00Z",
		"fieldsType": "FieldsV1", "fieldsV1": {"f:ports":{"k:{\"port\":80}":{},"k:{\"port\":443}":{}}}}]`

const podTemplate = `"template": {"spec": {"containers": [{"name": "app", "image": "registry.invalid/app"}]}}`

// workloadBody returns a workload's JSON without its type, as an item of a list has it.
func workloadBody(metadata, spec, status string) string {
	return `{"metadata": {` + workloadMetadata + metadata + `}, "spec": {` + podTemplate + spec + `}` + status + `}`
}

func withType(kind, body string) []byte {
	return []byte(`{"apiVersion": "apps/v1", "kind": "` + kind + `", ` + strings.TrimPrefix(body, "{"))
}

// expectSameObservation decodes a workload as an event and as a list, and compares both with the whole object.
func expectSameObservation(g Gomega, checks *healthChecks, kind, body string) *observation {
	whole := &unstructured.Unstructured{}
	g.Expect(whole.UnmarshalJSON(withType(kind, body))).To(Succeed())
	wanted := checks.observe(whole)

	fromEvent, err := decodeOutline(withType(kind, body))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(checks.observeOutline(fromEvent)).To(Equal(wanted))

	list, err := decodeOutlines(withType(kind+"List", `{"metadata": {"continue": "next"}, "items": [`+body+`]}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(list.Continue).To(Equal("next"))
	fromList, _ := list.Items[0].Object.(*outline)
	g.Expect(checks.observeOutline(fromList)).To(Equal(wanted))
	return wanted
}

func TestAnOutlineIsObservedLikeTheWholeWorkload(t *testing.T) {
	const readyPods = `, "status": {"observedGeneration": 2, "desiredNumberScheduled": 3, "currentNumberScheduled": 3,
		"updatedNumberScheduled": 3, "numberAvailable": 3, "numberReady": 3}`
	for name, test := range map[string]struct {
		kind, metadata, spec, status string
		state                        readiness.State
	}{
		"no status":  {kind: "DaemonSet", state: readiness.InProgress},
		"ready pods": {kind: "DaemonSet", status: readyPods, state: readiness.Ready},
		"a deletion": {kind: "DaemonSet", metadata: `, "deletionTimestamp": "2026-01-01T00:00:00Z"`, status: readyPods, state: readiness.Terminating},
		"old pods that only a person replaces": {
			kind:   "DaemonSet",
			spec:   `, "updateStrategy": {"type": "OnDelete"}`,
			status: strings.Replace(readyPods, `"updatedNumberScheduled": 3`, `"updatedNumberScheduled": 0`, 1),
			state:  readiness.Ready,
		},
		"too few replicas": {
			kind:   "StatefulSet",
			spec:   `, "replicas": 3`,
			status: `, "status": {"observedGeneration": 2, "replicas": 1, "readyReplicas": 1, "currentReplicas": 1}`,
			state:  readiness.InProgress,
		},
		"a deadline that has passed": {
			kind:   "Deployment",
			spec:   `, "replicas": 1, "progressDeadlineSeconds": 600`,
			status: `, "status": {"observedGeneration": 2, "conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}`,
			state:  readiness.Failed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			observed := expectSameObservation(g, newHealthChecks(), test.kind, workloadBody(test.metadata, test.spec, test.status))
			g.Expect(observed.status.State).To(Equal(test.state))
			g.Expect(observed.managedFields).To(HaveLen(1))
		})
	}
}

func TestAHealthCheckSeesThePodTemplateOfAnOutline(t *testing.T) {
	g := NewWithT(t)
	set, err := healthcheck.Compile([]v1alpha1.HealthCheck{
		{APIVersion: "apps/v1", Kind: "DaemonSet", Current: "spec.template.spec.containers[0].name == 'app'"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	checks := newHealthChecks()
	checks.follow("app", set)

	observed := expectSameObservation(g, checks, "DaemonSet", workloadBody("", "", ""))
	g.Expect(observed.health).NotTo(BeNil())
}

func TestAMalformedWorkloadIsAnError(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{`{"spec": 1}`, `{"status": []}`, `{"metadata": {"generation": "2"}}`, `{"spec": {`} {
		g.Expect(decodeOutline([]byte(text))).Error().To(HaveOccurred(), text)
	}
}
