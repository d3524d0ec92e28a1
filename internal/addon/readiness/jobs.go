package readiness

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// JobOutcome is how far a Job has come. Inventories store these values, so they must not change.
type JobOutcome string

// The outcomes of a Job.
const (
	JobRunning  JobOutcome = "Running"
	JobComplete JobOutcome = "Complete"
	JobFailed   JobOutcome = "Failed"
)

// IsFinished reports whether the Job has ended, well or badly.
func (o JobOutcome) IsFinished() bool { return o == JobComplete || o == JobFailed }

func jobOutcomeOf(job *unstructured.Unstructured) JobOutcome {
	conditions := conditionsOf(job)
	switch {
	case conditions[string(batchv1.JobFailed)].isTrue():
		return JobFailed
	case conditions[string(batchv1.JobComplete)].isTrue():
		return JobComplete
	}
	return JobRunning
}

// jobState takes a Job for ready once it is complete, or while it is suspended.
func jobState(job *unstructured.Unstructured) (State, string) {
	outcome := jobOutcomeOf(job)
	if outcome == JobFailed {
		return Failed, conditionsOf(job)[string(batchv1.JobFailed)].String()
	}
	isSuspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	if outcome == JobComplete || isSuspended {
		return Ready, ""
	}
	return InProgress, "it is not complete"
}
