package job

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func newGate(name, spec string) v1alpha1.Gate {
	return v1alpha1.Gate{Name: name, Job: &v1alpha1.JobGate{Spec: runtime.RawExtension{Raw: []byte(spec)}}}
}

// With another name or format, an upgrade would run the Jobs of a rollout again.
func TestAStoredRecordIsStillFound(t *testing.T) {
	g := NewWithT(t)
	const stored = `{"namespace":"a","name":"dcgm-smoke-4abaea996df1","uid":"1","dueAt":"2026-01-01T00:10:00Z","verdict":"Pass","evidence":"done"}`
	clusterAddon := &metav1.ObjectMeta{Annotations: map[string]string{"job.fleetwright.dev/smoke": stored}}

	record := ReadRecord(clusterAddon, "smoke", Name("dcgm", "trial", newGate("smoke", "{}")))
	g.Expect(record).NotTo(BeNil())
	g.Expect(record.Encode()).To(Equal(stored))

	g.Expect(ReadRecord(clusterAddon, "smoke", Name("dcgm", "next trial", newGate("smoke", "{}")))).To(BeNil())
	g.Expect(ReadRecord(clusterAddon, "smoke", Name("dcgm", "trial", newGate("smoke", `{"backoffLimit":1}`)))).To(BeNil())
}

func TestTheLongestNamesAreValidAndDiffer(t *testing.T) {
	g := NewWithT(t)
	slot := strings.Repeat("s", 48)
	first := Name(slot, "trial", newGate(strings.Repeat("a", 32), "{}"))
	g.Expect(validation.IsDNS1123Label(first)).To(BeEmpty())
	g.Expect(Name(slot, "trial", newGate(strings.Repeat("b", 32), "{}"))).NotTo(Equal(first))
}
