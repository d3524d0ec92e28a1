package health_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestTimeoutsAndTriggerIf(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 3)
	first := p.Workers[0]
	second := p.Workers[1]
	p.Patch(p.Hub, p.Check, `{"spec":{
		"remediation":{"triggerIf":{"unhealthyLessThanOrEqualTo":1}},
		"checks":{"unhealthyNodeConditions":[{"type":"Hot","status":"True","timeoutSeconds":3600}]}}}`)
	p.Enforce()
	hotSince := time.Now().Truncate(time.Second)

	p.Step("nothing happens before the timeout", func() {
		p.SetNodeCondition(first, "Hot", corev1.ConditionTrue)
		p.SetNodeCondition(second, "Hot", corev1.ConditionTrue)
		p.Consistently(p.IncidentReasons).Should(BeEmpty())
	})

	p.Step("the timeout fires with no further event", func() {
		p.Advance(time.Hour)
		p.Eventually(p.Incidents(first)).Should(ConsistOf(HaveField("Spec.DetectedAt.Time", BeTemporally(">=", hotSince.Add(time.Hour)))))
	})

	p.Step("triggerIf holds the repairs back", func() {
		p.AwaitIncident(first, v1alpha1.TooManyUnhealthyReason, "2 of 3")
		p.Eventually(p.Events("RemediationRestricted")).ShouldNot(BeEmpty())
	})

	p.Step("a repair starts once few enough nodes are unhealthy", func() {
		p.SetNodeCondition(second, "Hot", corev1.ConditionFalse)
		p.AwaitReplaced(first)
		p.Expect(p.OwnerRemediated(second)()).To(BeEmpty())
	})
}
