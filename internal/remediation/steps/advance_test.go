package steps

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestAdvance(t *testing.T) {
	drainThenReplace := []v1alpha1.Action{v1alpha1.ActionDrain, v1alpha1.ActionReplace}
	replace := []v1alpha1.Action{v1alpha1.ActionReplace}
	powerCycle := []v1alpha1.Action{v1alpha1.ActionPowerCycle}
	frozen := &Wait{Reason: v1alpha1.FrozenReason}

	askedOwner := func(f *fixture, answer string) {
		f.admit(time.Second).ActedAt = ago(time.Second)
		f.machine.Status.Conditions = []metav1.Condition{
			{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse},
			{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: answer},
		}
	}
	turnedOff := func(f *fixture) {
		record := f.admit(time.Minute)
		record.ActedAt = ago(time.Minute)
		record.PoweredOffAt = ago(time.Minute)
		f.isOff = true
		f.pods = []string{"ml/job"}
	}

	tests := []struct {
		name       string
		plan       []v1alpha1.Action
		arrange    func(*fixture)
		wantWrites []string
		wantReason string
		wantSpec   OmegaMatcher
	}{
		{
			name:       "a step that is not admitted is queued, and does nothing",
			plan:       replace,
			arrange:    func(*fixture) {},
			wantWrites: []string{"save"},
			wantSpec:   HaveField("AwaitsAdmission", true),
		},
		{
			name:       "a Replace is saved before the owner is asked",
			plan:       replace,
			arrange:    func(f *fixture) { f.admit(0) },
			wantWrites: []string{"update host", "save", "ask owner", "save"},
			wantReason: v1alpha1.WaitingForOwnerReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("ActedAt", ago(0)))),
		},
		{
			name: "an admission from before the manager's restart is not acted on",
			plan: replace,
			arrange: func(f *fixture) {
				f.admit(time.Hour)
				f.situation.WatchedSince = now
			},
			wantWrites: []string{"save"},
			wantSpec:   And(HaveField("AwaitsAdmission", true), HaveField("Steps", ConsistOf(HaveField("Refunded", true)))),
		},
		{
			name:       "a Replace that the owner refuses is withdrawn, and frees its slot",
			plan:       replace,
			arrange:    func(f *fixture) { askedOwner(f, clusterv1.MachineSetMachineCannotBeRemediatedReason) },
			wantWrites: []string{"withdraw", "update host", "save"},
			wantReason: v1alpha1.WaitingForOwnerReason,
			wantSpec:   And(HaveField("Slot", BeEmpty()), HaveField("Setback.RetryAt.Time", now.Add(15*time.Second))),
		},
		{
			name: "a freeze withdraws a request to the owner",
			plan: replace,
			arrange: func(f *fixture) {
				askedOwner(f, clusterv1.MachineOwnerRemediatedWaitingForRemediationReason)
				f.situation.Hold = frozen
			},
			wantWrites: []string{"withdraw", "update host", "save"},
			wantReason: v1alpha1.FrozenReason,
			wantSpec:   HaveField("Slot", v1alpha1.SlotOutOfService),
		},
		{
			name: "a Drain cordons before it evicts",
			plan: drainThenReplace,
			arrange: func(f *fixture) {
				f.admit(0)
				f.pods = []string{"ml/job"}
			},
			wantWrites: []string{"cordon", "evict", "save"},
			wantReason: v1alpha1.DrainingReason,
			wantSpec:   HaveField("Slot", v1alpha1.SlotRepair),
		},
		{
			name: "a Drain that is blocked for its whole timeout frees its slot, and stays charged",
			plan: drainThenReplace,
			arrange: func(f *fixture) {
				f.admit(time.Hour)
				f.pods = []string{"ml/job"}
			},
			wantWrites: []string{"cordon", "evict", "save"},
			wantReason: v1alpha1.DrainingReason,
			wantSpec:   And(HaveField("Slot", v1alpha1.SlotOutOfService), HaveField("Steps", ConsistOf(HaveField("Refunded", false)))),
		},
		{
			name: "a later try of a blocked Drain is refunded",
			plan: drainThenReplace,
			arrange: func(f *fixture) {
				f.admit(3 * time.Minute)
				f.incident.Spec.Setback = &v1alpha1.Setback{Since: *ago(time.Hour), Count: 1}
				f.pods = []string{"ml/job"}
			},
			wantWrites: []string{"cordon", "evict", "save"},
			wantReason: v1alpha1.DrainingReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("Refunded", true))),
		},
		{
			name:       "a Drain with no pods left queues the next step",
			plan:       drainThenReplace,
			arrange:    func(f *fixture) { f.admit(0) },
			wantWrites: []string{"cordon", "cordon", "save"},
			wantSpec:   And(HaveField("AwaitsAdmission", true), HaveField("Plan.Steps", HaveLen(1))),
		},
		{
			name:       "a PowerCycle is saved before the power is cut",
			plan:       powerCycle,
			arrange:    func(f *fixture) { f.admit(0) },
			wantWrites: []string{"cordon", "update host", "save", "power off", "save"},
			wantReason: v1alpha1.PowerCyclingReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("ProviderID", "test://worker"))),
		},
		{
			name:       "the power is not cut twice, and a host that is on is not tainted",
			plan:       powerCycle,
			arrange:    func(f *fixture) { f.admit(time.Minute).ActedAt = ago(time.Minute) },
			wantWrites: []string{"save"},
			wantReason: v1alpha1.PowerCyclingReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("PoweredOffAt", BeNil()))),
		},
		{
			name:       "a host stays off and tainted while it has pods",
			plan:       powerCycle,
			arrange:    turnedOff,
			wantWrites: []string{"taint", "save"},
			wantReason: v1alpha1.PowerCyclingReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("PoweringOnAt", BeNil()))),
		},
		{
			name: "a freeze does not leave a host off, and the taint goes first",
			plan: powerCycle,
			arrange: func(f *fixture) {
				turnedOff(f)
				f.situation.Hold = frozen
			},
			wantWrites: []string{"save", "untaint", "power on", "save"},
			wantReason: v1alpha1.PowerCyclingReason,
			wantSpec:   HaveField("Steps", ConsistOf(HaveField("PoweringOnAt", ago(0)))),
		},
		{
			name: "the only Machine of a control plane is not drained without approval",
			plan: drainThenReplace,
			arrange: func(f *fixture) {
				f.machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
			},
			wantWrites: []string{"save"},
			wantReason: v1alpha1.ControlPlaneAtRiskReason,
			wantSpec:   HaveField("AwaitsAdmission", false),
		},
		{
			name:       "a signal that is Unknown is neither a fault nor a recovery",
			plan:       replace,
			arrange:    func(f *fixture) { f.node = readyNode(corev1.ConditionUnknown) },
			wantWrites: []string{"save"},
			wantReason: v1alpha1.WaitingForVerdictReason,
			wantSpec:   HaveField("AwaitsAdmission", false),
		},
		{
			name: "a node that has stayed healthy gets its cordon lifted",
			plan: drainThenReplace,
			arrange: func(f *fixture) {
				f.admit(time.Hour)
				f.node = readyNode(corev1.ConditionFalse)
				f.liveNode = f.node
				f.incident.Spec.ClearSince = ago(2 * time.Minute)
			},
			wantWrites: []string{"lift", "save"},
			wantReason: string(v1alpha1.OutcomeRecovered),
			wantSpec:   HaveField("Slot", BeEmpty()),
		},
		{
			name: "mode Observe writes only records",
			plan: powerCycle,
			arrange: func(f *fixture) {
				f.admit(0)
				f.incident.Spec.Mode = v1alpha1.ModeObserve
			},
			wantWrites: []string{"update host", "save", "save"},
			wantReason: v1alpha1.ObservingReason,
			wantSpec:   HaveField("Outcome", BeEmpty()),
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(tt.plan...)
			tt.arrange(f)

			wait, err := f.advance(t.Context())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(f.writes).To(Equal(tt.wantWrites))
			g.Expect(wait.Reason).To(Equal(tt.wantReason), wait.Message)
			g.Expect(f.incident.Spec).To(tt.wantSpec)
		})
	}
}

