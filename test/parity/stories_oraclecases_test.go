package parity

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// storyStateWaiting returns a pool whose first Machine is broken and waits for a reason.
// Before that, a Machine was replaced for each outcome, and its replacement was broken if it failed.
func storyStateWaiting(machines int, reason, message string, outcomes ...v1alpha1.Outcome) storyState {
	state := storyState{now: time.Now(), deployment: &clusterv1.MachineDeployment{}, broken: sets.New("machine-0")}
	state.deployment.Spec.Template.Spec.Bootstrap.DataSecretName = new("current")
	for i := range machines {
		state.machines = append(state.machines, &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("machine-", i)},
			Spec:       state.deployment.Spec.Template.Spec,
		})
	}
	state.incidents = []v1alpha1.Remediation{{
		Spec:   v1alpha1.RemediationSpec{MachineName: "machine-0"},
		Status: v1alpha1.RemediationStatus{Conditions: []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: reason, Message: message}}},
	}}
	for i, outcome := range outcomes {
		spec := v1alpha1.RemediationSpec{
			MachineName: fmt.Sprint("replaced-", i),
			Replacement: &v1alpha1.Replacement{MachineName: fmt.Sprint("replacement-", i)},
			Outcome:     outcome,
			EndedAt:     new(metav1.NewTime(state.now.Add(time.Duration(i-len(outcomes)) * time.Second))),
		}
		state.broken.Insert(spec.MachineName)
		if outcome == v1alpha1.OutcomeReplacementFailed {
			state.broken.Insert(spec.Replacement.MachineName)
		}
		state.incidents = append(state.incidents, v1alpha1.Remediation{Spec: spec})
	}
	return state
}

func TestStoriesAcceptOnlyAWaitThatIsTrue(t *testing.T) {
	const (
		good, failed     = v1alpha1.OutcomeReplaced, v1alpha1.OutcomeReplacementFailed
		budget, breaker  = v1alpha1.WaitingForBudgetReason, v1alpha1.BreakerOpenReason
		backoff, stopped = v1alpha1.ReplacementBackoffReason, v1alpha1.ReplacementsStoppedReason
	)
	for name, test := range map[string]struct {
		state  storyState
		change func(*storyState)
		// objection is empty if the wait is accepted.
		objection string
	}{
		"three of seven nodes failed": {state: storyStateWaiting(6, breaker, "", good, good)},
		"three of eight nodes failed": {state: storyStateWaiting(7, breaker, "", good, good), objection: "only 3 Machines"},
		"two of three nodes failed":   {state: storyStateWaiting(2, breaker, "", good), objection: "only 2 Machines"},
		"six repairs in the hour":     {state: storyStateWaiting(20, budget, "maxPerHour", good, good, good, good, good, good)},
		"five repairs in the hour":    {state: storyStateWaiting(20, budget, "maxPerHour", good, good, good, good, good), objection: "only 5"},
		"free slots":                  {state: storyStateWaiting(8, budget, "maxConcurrent"), objection: "nothing uses"},
		"a failed replacement":        {state: storyStateWaiting(8, backoff, "", good, failed)},
		"a good replacement since":    {state: storyStateWaiting(8, backoff, "", failed, good), objection: "did not fail"},
		"three failed replacements":   {state: storyStateWaiting(8, stopped, "", failed, failed, failed)},
		"two failed replacements":     {state: storyStateWaiting(8, stopped, "", failed, good, failed, failed), objection: "only the last 2"},
		"a wait for the owner":        {state: storyStateWaiting(8, v1alpha1.WaitingForOwnerReason, ""), objection: "no budget or breaker"},
		"a slot held at rest": {
			state:     storyStateWaiting(8, budget, "maxConcurrent", good),
			change:    func(s *storyState) { s.incidents[1].Spec.Slot = v1alpha1.SlotRepair },
			objection: "make no progress",
		},
		"a replacement that was only scaled away": {
			state:     storyStateWaiting(8, backoff, "", failed),
			change:    func(s *storyState) { s.broken.Delete("replacement-0") },
			objection: "did not fail",
		},
		"a backoff that is over": {
			state:     storyStateWaiting(8, backoff, "", failed),
			change:    func(s *storyState) { s.now = s.now.Add(storyReplacementBackoff) },
			objection: "the backoff ended",
		},
		"a second failure with no incident": {
			state:     storyStateWaiting(8, backoff, "", failed),
			change:    func(s *storyState) { s.broken.Insert("machine-1") },
			objection: "no open incident",
		},
		"only an outdated Machine waits": {
			state:     storyStateWaiting(8, backoff, "", failed),
			change:    func(s *storyState) { s.machines[0].Spec.Bootstrap.DataSecretName = new("outdated") },
			objection: "no up-to-date Machine",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if test.change != nil {
				test.change(&test.state)
			}
			waits, err := test.state.namedWaits()
			if test.objection != "" {
				g.Expect(err).To(MatchError(ContainSubstring(test.objection)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(waits).To(HaveLen(1))
		})
	}
}
