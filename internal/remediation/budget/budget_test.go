package budget

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestTheOneFailedNodeOfASmallClusterIsRepaired(t *testing.T) {
	budgets := []struct{ name, spec string }{
		{name: "defaults"},
		{name: "small percentages", spec: "budget: {maxConcurrent: {cluster: 10%}, maxPerHour: {total: 1%}}"},
	}
	for _, tt := range budgets {
		for _, action := range []v1alpha1.Action{"Cordon", "Drain", "Replace"} {
			t.Run(tt.name+"/"+string(action), func(t *testing.T) {
				g := NewWithT(t)
				f := newFixture(g, tt.spec)
				f.nodes = map[Level]int{LevelCluster: 1, LevelTotal: 1}
				f.open("a", action)
				g.Expect(f.admit()).To(HaveKeyWithValue("a0", string(action)))
			})
		}
	}
}

func TestZeroPercentAdmitsNothing(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "budget: {maxConcurrent: {cluster: 0%}}")
	f.open("a", "Replace")
	g.Expect(f.admit()).To(HaveKeyWithValue("a0", ContainSubstring("maxConcurrent.cluster is 0%")))
}

func TestClustersTakeTurns(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "budget: {maxConcurrent: {total: 1}}, breaker: {minNodes: 100}")
	for _, cluster := range "aaaabbc" {
		f.open(string(cluster), "Replace")
	}

	var order string
	for range f.fleet.Incidents {
		f.admit()
		for _, incident := range f.fleet.Incidents {
			if incident.Spec.Slot != "" {
				order += incident.Spec.ClusterName
				f.end(incident, v1alpha1.OutcomeReplaced)
			}
		}
	}
	g.Expect(order).To(Equal("abcabaa"))
}

func TestNodesOutOfServiceBlockNoRepair(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "")
	for range 8 {
		f.open("a", "Cordon")
	}
	f.open("a", "Drain")
	f.open("a", "Cordon", "Drain", "Replace")

	answers := f.admit()
	g.Expect(answers["a1"]).To(Equal("Cordon"))
	g.Expect(answers["a2"]).To(ContainSubstring("maxOutOfService.cluster is 25%"))
	g.Expect(answers["a8"]).To(ContainSubstring("maxOutOfService"), "no remedy follows this drain")
	g.Expect(answers["a9"]).To(Equal("Drain"))
}

func TestAStepThatRequiresApprovalIsNeitherTakenNorSkippedWithoutIt(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "budget: {maxOutOfService: {cluster: 0}}")
	incident := f.open("a", "Cordon", "Replace")
	incident.Spec.Plan.Steps[0].RequireApproval = true
	incident.Spec.Plan.Steps[1].RequireApproval = true
	g.Expect(f.admit()).To(HaveKeyWithValue("a0", HavePrefix(v1alpha1.WaitingForApprovalReason)))

	incident.Annotations = map[string]string{v1alpha1.ApproveAnnotation: "Cordon"}
	g.Expect(f.admit()).To(HaveKeyWithValue("a0", ContainSubstring("maxOutOfService")))

	incident.Annotations[v1alpha1.ApproveAnnotation] = "Cordon,Replace"
	g.Expect(f.admit()).To(HaveKeyWithValue("a0", "Replace"))
}

func TestTheCeilingIsOverAllPoliciesAndObservingSpendsNone(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "")
	f.fleet.Ceiling.Concurrent = 1
	other := v1alpha1.PolicyReference{Name: "other"}
	observer := v1alpha1.PolicyReference{Name: "observer"}
	f.fleet.Policies[other] = f.policy
	f.fleet.Policies[observer] = &v1alpha1.RemediationPolicy{Spec: v1alpha1.RemediationPolicySpec{Mode: v1alpha1.ModeObserve}}

	observed := f.open("a", "Replace")
	observed.Spec.Policy = observer
	observed.Spec.Mode = v1alpha1.ModeObserve
	f.open("b", "Replace")
	f.open("c", "Replace").Spec.Policy = other

	answers := f.admit()
	g.Expect(answers["a0"]).To(Equal("Replace"))
	g.Expect(answers["b1"]).To(Equal("Replace"))
	g.Expect(answers["c2"]).To(ContainSubstring("--max-concurrent-repairs"))
}

func TestOneNamespaceCannotTakeTheWholeCeiling(t *testing.T) {
	tests := []struct {
		name    string
		ceiling Ceiling
	}{
		{name: "at a time", ceiling: Ceiling{Concurrent: 4, PerHour: 100}},
		{name: "in an hour", ceiling: Ceiling{Concurrent: 100, PerHour: 4}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(g, "")
			f.fleet.Ceiling = tt.ceiling
			for _, cluster := range []string{"a", "b", "c", "d"} {
				f.open(cluster, "Replace").Namespace = "greedy"
			}

			answers := f.admit()
			g.Expect(answers["c2"]).To(Equal("Replace"))
			g.Expect(answers["d3"]).To(ContainSubstring("in its namespace"))

			f.open("e", "Replace").Namespace = "other"
			g.Expect(f.admit()).To(HaveKeyWithValue("e4", "Replace"))
		})
	}
}