func TestNoStepActsIfTheLiveNodeHasRecovered(t *testing.T) {
	actions := []v1alpha1.Action{
		v1alpha1.ActionCordon,
		v1alpha1.ActionDrain,
		v1alpha1.ActionPowerCycle,
		v1alpha1.ActionReplace,
		v1alpha1.ActionQuarantine,
	}
	for _, action := range actions {
		t.Run(string(action), func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(action)
			f.admit(0)
			f.liveNode = readyNode(corev1.ConditionFalse)

			g.Expect(f.advance(t.Context())).Error().To(MatchError(ErrStale))
			g.Expect(f.writes).To(BeEmpty())
		})
	}
}

func TestAReplacementThatTheCacheHasNotSeenIsJudgedByItsLiveNode(t *testing.T) {
	tests := []struct {
		name     string
		liveNode *corev1.Node
		want     v1alpha1.Outcome
	}{
		{name: "the Node is Ready", liveNode: readyNode(corev1.ConditionFalse), want: v1alpha1.OutcomeReplaced},
		{name: "the Node is gone", liveNode: nil, want: v1alpha1.OutcomeReplacementFailed},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(v1alpha1.ActionReplace)
			f.admit(0).ActedAt = ago(0)
			f.incident.Spec.Replacement = &v1alpha1.Replacement{AwaitedSince: *ago(0), MachineName: "new"}
			f.machine.Name = "new"
			f.node = nil
			f.liveNode = tt.liveNode

			wait, err := f.advance(t.Context())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(f.incident.Spec.Outcome).To(Equal(tt.want), wait.Message)
		})
	}
}
