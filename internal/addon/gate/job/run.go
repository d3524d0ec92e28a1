// Package job runs a gate's Job in a workload cluster exactly once.
//
// The Job is created suspended, then recorded on the hub, and only then started. So a Job without a
// record has never run, and may be created again. A Job with a record is never created again.
package job

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// startedAnnotation is on a Job that has been started, so that a person or a queue can suspend it again.
const startedAnnotation = "fleetwright.dev/started"

// Run is one step in the life of one gate's Job.
type Run struct {
	Clients kubernetes.Interface
	// Desired is what Build returns.
	Desired *batchv1.Job
	// Record is nil until Desired has been recorded.
	Record *Record
	// PullSecret returns the Docker config of the add-on's pull secret at an index below PullSecrets.
	PullSecret  func(ctx context.Context, index int) ([]byte, error)
	PullSecrets int
	Redactor    readiness.Redactor
	Now         time.Time
	// Proceed is called before every write to the workload cluster. An error stops the step.
	Proceed func(context.Context) error
	// Save stores the record on the hub.
	Save func(context.Context, Record) error
}

// RequestError is a request to the workload cluster that failed.
type RequestError struct {
	// Failure is a sentence such as "Job a/b cannot be created".
	Failure string
	Cause   error
}

func (e *RequestError) Error() string { return e.Failure + ": " + e.Cause.Error() }
func (e *RequestError) Unwrap() error { return e.Cause }

func requestError(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return &RequestError{Failure: fmt.Sprintf(format, args...), Cause: err}
}

// Step creates, starts or watches the Job. An error is a *RequestError, or comes from one of the
// Run's functions.
func (r *Run) Step(ctx context.Context) (finding.Finding, error) {
	if r.Record == nil {
		if err := r.createAndRecord(ctx); err != nil {
			return finding.Finding{}, err
		}
	}

	live, err := r.Clients.BatchV1().Jobs(r.Record.Namespace).Get(ctx, r.Record.Name, metav1.GetOptions{})
	isGone := apierrors.IsNotFound(err) || (err == nil && live.UID != r.Record.UID)
	if isGone {
		return finding.Unknown("%s was deleted before its outcome was read, and is not run twice. "+
			"Skip the gate, or edit its spec to start a new Job", r.Record.jobName()), nil
	}
	if err != nil {
		return finding.Finding{}, requestError(err, "%s cannot be read", r.Record.jobName())
	}

	if !metav1.HasAnnotation(live.ObjectMeta, startedAnnotation) {
		if err := r.start(ctx, live); err != nil {
			return finding.Finding{}, err
		}
	}
	return r.watch(ctx, live)
}

func (r *Run) createAndRecord(ctx context.Context) error {
	record := Record{Namespace: r.Desired.Namespace, Name: r.Desired.Name, DueAt: r.deadline()}
	jobs := r.Clients.BatchV1().Jobs(record.Namespace)

	live, err := jobs.Get(ctx, record.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if err := r.deleteEarlierJobs(ctx); err != nil {
			return err
		}
		if err := r.Proceed(ctx); err != nil {
			return err
		}
		live, err = jobs.Create(ctx, r.Desired, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	if err != nil {
		return requestError(err, "%s cannot be created", record.jobName())
	}
	record.UID = live.UID
	return r.save(ctx, record)
}

func (r *Run) deadline() time.Time {
	seconds := time.Duration(*r.Desired.Spec.ActiveDeadlineSeconds)
	return r.Now.Add(seconds * time.Second).Truncate(time.Second).UTC()
}

func (r *Run) save(ctx context.Context, record Record) error {
	if err := r.Save(ctx, record); err != nil {
		return err
	}
	r.Record = &record
	return nil
}

// deleteEarlierJobs deletes the gate's Jobs of earlier trials, with their pods.
func (r *Run) deleteEarlierJobs(ctx context.Context) error {
	jobs := r.Clients.BatchV1().Jobs(r.Desired.Namespace)
	list, err := jobs.List(ctx, metav1.ListOptions{LabelSelector: labels.Set(r.Desired.Labels).String()})
	if err != nil {
		return requestError(err, "The Jobs in namespace %s cannot be listed", r.Desired.Namespace)
	}
	for _, earlier := range list.Items {
		if earlier.Name == r.Desired.Name {
			continue
		}
		if err := r.Proceed(ctx); err != nil {
			return err
		}
		// A Job that stays goes by its ttlSecondsAfterFinished.
		_ = jobs.Delete(ctx, earlier.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	return nil
}

func (r *Run) start(ctx context.Context, live *batchv1.Job) error {
	for index := range r.PullSecrets {
		if err := r.copyPullSecret(ctx, live, index); err != nil {
			return err
		}
	}

	// The deadline counts from the start, which may come long after the record.
	record := *r.Record
	record.DueAt = r.deadline()
	if !record.DueAt.Equal(r.Record.DueAt) {
		if err := r.save(ctx, record); err != nil {
			return err
		}
	}

	if err := r.Proceed(ctx); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}},"spec":{"suspend":false}}`, live.UID, startedAnnotation)
	_, err := r.Clients.BatchV1().Jobs(live.Namespace).Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return requestError(err, "%s cannot be started", record.jobName())
}

func (r *Run) copyPullSecret(ctx context.Context, live *batchv1.Job, index int) error {
	dockerConfig, err := r.PullSecret(ctx, index)
	if err != nil {
		return err
	}
	if err := r.Proceed(ctx); err != nil {
		return err
	}
	secret := newPullSecret(live, index, dockerConfig)
	_, err = r.Clients.CoreV1().Secrets(live.Namespace).Create(ctx, secret, metav1.CreateOptions{})

	// A refusal may quote the Secret.
	var refusal apierrors.APIStatus
	if errors.As(client.IgnoreAlreadyExists(err), &refusal) {
		err = &apierrors.StatusError{ErrStatus: metav1.Status{Message: fmt.Sprintf("the API server answers with status %d", refusal.Status().Code)}}
	}
	return requestError(client.IgnoreAlreadyExists(err), "The pull secret %s/%s cannot be created", secret.Namespace, secret.Name)
}

// deletePullSecrets leaves no credential behind. A copy that stays goes with its Job.
func (r *Run) deletePullSecrets(ctx context.Context, live *batchv1.Job) {
	for index := range r.PullSecrets {
		if r.Proceed(ctx) == nil {
			_ = r.Clients.CoreV1().Secrets(live.Namespace).Delete(ctx, pullSecretName(live, index), metav1.DeleteOptions{})
		}
	}
}
