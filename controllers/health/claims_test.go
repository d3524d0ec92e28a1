package health_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestClaims(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	policy := p.Enforce()

	createPaused := func(name, value string) *clusterv1.MachineHealthCheck {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: p.Meta(name), Spec: p.Check.Spec}
		check.Annotations = map[string]string{clusterv1.PausedAnnotation: value}
		p.Must(p.Hub.Create(p.Ctx, check))
		return check
	}
	var ours, theirs *clusterv1.MachineHealthCheck

	p.Step("a claim that is stripped comes back", func() {
		p.Patch(p.Hub, p.Check, `{"metadata":{"annotations":null}}`)
		p.Eventually(p.AnnotationsOf(p.Check)).Should(HaveKeyWithValue(v1alpha1.ClaimedByAnnotation, p.ID+"/fleet"))
	})

	p.Step("a health check that is created with our pause gets its Cluster as owner", func() {
		ours = createPaused("ours", "fleetwright")
		p.ConfirmPause(ours)
		p.Eventually(fixture.Live(p.Fixture, p.Hub, ours)).Should(HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "Cluster"))))
	})

	p.Step("somebody else's pause is reported", func() {
		theirs = createPaused("theirs", "maintenance")
		p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "theirs was paused by somebody else")
	})

	p.Step("a hand-back removes only our pause", func() {
		p.DeletePolicy(policy)

		p.Expect(p.AnnotationsOf(ours)()).To(BeEmpty())
		p.Expect(p.AnnotationsOf(theirs)()).To(Equal(map[string]string{clusterv1.PausedAnnotation: "maintenance"}))
		p.Expect(p.CountWritesTo(theirs)).To(BeZero())
	})
}

func TestAClaimWaitsForClusterAPIToStop(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	machine := p.Workers[0]

	p.Step("nothing is written to a Machine before the health check is Paused", func() {
		p.FailNode(machine)
		p.ApplyPolicy(v1alpha1.ModeEnforce)

		p.Eventually(p.AnnotationsOf(p.Check)).Should(HaveKey(clusterv1.PausedAnnotation))
		p.Consistently(p.Verdict(machine)).Should(BeEmpty())
	})

	p.Step("the verdict follows the Paused condition", func() {
		p.ConfirmPause(p.Check)
		p.Eventually(p.Verdict(machine)).Should(Equal(metav1.ConditionFalse))
	})
}
