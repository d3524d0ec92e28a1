package cli

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// newIncident returns an open incident on the Machine worker, whose plan is a Drain and a Replace.
func newIncident() *v1alpha1.Remediation {
	return &v1alpha1.Remediation{
		ObjectMeta: inTeam("prod-worker-1"),
		Spec: v1alpha1.RemediationSpec{
			MachineName: "worker",
			Plan:        v1alpha1.RepairPlan{Steps: []v1alpha1.RepairStep{{Action: v1alpha1.ActionDrain}, {Action: v1alpha1.ActionReplace}}},
		},
	}
}

func TestRepairApprove(t *testing.T) {
	tests := []struct {
		name      string
		waitsFor  string
		approved  string
		step      string
		want      string
		wantError string
	}{
		{name: "the step that waits", waitsFor: v1alpha1.WaitingForApprovalReason, want: "Drain"},
		{name: "a later step keeps the earlier approval", waitsFor: v1alpha1.DrainingReason, approved: "Drain", step: "replace", want: "Drain,Replace"},
		{name: "a step is listed once", waitsFor: v1alpha1.DrainingReason, approved: "Replace", step: "Replace", want: "Replace"},
		{name: "no step waits", waitsFor: v1alpha1.DrainingReason, wantError: "waits for no approval"},
		{name: "the step is not in the plan", waitsFor: v1alpha1.DrainingReason, step: "PowerCycle", wantError: "has no step PowerCycle ahead"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			incident := newIncident()
			incident.Annotations = map[string]string{v1alpha1.ApproveAnnotation: tt.approved}
			incident.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: tt.waitsFor}}
			s := newTestSession("", incident)

			err := s.approveStep(t.Context(), "worker", tt.step)
			if tt.wantError != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tt.wantError)))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
			}
			g.Expect(stored(t, s, incident).Annotations[v1alpha1.ApproveAnnotation]).To(Equal(tt.want))
		})
	}
}

func TestRepairUnquarantine(t *testing.T) {
	now := metav1.Now()

	t.Run("an incident in quarantine is released, even if its host has no record", func(t *testing.T) {
		g := NewWithT(t)
		incident := newIncident()
		incident.Spec.Steps = []v1alpha1.StepRecord{{Action: v1alpha1.ActionQuarantine, ActedAt: &now}}
		s := newTestSession("", incident)

		g.Expect(unquarantine(t.Context(), s, "worker")).To(Succeed())
		g.Expect(stored(t, s, incident).Annotations).To(HaveKeyWithValue(v1alpha1.ReleaseAnnotation, "true"))
	})

	t.Run("any other incident is left alone", func(t *testing.T) {
		g := NewWithT(t)
		incident := newIncident()
		s := newTestSession("", incident)

		g.Expect(unquarantine(t.Context(), s, "worker")).To(MatchError(ContainSubstring("names 0 hosts")))
		g.Expect(stored(t, s, incident).Annotations).To(BeEmpty())
	})

	t.Run("a host without a Machine is released in its record", func(t *testing.T) {
		g := NewWithT(t)
		host := &v1alpha1.HostRecord{
			ObjectMeta: inTeam("host-1"),
			Spec:       v1alpha1.HostRecordSpec{HostID: "1", QuarantinedAt: &now, Incidents: []v1alpha1.HostIncident{{MachineName: "worker"}}},
		}
		s := newTestSession("", host)

		g.Expect(unquarantine(t.Context(), s, "worker")).To(Succeed())
		g.Expect(stored(t, s, host).Spec).To(And(HaveField("QuarantinedAt", BeNil()), HaveField("ReleasedAt", Not(BeNil()))))
	})
}

func TestRepairNextSkipsOnlyTheStepThatItNames(t *testing.T) {
	g := NewWithT(t)
	incident := newIncident()
	s := newTestSession("", incident)

	g.Expect(s.skipStep(t.Context(), "worker", "Cordon")).To(MatchError(ContainSubstring("is Drain and not Cordon, so nothing was skipped")))
	g.Expect(stored(t, s, incident).Annotations).To(BeEmpty())

	g.Expect(s.skipStep(t.Context(), "worker", "drain")).To(Succeed())
	g.Expect(stored(t, s, incident).Annotations).To(HaveKeyWithValue(v1alpha1.NextAnnotation, "Drain"))
}
