package apply

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"
)

// jobOutcome is how far a Job has come. The inventory stores it.
type jobOutcome string

const (
	jobRunning  jobOutcome = "Running"
	jobComplete jobOutcome = "Complete"
	jobFailed   jobOutcome = "Failed"
)

func (o jobOutcome) isFinished() bool { return o == jobComplete || o == jobFailed }

func outcomeOf(job *unstructured.Unstructured) jobOutcome {
	conditions := conditionsOf(job)
	switch {
	case conditions[string(batchv1.JobFailed)].isTrue():
		return jobFailed
	case conditions[string(batchv1.JobComplete)].isTrue():
		return jobComplete
	}
	return jobRunning
}

// jobReadiness takes a Job for ready once it is complete, or while it is meant not to run.
func jobReadiness(job *unstructured.Unstructured) (status.Status, string) {
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	switch outcome := outcomeOf(job); {
	case outcome == jobFailed:
		return status.FailedStatus, conditionsOf(job)[string(batchv1.JobFailed)].String()
	case outcome == jobComplete, suspended:
		return status.CurrentStatus, ""
	}
	return status.InProgressStatus, "it is not complete"
}

// finishedJobs has, by UID, the outcomes that the watches saw last. A Job may
// delete itself before a pass has looked at it.
var finishedJobs = lru.New(1 << 14)

func rememberJob(seen *observation) {
	if seen != nil && seen.job.isFinished() {
		finishedJobs.Add(seen.uid, seen.job)
	}
}

// deletesItself reports whether the object is a Job that is meant to vanish.
func deletesItself(i *item) bool {
	_, expires, _ := unstructured.NestedFieldNoCopy(i.desired.Object, "spec", "ttlSecondsAfterFinished")
	return expires && i.key.is("batch", "Job")
}

// surveyVanishedJob decides on a Job that deletes itself, and is gone or going.
// One that finished is not restored, or it would run for ever. One whose end
// nobody saw runs again, since nothing shows that it worked.
func surveyVanishedJob(i *item, recorded entry) (finished bool) {
	outcome := recorded.Job
	if hit, seen := finishedJobs.Get(recorded.UID); seen {
		outcome, _ = hit.(jobOutcome)
	}
	if i.live != nil && outcomeOf(i.live).isFinished() {
		outcome = outcomeOf(i.live)
	}
	if outcome == jobRunning {
		return false
	}
	i.need, i.job = needsNothing, outcome
	return true
}
