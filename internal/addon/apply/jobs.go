package apply

// This file handles Jobs that delete themselves through ttlSecondsAfterFinished.

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// finishedJobs has, by UID, the outcomes that the watches saw last. A Job may
// delete itself before a pass has looked at it.
var finishedJobs = lru.New(1 << 14)

func rememberIfFinishedJob(observed *observation) {
	if observed.status.Job.IsFinished() {
		finishedJobs.Add(observed.uid, observed.status.Job)
	}
}

// deletesItself reports whether the object is a Job that is meant to vanish.
func (i *item) deletesItself() bool {
	_, hasTTL, _ := unstructured.NestedFieldNoCopy(i.desired.Object, "spec", "ttlSecondsAfterFinished")
	return hasTTL && i.key.is("batch", "Job")
}

// lastJobOutcome returns the last that is known of a Job that is gone or being deleted.
func lastJobOutcome(i *item, recorded entry) readiness.JobOutcome {
	if i.live != nil {
		outcome := readiness.Of(i.live).Job
		if outcome.IsFinished() {
			return outcome
		}
	}
	cached, _ := finishedJobs.Get(recorded.UID)
	if outcome, ok := cached.(readiness.JobOutcome); ok {
		return outcome
	}
	return recorded.Job
}
