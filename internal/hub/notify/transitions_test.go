package notify_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
)

var (
	app     = v1alpha1.TopicObject{Kind: "ManifestBundle", Namespace: "ns", Name: "app"}
	ready   = condition.Ready.Because(v1alpha1.ReadyReason, "")
	working = condition.Progressing.Because(v1alpha1.ProgressingReason, "")
	halted  = condition.Stalled.Because(v1alpha1.HaltedReason, "")
)

type world struct {
	*WithT
	in     notify.Input
	record v1alpha1.NotifierRecordSpec
	wakeAt time.Time
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return &world{WithT: NewWithT(t), in: notify.Input{Now: time.Unix(1800000000, 0), Spec: &v1alpha1.NotifierSpec{}}}
}

// setAddon gives the add-on revision "new", and one ready cluster.
func (w *world) setAddon(state condition.State, rollout v1alpha1.RolloutStatus) *v1alpha1.AddonStatus {
	bundle := &v1alpha1.ManifestBundle{}
	status := bundle.GetAddonStatus()
	*status = v1alpha1.AddonStatus{Revision: "new", Rollout: rollout, Clusters: v1alpha1.ClusterCounts{Selected: 1, Ready: 1}}
	state.Set(&status.Conditions, 0)
	w.in.Addons = map[v1alpha1.TopicObject]v1alpha1.Addon{app: bundle}
	return status
}

func (w *world) addIncident(cluster, reason string) {
	incident := v1alpha1.Remediation{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: fmt.Sprint("incident-", len(w.in.Incidents))},
		Spec:       v1alpha1.RemediationSpec{ClusterName: cluster, Mode: v1alpha1.ModeEnforce, Policy: v1alpha1.PolicyReference{Namespace: "ns", Name: "fleet"}},
	}
	incident.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: reason}}
	w.in.Incidents = append(w.in.Incidents, incident)
}

func (w *world) setReasons(reason string) {
	for i := range w.in.Incidents {
		w.in.Incidents[i].Status.Conditions[0].Reason = reason
	}
}

// during tracks now and again after a time, and takes the notices from the queue.
func (w *world) during(wait time.Duration) []string {
	notify.Track(&w.record, w.in)
	w.in.Now = w.in.Now.Add(wait)
	w.wakeAt = notify.Track(&w.record, w.in)

	var notices []string
	for _, notice := range w.record.Queue {
		sign := "+"
		if notice.Resolved {
			sign = "-"
		}
		notices = append(notices, sign+string(notice.Event)+" "+notice.Change)
	}
	w.record.Queue = nil
	return notices
}

func failed(change, evidence string) v1alpha1.RolloutStatus {
	return v1alpha1.RolloutStatus{Wave: "canary", LastGoodRevision: "old", Failure: &v1alpha1.RolloutFailure{Change: change, Evidence: evidence}}
}

func TestAFailureEndsOnlyWithARecovery(t *testing.T) {
	w := newWorld(t)
	w.setAddon(halted, failed("new", "for 1m"))
	w.Expect(w.during(0)).To(ConsistOf("+RolloutFailed new"))
	w.setAddon(halted, failed("new", "for 2m"))
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "other text")
	w.setAddon(working, v1alpha1.RolloutStatus{Wave: "canary", LastGoodRevision: "old"})
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "a retry")
	w.setAddon(working, v1alpha1.RolloutStatus{LastGoodRevision: "new"})
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "a retry of a good revision")
	w.setAddon(halted, failed("new-round", ""))
	w.Expect(w.during(0)).To(ConsistOf("+RolloutFailed new-round"))

	w.setAddon(condition.Unknown.Because(v1alpha1.ClustersUnknownReason, ""), v1alpha1.RolloutStatus{LastGoodRevision: "new"})
	w.Expect(w.during(0)).To(ConsistOf("-RolloutFailed new-round"))
	w.Expect(w.record.Problems).To(BeEmpty())
}

// Under onFailure: Continue, the status keeps a failure whose cluster has come round.
func TestTheTraceOfAFailureIsNotAnnounced(t *testing.T) {
	mended := v1alpha1.RolloutStatus{LastGoodRevision: "new", Failure: &v1alpha1.RolloutFailure{}}
	for _, sawIt := range []bool{true, false} {
		w := newWorld(t)
		if sawIt {
			w.setAddon(halted, failed("new", ""))
			w.Expect(w.during(0)).To(HaveLen(1))
			w.setAddon(ready, mended)
			w.Expect(w.during(0)).To(ConsistOf("-RolloutFailed new"))
		}
		for _, state := range []condition.State{ready, working, ready} {
			w.setAddon(state, mended)
			w.Expect(w.during(time.Hour)).To(BeEmpty())
		}
	}
}

