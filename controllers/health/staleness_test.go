package health_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestNoVerdictWhileAClusterIsUnreachableOrPaused(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	machine := p.Workers[0]
	policy := p.Enforce()
	p.Eventually(p.Verdict(machine)).Should(Equal(metav1.ConditionTrue))

	p.Step("not while it is unreachable", func() {
		p.Cluster.Link.Cut()
		p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "No verdicts")

		p.Annotate(machine, clusterv1.RemediateMachineAnnotation, "")
		p.Consistently(p.Verdict(machine)).Should(Equal(metav1.ConditionTrue))
	})

	p.Step("not while it is paused", func() {
		p.SetClusterPaused(true)
		p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "paused")

		// That is time enough to connect again, and for reconnectGrace to pass.
		p.Cluster.Link.SetFault(nil)
		p.Consistently(p.Verdict(machine), 3*time.Second).Should(Equal(metav1.ConditionTrue))
		p.Expect(p.Incidents(machine)()).To(BeEmpty())
	})

	p.Step("the repair starts once it is neither", func() {
		p.SetClusterPaused(false)
		p.AwaitReplaced(machine)
	})
}

func TestAClusterThatWasCutOffLosesNoMachine(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 2)
	policy := p.Enforce()
	p.Patch(p.Hub, policy, `{"spec":{"reconnectGrace":"1h"}}`)

	setReady := func(status corev1.ConditionStatus) {
		for _, machine := range p.Workers {
			p.SetNodeCondition(machine, corev1.NodeReady, status)
		}
	}

	p.Step("no incident opens during the outage", func() {
		p.Cluster.Link.Cut()
		p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "No verdicts")

		setReady(corev1.ConditionUnknown)
		p.Advance(10 * time.Minute)
		p.Consistently(p.IncidentReasons, 2*time.Second).Should(BeEmpty(), "that outlasts the health check's timeout and several probes")
	})

	p.Step("no incident opens during reconnectGrace", func() {
		p.Cluster.Link.SetFault(nil)
		p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "has just come back")
		p.Consistently(p.IncidentReasons).Should(BeEmpty(), "the nodes look as if they had failed long ago")
	})

	p.Step("nodes that report in time are left alone", func() {
		setReady(corev1.ConditionTrue)
		p.Consistently(p.IncidentReasons).Should(BeEmpty())

		p.Advance(time.Hour)
		p.AwaitReason(policy, v1alpha1.EnforcingReason)
		p.Consistently(p.IncidentReasons).Should(BeEmpty())
		p.Expect(p.MachinesPutToOwner()).To(BeEmpty())
	})
}
