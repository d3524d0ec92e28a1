// Package condition writes the conditions Ready, Reconciling and Stalled, which always
// change together, and sums up the states of many clusters.
package condition

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Phase is what the three conditions say together. Phases are ordered from worst to best.
type Phase int

const (
	// Stalled means that a person must act.
	Stalled Phase = iota + 1
	// Progressing means that the object is expected to become Ready without help.
	Progressing
	// Unknown means that Fleetwright cannot look, or is not allowed to.
	Unknown
	// Ready means that the object is fully in effect.
	Ready
)

func (p Phase) String() string {
	return map[Phase]string{Stalled: "Stalled", Progressing: "Progressing", Unknown: "Unknown", Ready: "Ready"}[p]
}

// maxMessage bounds a message's bytes, so that it also fits into the note of an Event.
const maxMessage = 1000

// maxAdvice bounds the end of a message that Clip keeps, so that the cause has room too.
const maxAdvice = maxMessage / 2

const (
	ellipsis      = "..."
	sentenceBreak = ". "
)

// State is a phase with its cause.
type State struct {
	Phase   Phase
	Reason  string
	Message string
	// Confirmation is the token with which a person ends this wait, or is empty. Set does not store it.
	Confirmation string
}

// ConfirmedBy returns the state as a wait that this token ends.
func (s State) ConfirmedBy(token string) State {
	s.Confirmation = token
	return s
}

// Because returns a state in this phase.
func (p Phase) Because(reason, format string, args ...any) State {
	return State{Phase: p, Reason: reason, Message: Clip(fmt.Sprintf(format, args...))}
}

// Clip shortens text to what a message may hold. It keeps a command at the end of the text whole.
func Clip(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	commandAt := max(strings.LastIndex(text, " fleetwright "), 0)
	sentenceAt := strings.LastIndex(text[:commandAt], sentenceBreak)
	endsInCommand := sentenceAt >= 0 && len(text)-sentenceAt <= maxAdvice
	if endsInCommand {
		return Join(text[:sentenceAt], text[sentenceAt+len(sentenceBreak):])
	}
	return clipTo(text, maxMessage)
}

// Join adds a sentence of advice to a text. It shortens the text and not the advice, whose command must stay whole.
func Join(text, advice string) string {
	advice = sentenceBreak + advice
	return clipTo(text, max(maxMessage-len(advice), len(ellipsis))) + advice
}

func clipTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Set writes the state into conditions.
func (s State) Set(conditions *[]metav1.Condition, generation int64) {
	set := func(conditionType string, status metav1.ConditionStatus, message string) {
		meta.SetStatusCondition(conditions, metav1.Condition{
			Type:               conditionType,
			Status:             status,
			Reason:             s.Reason,
			Message:            message,
			ObservedGeneration: generation,
		})
	}

	switch s.Phase {
	case Ready:
		set(v1alpha1.ReadyCondition, metav1.ConditionTrue, s.Message)
	case Unknown:
		set(v1alpha1.ReadyCondition, metav1.ConditionUnknown, s.Message)
	case Stalled, Progressing:
		set(v1alpha1.ReadyCondition, metav1.ConditionFalse, s.Message)
	}

	if s.Phase == Progressing || s.Phase == Unknown {
		set(v1alpha1.ReconcilingCondition, metav1.ConditionTrue, s.Message)
	} else {
		set(v1alpha1.ReconcilingCondition, metav1.ConditionFalse, "")
	}

	if s.Phase == Stalled {
		set(v1alpha1.StalledCondition, metav1.ConditionTrue, s.Message)
	} else {
		set(v1alpha1.StalledCondition, metav1.ConditionFalse, "")
	}
}

// Get reads back the state that Set wrote. It returns false if there is no state for this generation.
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