func TestABreakerHoldsItsScopeUntilItPassesOrIsResumed(t *testing.T) {
	tests := []struct {
		scope string
		// failures has a letter for the cluster of each failed node.
		failures           string
		failureDomain      string
		holdsOtherClusters bool
	}{
		{scope: "Cluster /a", failures: "aaaaa"},
		{scope: "failure domain rack", failures: "abab", failureDomain: "rack"},
		{scope: "the clusters of", failures: "abcabca", holdsOtherClusters: true},
	}
	for _, tt := range tests {
		t.Run(tt.scope, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(g, "budget: {maxConcurrent: {cluster: 10}}")
			for _, cluster := range tt.failures {
				f.open(string(cluster), "Replace").Spec.FailureDomain = tt.failureDomain
			}
			beHeld := And(HavePrefix(v1alpha1.BreakerOpenReason), ContainSubstring(tt.scope))
			g.Expect(f.admit()).To(HaveKeyWithValue("a0", beHeld))
			g.Expect(Admit(f.fleet).Decisions).To(HaveEach(HaveField("HeldBy", v1alpha1.HeldByBreaker)))

			f.passTime(24 * time.Hour)
			elsewhere := f.open("z", "Replace")
			f.policy.Annotations = map[string]string{v1alpha1.ResumeAnnotation: "2099-01-01T00:00:00Z"}
			answers := f.admit()
			g.Expect(answers["a0"]).To(beHeld, "neither time nor a resume in the future closes the breaker")
			if tt.holdsOtherClusters {
				g.Expect(answers[elsewhere.Name]).To(beHeld)
			} else {
				g.Expect(answers[elsewhere.Name]).To(Equal("Replace"))
			}

			f.policy.Annotations[v1alpha1.ResumeAnnotation] = f.fleet.Now.Format(time.RFC3339)
			g.Expect(Admit(f.fleet).Breakers).To(BeEmpty())

			f.policy.Annotations = nil
			f.end(f.fleet.Incidents[1], v1alpha1.OutcomeRecovered)
			g.Expect(f.admit()).To(HaveKeyWithValue("a0", "Replace"))
		})
	}
}

func TestFailuresThatAreFarApartOpenNoBreaker(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "")
	for range 10 {
		f.passTime(4 * time.Minute)
		f.open("a", "Replace")
	}
	g.Expect(Admit(f.fleet).Breakers).To(BeEmpty())
}

func TestAPoolsBackoffDoublesAndASuccessEndsIt(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(g, "")
	addReplacement := func(outcome v1alpha1.Outcome) {
		past := f.open("a")
		past.Spec.Replacement = &v1alpha1.Replacement{MachineName: "new"}
		f.end(past, outcome)
	}

	f.open("a", "Drain", "Replace")
	for _, backoff := range []time.Duration{5 * time.Minute, 10 * time.Minute} {
		addReplacement(v1alpha1.OutcomeReplacementFailed)
		g.Expect(Admit(f.fleet).WakeAt).To(Equal(f.fleet.Now.Add(backoff)))
	}

	addReplacement(v1alpha1.OutcomeReplacementFailed)
	f.passTime(24 * time.Hour)
	f.open("a", "Replace").Spec.Pool = "another"
	answers := f.admit()
	g.Expect(answers["a0"]).To(HavePrefix(v1alpha1.ReplacementsStoppedReason))
	g.Expect(answers["a4"]).To(Equal("Replace"))
	g.Expect(Admit(f.fleet).Decisions).To(ConsistOf(HaveField("HeldBy", v1alpha1.HeldByFailedReplacements)))

	addReplacement(v1alpha1.OutcomeReplaced)
	g.Expect(f.admit()).To(HaveKeyWithValue("a0", "Drain"))
}

func TestAChangeOfAnAddonHoldsTheRepairsThatItMayHaveCaused(t *testing.T) {
	// The times are relative to the node's failure.
	tests := []struct {
		name     string
		began    time.Duration
		due      time.Duration
		wantHold time.Duration
	}{
		{name: "the node failed during the change", began: -time.Minute, due: time.Minute, wantHold: 30 * time.Minute},
		{name: "the change was already overdue", began: -time.Hour, due: -10 * time.Minute, wantHold: 20 * time.Minute},
		{name: "the change was long overdue", began: -time.Hour, due: -30 * time.Minute},
		{name: "the node failed before the change", began: time.Second, due: time.Minute},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(g, "")
			failedAt := f.open("a", "Replace").Spec.DetectedAt
			clusterAddon := &v1alpha1.ClusterAddon{}
			clusterAddon.Spec.Change = &v1alpha1.Change{
				UnsettledSince: metav1.NewTime(failedAt.Add(tt.began)),
				DueAt:          metav1.NewTime(failedAt.Add(tt.due)),
			}
			f.fleet.Changes = func(types.NamespacedName) []*v1alpha1.ClusterAddon {
				return []*v1alpha1.ClusterAddon{clusterAddon}
			}

			if tt.wantHold > 0 {
				g.Expect(Admit(f.fleet).WakeAt).To(Equal(failedAt.Add(tt.wantHold)))
				g.Expect(f.admit()).To(HaveKeyWithValue("a0", HavePrefix(v1alpha1.WaitingForRolloutReason)))
				f.passTime(tt.wantHold)
			}
			g.Expect(f.admit()).To(HaveKeyWithValue("a0", "Replace"))
		})
	}
}
