package job

// This file reads the outcome of a Job that has been started.

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

const (
	// overdueAfter leaves the cluster time to end a Job at its deadline.
	overdueAfter = time.Minute
	// minPoll is the time between the first checks. It grows with the Job's age.
	minPoll = time.Second
	// minEventWait is how long a Job must lack pods before its events are read.
	minEventWait = 10 * time.Second
)

func (r *Run) watch(ctx context.Context, live *batchv1.Job) (finding.Finding, error) {
	name := r.Record.jobName()
	if trueCondition(live, batchv1.JobComplete) != nil {
		return r.finish(ctx, live, finding.Pass("%s has completed", name))
	}

	age := r.deadline().Sub(r.Record.DueAt)
	problem, err := r.findProblem(ctx, live, age)
	if err != nil {
		return finding.Finding{}, err
	}
	// FailureTarget comes before Failed, while the pods are still there.
	failure := cmp.Or(trueCondition(live, batchv1.JobFailureTarget), trueCondition(live, batchv1.JobFailed))
	if failure != nil {
		problem = cmp.Or(problem, r.Record.Problem, r.Redactor.Quote(failure.Message))
		return r.finish(ctx, live, finding.Fail("%s has failed (%s). %s", name, failure.Reason, problem))
	}

	record := *r.Record
	record.Problem = cmp.Or(problem, record.Problem)
	if record.Problem != r.Record.Problem {
		if err := r.save(ctx, record); err != nil {
			return finding.Finding{}, err
		}
	}

	if r.Now.After(record.DueAt.Add(overdueAfter)) {
		return finding.Unknown("%s has not ended at its deadline. Check whether it is suspended, and that the cluster's Job controller runs", name), nil
	}
	found := finding.AtWork(record.DueAt, "%s is running", name)
	if problem != "" {
		found = finding.AtWork(record.DueAt, "%s has yet to finish. %s", name, problem)
	}
	found.CheckAt = r.Now.Add(max(age/4, minPoll))
	return found, nil
}

func (r *Run) finish(ctx context.Context, live *batchv1.Job, found finding.Finding) (finding.Finding, error) {
	record := *r.Record
	record.Problem = ""
	record.Verdict = found.Verdict
	record.Evidence = found.Evidence
	if err := r.save(ctx, record); err != nil {
		return finding.Finding{}, err
	}
	r.deletePullSecrets(ctx, live)
	return found, nil
}

// findProblem describes a pod that is failing, or says why the Job has no pods. It returns "" if all is well.
func (r *Run) findProblem(ctx context.Context, live *batchv1.Job, age time.Duration) (string, error) {
	pods, err := readiness.ListPods(ctx, r.Clients, v1alpha1.WorkloadStatus{Kind: "Job", Namespace: live.Namespace, Name: live.Name})
	if err != nil {
		return "", requestError(err, "The pods of %s cannot be listed", r.Record.jobName())
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })

	hasFailed := trueCondition(live, batchv1.JobFailureTarget) != nil || trueCondition(live, batchv1.JobFailed) != nil
	for i := range pods {
		report := readiness.DescribePod(&pods[i], r.Redactor)
		// A pod that is killed at the deadline says less than it did before.
		hidesCause := hasFailed && pods[i].DeletionTimestamp != nil && r.Record.Problem != ""
		if report.Severity == readiness.Failing && !hidesCause {
			return report.String(), nil
		}
	}

	hasHadPods := len(pods) > 0 || live.Status.Failed > 0 || live.Status.Succeeded > 0
	if hasHadPods || age < minEventWait {
		return "", nil
	}
	if r.Record.Problem != "" {
		// Each refusal has another pod's name, so the first one stands.
		return r.Record.Problem, nil
	}
	return r.explainMissingPods(ctx, live), nil
}

// explainMissingPods returns why the API server refuses the pods, which only an event says.
func (r *Run) explainMissingPods(ctx context.Context, live *batchv1.Job) string {
	selector := fields.Set{"involvedObject.uid": string(live.UID), "reason": "FailedCreate"}.String()
	events, err := r.Clients.CoreV1().Events(live.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	return "Its pods are refused: " + r.Redactor.Quote(events.Items[0].Message)
}

func trueCondition(job *batchv1.Job, name batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == name && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