func TestAWaitOutlastsAMoveAndAPause(t *testing.T) {
	w := newWorld(t)
	waiting := v1alpha1.RolloutStatus{AwaitedApproval: "new/prod"}
	w.setAddon(halted, waiting)
	w.Expect(w.during(0)).To(ConsistOf("+ApprovalNeeded new/prod"))

	w.in.Addons = nil
	w.Expect(w.during(4*time.Minute)).To(BeEmpty(), "the add-on has not arrived")
	*w.setAddon(working, waiting) = v1alpha1.AddonStatus{}
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "it has no status")
	w.setAddon(condition.Unknown.Because(v1alpha1.SuspendedReason, ""), v1alpha1.RolloutStatus{})
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "it is paused")
	w.setAddon(working, v1alpha1.RolloutStatus{})
	w.Expect(w.during(10*time.Second)).To(BeEmpty(), "the wait is away for a moment")
	w.Expect(w.wakeAt).To(BeTemporally("==", w.in.Now.Add(20*time.Second)))
	w.setAddon(halted, waiting)
	w.Expect(w.during(time.Hour)).To(BeEmpty())

	w.in.Addons = nil
	w.Expect(w.during(5 * time.Minute)).To(ConsistOf("-ApprovalNeeded new/prod"))
}

func TestAGateWithNoAnswerIsAnnouncedAfterAWhile(t *testing.T) {
	w := newWorld(t)
	hold := func(gate, cluster string, dueAt *metav1.Time) {
		result := v1alpha1.GateResult{Name: gate, At: metav1.NewTime(w.in.Now), DueAt: dueAt}
		w.setAddon(working, v1alpha1.RolloutStatus{HeldBy: &v1alpha1.PlacedGateResult{Cluster: cluster, GateResult: result}})
	}
	hold("smoke", "a", new(metav1.NewTime(w.in.Now.Add(time.Hour))))
	w.Expect(w.during(30*time.Minute)).To(BeEmpty(), "the Job has time left")

	hold("errors", "a", nil)
	w.Expect(w.during(4 * time.Minute)).To(BeEmpty())
	w.Expect(w.wakeAt).To(BeTemporally("==", w.in.Now.Add(time.Minute)))
	w.Expect(w.during(time.Minute)).To(ConsistOf("+GateUnknown new/errors"))
	hold("errors", "b", nil)
	w.Expect(w.during(time.Hour)).To(BeEmpty(), "another cluster")
	w.setAddon(working, v1alpha1.RolloutStatus{})
	w.Expect(w.during(time.Minute)).To(ConsistOf("-GateUnknown new/errors"))
}

func TestABreakerIsOneProblemOfItsPolicy(t *testing.T) {
	w := newWorld(t)
	w.addIncident("a", v1alpha1.BreakerOpenReason)
	w.Expect(w.during(0)).To(ConsistOf("+BreakerOpen "))
	for i := range 200 {
		w.addIncident(fmt.Sprint("b", i), v1alpha1.BreakerOpenReason)
		w.Expect(w.during(time.Second)).To(BeEmpty())
	}
	w.Expect(w.during(10*time.Minute)).To(ConsistOf("+BreakerOpen "), "it has spread")
	w.setReasons(v1alpha1.ClusterUnreachableReason)
	w.Expect(w.during(time.Hour)).To(BeEmpty())
	w.setReasons(v1alpha1.WaitingForBudgetReason)
	w.Expect(w.during(time.Minute)).To(ConsistOf("-BreakerOpen "))
}

func TestObservedIncidentsAreNotAnnounced(t *testing.T) {
	w := newWorld(t)
	for i, reason := range []string{v1alpha1.BreakerOpenReason, v1alpha1.OutOfStepsReason} {
		w.addIncident("a", reason)
		w.in.Incidents[i].Spec.Mode = v1alpha1.ModeObserve
	}
	w.Expect(w.during(time.Hour)).To(BeEmpty())
}

func TestAFullQueuePutsIncidentsOffAndLeavesRoomForRollouts(t *testing.T) {
	w := newWorld(t)
	for range 600 {
		w.addIncident("a", v1alpha1.NoOwnerReason)
	}
	notify.Track(&w.record, w.in)
	w.setAddon(halted, failed("new", ""))
	w.Expect(w.during(0)).To(And(HaveLen(251), ContainElement("+RolloutFailed new")))
	w.Expect(w.during(0)).To(HaveLen(250))
	w.Expect(w.during(0)).To(HaveLen(100))
	w.Expect(w.during(0)).To(BeEmpty())
}

func TestATrickleOfIncidentsIsBatched(t *testing.T) {
	w := newWorld(t)
	var messages, notices int
	for second := range 400 {
		if second < 300 {
			w.addIncident("a", v1alpha1.NoOwnerReason)
		}
		w.in.Now = w.in.Now.Add(time.Second)
		notify.Track(&w.record, w.in)
		wakeAt := notify.Prepare(&w.record, w.in.Now)
		if sending := notify.Sending(&w.record); len(sending) > 0 {
			messages++
			notices += len(sending)
			notify.MarkSent(&w.record, w.in.Now)
		} else if len(w.record.Queue) > 0 {
			w.Expect(wakeAt.Sub(w.in.Now)).To(And(BeNumerically(">", 0), BeNumerically("<=", time.Minute)))
		}
	}
	w.Expect(notices).To(Equal(300))
	w.Expect(messages).To(Equal(10 + 5))
}
