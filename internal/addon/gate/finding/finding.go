// Package finding has what one check of a gate found, and decides whether that is news. It is pure.
package finding

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Finding is the outcome of one check of one gate.
type Finding struct {
	Verdict  v1alpha1.Verdict
	Evidence string
	// DueAt is set while the gate is at work.
	DueAt time.Time
	// CheckAt is set if the gate wants its next check by then.
	CheckAt time.Time
}

// Pass returns the finding of a gate that passes.
func Pass(format string, args ...any) Finding {
	return newFinding(v1alpha1.VerdictPass, format, args...)
}

// Fail returns the finding of a gate that fails.
func Fail(format string, args ...any) Finding {
	return newFinding(v1alpha1.VerdictFail, format, args...)
}

// Unknown returns the finding of a gate that cannot answer. Its text says why, and what to do.
func Unknown(format string, args ...any) Finding {
	return newFinding(v1alpha1.VerdictUnknown, format, args...)
}

// AtWork returns the finding of a gate that should have an answer by dueAt.
func AtWork(dueAt time.Time, format string, args ...any) Finding {
	found := Unknown(format, args...)
	found.DueAt = dueAt
	found.CheckAt = dueAt
	return found
}

func newFinding(verdict v1alpha1.Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Evidence: condition.Clip(fmt.Sprintf(format, args...))}
}

// Result returns the result to store for a gate. That is the previous result, which may be nil,
// unless the verdict or its cause has changed.
func (f Finding) Result(gate v1alpha1.Gate, previous *v1alpha1.GateResult, now time.Time) v1alpha1.GateResult {
	result := v1alpha1.GateResult{Name: gate.Name, Verdict: f.Verdict, At: metav1.NewTime(now).Rfc3339Copy(), Evidence: f.Evidence}
	if !f.DueAt.IsZero() {
		result.DueAt = new(metav1.NewTime(f.DueAt).Rfc3339Copy())
	}
	if previous != nil && !isNews(*previous, result) {
		result = *previous
	}
	result.ObserveOnly = gate.ObserveOnly
	return result
}

// noise matches what differs between two reports of one fault: ports, ids, sizes and durations.
var noise = regexp.MustCompile(`\d*\.\d+|\d{4,}|\d+(ms|µs|s)\b`)

func isNews(previous, next v1alpha1.GateResult) bool {
	if previous.Verdict != next.Verdict {
		return true
	}
	if next.Verdict != v1alpha1.VerdictUnknown {
		return false
	}
	hasSameCause := noise.ReplaceAllString(previous.Evidence, "") == noise.ReplaceAllString(next.Evidence, "")
	return !hasSameCause || !previous.DueAt.Equal(next.DueAt)
}

// Find returns a gate's result, or nil.
func Find(results []v1alpha1.GateResult, gate string) *v1alpha1.GateResult {
	index := slices.IndexFunc(results, func(result v1alpha1.GateResult) bool { return result.Name == gate })
	if index < 0 {
		return nil
	}
	return &results[index]
}

// IsAtWork reports whether a result, which may be nil, is Unknown and expects an answer.
func IsAtWork(result *v1alpha1.GateResult) bool {
	return result != nil && result.Verdict == v1alpha1.VerdictUnknown && result.DueAt != nil
}
