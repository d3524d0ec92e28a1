// Package condition writes the conditions Ready, Reconciling and Stalled, which
// always move together.
package condition

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Phase is what the three conditions say together, from worst to best.
type Phase int

const (
	// Stalled needs somebody to act.
	Stalled Phase = iota + 1
	// Progressing is expected to become Ready without help.
	Progressing
	// Unknown cannot or may not be looked at.
	Unknown
	// Ready is fully in effect.
	Ready
)

func (p Phase) String() string {
	return map[Phase]string{Stalled: "Stalled", Progressing: "Progressing", Unknown: "Unknown", Ready: "Ready"}[p]
}

// maxMessage also fits an event's note.
const maxMessage = 1000

// State is a phase with its cause.
type State struct {
	Phase           Phase
	Reason, Message string
}

// Because returns a state in this phase.
func (p Phase) Because(reason, format string, args ...any) State {
	return State{Phase: p, Reason: reason, Message: Clip(fmt.Sprintf(format, args...))}
}

// Clip shortens text to what a message may hold.
func Clip(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage-3], "") + "..."
}

// Set writes the state into conditions.
func (s State) Set(conditions *[]metav1.Condition, generation int64) {
	set := func(kind string, status metav1.ConditionStatus, message string) {
		meta.SetStatusCondition(conditions, metav1.Condition{Type: kind, Status: status, Reason: s.Reason, Message: message, ObservedGeneration: generation})
	}
	setIf := func(kind string, holds bool) {
		if holds {
			set(kind, metav1.ConditionTrue, s.Message)
		} else {
			set(kind, metav1.ConditionFalse, "")
		}
	}
	switch s.Phase {
	case Ready:
		set(v1alpha1.ReadyCondition, metav1.ConditionTrue, s.Message)
	case Unknown:
		set(v1alpha1.ReadyCondition, metav1.ConditionUnknown, s.Message)
	case Stalled, Progressing:
		set(v1alpha1.ReadyCondition, metav1.ConditionFalse, s.Message)
	}
	setIf(v1alpha1.ReconcilingCondition, s.Phase == Progressing || s.Phase == Unknown)
	setIf(v1alpha1.StalledCondition, s.Phase == Stalled)
}

// Get reads back what Set wrote for this generation.
func Get(conditions []metav1.Condition, generation int64) (State, bool) {
	ready := meta.FindStatusCondition(conditions, v1alpha1.ReadyCondition)
	if ready == nil || ready.ObservedGeneration != generation {
		return State{}, false
	}
	state := State{Phase: Progressing, Reason: ready.Reason, Message: ready.Message}
	switch {
	case ready.Status == metav1.ConditionTrue:
		state.Phase = Ready
	case ready.Status == metav1.ConditionUnknown:
		state.Phase = Unknown
	case meta.IsStatusConditionTrue(conditions, v1alpha1.StalledCondition):
		state.Phase = Stalled
	}
	return state, true
}
