package status

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func TestWhatHoldsRepairsIsShown(t *testing.T) {
	breaker := func(cluster string, scope v1alpha1.BreakerScope) *v1alpha1.Remediation {
		return &v1alpha1.Remediation{
			ObjectMeta: inTeam("incident"),
			Spec: v1alpha1.RemediationSpec{
				ClusterName:   cluster,
				FailureDomain: "rack-1",
				Mode:          v1alpha1.ModeEnforce,
				Policy:        v1alpha1.PolicyReference{Namespace: "team", Name: "repair"},
			},
			Status: v1alpha1.RemediationStatus{
				HeldBy:       v1alpha1.HeldByBreaker,
				BreakerScope: scope,
				Conditions:   []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: v1alpha1.BreakerOpenReason}},
			},
		}
	}
	ofAnotherPolicy := breaker("other", v1alpha1.BreakerScopeTotal)
	ofAnotherPolicy.Spec.Policy.Name = "another"
	stoppedPool := breaker("prod", "")
	stoppedPool.Status.HeldBy = v1alpha1.HeldByFailedReplacements
	stoppedPool.Status.Conditions[0].Reason = v1alpha1.ReplacementsStoppedReason

	tests := []struct {
		name     string
		incident *v1alpha1.Remediation
		domain   string
		suspend  bool
		want     string
	}{
		{name: "nothing"},
		{name: "a suspended policy", suspend: true, want: v1alpha1.SuspendedReason},
		{name: "the cluster's breaker", incident: breaker("prod", v1alpha1.BreakerScopeCluster), want: v1alpha1.BreakerOpenReason},
		{name: "another cluster's breaker", incident: breaker("other", v1alpha1.BreakerScopeCluster)},
		{name: "the policy's breaker", incident: breaker("other", v1alpha1.BreakerScopeTotal), want: v1alpha1.BreakerOpenReason},
		{name: "another policy's breaker", incident: ofAnotherPolicy},
		{name: "the breaker of its failure domain", incident: breaker("other", v1alpha1.BreakerScopeFailureDomain), domain: "rack-1", want: v1alpha1.BreakerOpenReason},
		{name: "the breaker of another failure domain", incident: breaker("other", v1alpha1.BreakerScopeFailureDomain), domain: "rack-2"},
		{name: "a pool whose replacements fail", incident: stoppedPool, want: v1alpha1.ReplacementsStoppedReason},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture()
			f.others = append(f.others,
				&v1alpha1.RemediationPolicy{ObjectMeta: inTeam("repair"), Spec: v1alpha1.RemediationPolicySpec{Mode: v1alpha1.ModeEnforce, Suspend: tt.suspend}},
				&clusterv1.Machine{ObjectMeta: inTeam("worker"), Spec: clusterv1.MachineSpec{ClusterName: "prod", FailureDomain: tt.domain}})
			if tt.incident != nil {
				f.others = append(f.others, tt.incident)
			}

			fleet := f.load(t)
			row := fleet.Status().Clusters[0]
			findings := fleet.ExplainCluster(fleet.Clusters[0]).Findings
			g.Expect(row.Repair).To(Equal("Enforce"))
			if tt.want == "" {
				g.Expect(row.RepairHold).To(BeNil())
				g.Expect(findings).To(haveFinding("Repair", v1alpha1.EnforcingReason))
				return
			}
			g.Expect(row.RepairHold).To(HaveField("Reason", tt.want))
			g.Expect(findings).To(haveFinding("Repair", tt.want))
		})
	}
}

func TestABreakerIsShownThoughNoIncidentInSightIsHeld(t *testing.T) {
	tests := []struct {
		scope  v1alpha1.BreakerScope
		name   string
		covers bool
	}{
		{scope: v1alpha1.BreakerScopeTotal, covers: true},
		{scope: v1alpha1.BreakerScopeFailureDomain, name: "rack-1", covers: true},
		{scope: v1alpha1.BreakerScopeFailureDomain, name: "rack-2"},
		{scope: v1alpha1.BreakerScopeCluster, name: "team/prod", covers: true},
		{scope: v1alpha1.BreakerScopeCluster, name: "other/prod"},
	}
	for _, tt := range tests {
		t.Run(string(tt.scope)+" "+tt.name, func(t *testing.T) {
			g := NewWithT(t)
			policy := &v1alpha1.RemediationPolicy{ObjectMeta: inTeam("repair"), Spec: v1alpha1.RemediationPolicySpec{Mode: v1alpha1.ModeEnforce}}
			policy.Status.OpenBreakers = []v1alpha1.OpenBreaker{{Scope: tt.scope, Name: tt.name, Message: "Repairs hold"}}
			f := newFixture()
			f.others = append(f.others, policy,
				&clusterv1.Machine{ObjectMeta: inTeam("worker"), Spec: clusterv1.MachineSpec{ClusterName: "prod", FailureDomain: "rack-1"}})

			fleet := f.load(t)
			hold := fleet.Status().Clusters[0].RepairHold
			stops := fleet.Stops()
			if !tt.covers {
				g.Expect(hold).To(BeNil())
				g.Expect(stops).To(BeEmpty())
				return
			}
			g.Expect(hold).To(HaveField("Reason", v1alpha1.BreakerOpenReason))
			g.Expect(stops).To(HaveLen(1))
			g.Expect(stops[0].State).To(Equal(*hold))
			g.Expect(stops[0].Clusters).To(HaveKey(fleet.Clusters[0].Key()))
			g.Expect(stops[0].ResumeOn).NotTo(BeNil())
		})
	}
}

func TestAPolicyWhoseBreakerIsOpenNeedsAPerson(t *testing.T) {
	f := newFixture()
	policy := &v1alpha1.RemediationPolicy{ObjectMeta: inTeam("repair")}
	condition.Ready.Because(v1alpha1.BreakerOpenReason, "Repairs hold").Set(&policy.Status.Conditions, 0)
	f.others = append(f.others, policy)

	NewWithT(t).Expect(f.load(t).Status().Policies).To(ConsistOf(HaveField("Phase", "Stalled")))
}
