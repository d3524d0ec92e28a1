package notify

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const (
	defaultGateUnknownAfter = 5 * time.Minute
	// maxEvidenceBytes leaves room in a notice for the command after the evidence.
	maxEvidenceBytes = 800
)

// addonView is an add-on's status, with the state of its conditions.
type addonView struct {
	object v1alpha1.TopicObject
	status *v1alpha1.AddonStatus
	// state is zero if the status is not yet about the current spec.
	state condition.State
}

func (o *observation) addAddon(in Input, object v1alpha1.TopicObject, addon v1alpha1.Addon) {
	a := addonView{object: object, status: addon.GetAddonStatus()}
	if state, isCurrent := condition.Get(a.status.Conditions, addon.GetGeneration()); isCurrent {
		a.state = state
	}
	o.addFailure(a)
	o.addApproval(a)
	o.addConfirmation(a)
	o.addUnknownGate(in, a)
}

func (o *observation) addFailure(a addonView) {
	topic := a.topic(v1alpha1.EventRolloutFailed)
	hasRecovered := a.hasRecovered()
	if hasRecovered {
		o.endings[topic] = ending{detail: fmt.Sprintf("Revision %s has passed every wave, and is ready.", a.status.Revision)}
	}
	failure := a.status.Rollout.Failure
	if failure == nil {
		return
	}
	change := cmp.Or(failure.Change, a.status.Revision)
	detail := fmt.Sprintf("Change %s failed%s: %s\nTo see the clusters' state: fleetwright status -n %s",
		change, prefixed(" in cluster ", failure.Cluster), clip(failure.Evidence, maxEvidenceBytes), a.object.Namespace)
	o.problems[topic] = problem{
		notice: v1alpha1.Notice{Topic: topic, Change: change, Cluster: failure.Cluster, Gate: failure.Gate, Detail: detail},
		isOver: hasRecovered,
	}
}

// hasRecovered reports whether the add-on's current change is in effect. That a failure has been
// cleared is not enough, since a retry or a new revision clears it at its start.
func (a addonView) hasRecovered() bool {
	rollout := &a.status.Rollout
	clusters := &a.status.Clusters
	hasPassed := rollout.LastGoodRevision == a.status.Revision && rollout.Wave == "" && clusters.Ready > 0
	// A cluster that is offline for weeks must not keep a failure open.
	restIsOffline := a.state.Reason == v1alpha1.ClustersUnknownReason && rollout.Failure == nil && clusters.Failed+clusters.Progressing == 0
	return hasPassed && (a.state.Phase == condition.Ready || restIsOffline)
}

func (o *observation) addApproval(a addonView) {
	topic := a.topic(v1alpha1.EventApprovalNeeded)
	awaited := a.status.Rollout.AwaitedApproval
	if awaited == "" {
		o.endWait(a, topic, "The wave has been approved, or the change has been replaced or stopped.")
		return
	}
	change, wave, _ := strings.Cut(awaited, "/")
	addon := v1alpha1.AddonReference{Kind: a.object.Kind, Namespace: a.object.Namespace, Name: a.object.Name}
	detail := fmt.Sprintf("Wave %s needs approval for change %s: %s", wave, change, command.ApproveWave(addon, change, wave))
	if a.state.Reason == v1alpha1.WaitingForApprovalReason {
		detail = a.state.Message // It has the command.
	}
	o.problems[topic] = problem{notice: v1alpha1.Notice{Topic: topic, Change: awaited, Detail: detail}}
}

func (o *observation) addConfirmation(a addonView) {
	topic := a.topic(v1alpha1.EventConfirmationNeeded)
	switch {
	case a.state.Reason == v1alpha1.WaitingForConfirmationReason:
		o.problems[topic] = problem{notice: v1alpha1.Notice{Topic: topic, Change: a.status.Revision, Detail: a.state.Message}}
	case a.state.Phase != condition.Stalled: // Another reason to stall may hide the wait.
		o.endWait(a, topic, "The change has been confirmed or replaced.")
	}
}

func (o *observation) addUnknownGate(in Input, a addonView) {
	topic := a.topic(v1alpha1.EventGateUnknown)
	held := a.status.Rollout.HeldBy
	if held == nil {
		o.endWait(a, topic, "The gate has answered, or the change has been replaced or stopped.")
		return
	}

	dueAt := held.At.Add(in.Spec.GateUnknownAfter.Or(defaultGateUnknownAfter))
	if held.DueAt != nil && held.DueAt.After(dueAt) {
		dueAt = held.DueAt.Time
	}
	if dueAt.After(in.Now) {
		o.wakeAt = Earliest(o.wakeAt, dueAt)
		return
	}
	detail := fmt.Sprintf("Gate %s has had no answer%s%s since %s, and holds the rollout. Evidence: %s",
		held.Name, prefixed(" in cluster ", held.Cluster), prefixed(" for wave ", held.Wave), formatTime(held.At.Time), held.Evidence)
	if a.state.Reason == v1alpha1.GateUnknownReason {
		detail = a.state.Message // It has the command that skips the gate.
	}
	o.problems[topic] = problem{
		notice: v1alpha1.Notice{Topic: topic, Change: a.status.Revision + "/" + held.Name, Cluster: held.Cluster, Gate: held.Name, Detail: detail},
	}
}

// endWait ends a wait that the status does not show, if the status could have shown it.
func (o *observation) endWait(a addonView, topic v1alpha1.Topic, detail string) {
	clusters := &a.status.Clusters
	hasRollout := a.state.Phase != 0 && a.status.Revision != "" && a.state.Reason != v1alpha1.SuspendedReason
	seesClusters := clusters.Ready+clusters.Progressing+clusters.Failed > 0
	switch {
	case hasRollout && seesClusters:
		o.endings[topic] = ending{after: clearFor, detail: detail}
	case hasRollout && clusters.Unknown == 0:
		o.endings[topic] = ending{after: goneFor, detail: "It has no clusters now."}
	}
}

func (a addonView) topic(event v1alpha1.NotifierEvent) v1alpha1.Topic {
	return v1alpha1.Topic{Event: event, Object: a.object}
}

// prefixed returns "" for an empty value.
func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
