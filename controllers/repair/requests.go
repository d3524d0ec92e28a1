package repair

// This file asks the Machine's owner, or a remediator.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// mark does nothing for a pool's node that has no Machine.
func (w *world) mark(ctx context.Context, marks ...capi.MachineChange) (err error) {
	if w.finding != nil && w.finding.Machine != nil {
		w.finding.Machine, err = capi.PatchMachine(ctx, w.Client, w.finding.Machine, marks...)
	}
	return err
}

// verdict is what an owner or a remediator needs to see beside the request.
func (w *world) verdict() capi.MachineChange {
	if w.finding.Has(v1alpha1.HealthCheckCause) {
		return capi.MarkUnhealthy(w.finding.Verdict)
	}
	return capi.MarkSignalled("The node needs repair: see Remediation " + w.incident.Name)
}

func (w *world) announceRequest(ctx context.Context, action v1alpha1.Action) {
	w.did(ctx, "Asked", "Asked for the step "+string(action))
	if w.finding.Machine != nil {
		w.Events.Eventf(w.finding.Machine, w.saved, corev1.EventTypeNormal, "MachineMarkedUnhealthy", string(action),
			"Fleetwright marked the Machine as unhealthy, for %s: see Remediation %s", w.incident.Spec.Causes[0].Reason, w.incident.Name)
	}
}

func (w *world) AskOwner(ctx context.Context) error {
	err := w.mark(ctx, w.verdict(), capi.RequestOwnerRemediation)
	if err == nil {
		w.announceRequest(ctx, v1alpha1.ActionReplace)
	}
	return err
}

// Withdraw reads the Machine live, since the cache may not show the request yet.
func (w *world) Withdraw(ctx context.Context) (err error) {
	if w.finding.Subject, err = w.liveSubject(ctx); err != nil {
		return err
	} else if w.finding.IsDeleting() {
		return steps.ErrStale
	}
	return w.mark(ctx, capi.ClearOwnerRemediation, capi.ClearSignalled)
}

// request is named after the Node if there is no Machine.
func (w *world) request(template v1alpha1.TemplateReference) capi.ExternalRequest {
	return capi.ExternalRequest{ObjectKey: client.ObjectKey{Namespace: w.Cluster.Namespace, Name: cmp.Or(w.incident.Spec.MachineName, w.incident.Spec.NodeName)}, Template: template}
}

func (w *world) buildRequest(ctx context.Context, template v1alpha1.TemplateReference) (*unstructured.Unstructured, error) {
	owner := metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String()}
	if machine, pool := w.finding.Machine, w.finding.MachinePool; machine != nil {
		owner.Kind, owner.Name, owner.UID = "Machine", machine.Name, machine.UID
	} else {
		owner.Kind, owner.Name, owner.UID = "MachinePool", pool.Name, pool.UID
	}
	return w.request(template).Build(ctx, w.Live, w.Cluster.Name, owner)
}

func requestFailure(template v1alpha1.TemplateReference, err error) error {
	return steps.Failure{Reason: v1alpha1.ExternalRequestFailedReason, Message: fmt.Sprintf("Check %s %s, and that Fleetwright's role covers its kinds: %s", template.Kind, template.Name, err)}
}

func (w *world) CheckRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	reason := clusterv1.MachineExternallyRemediatedRemediationTemplateNotFoundReason
	request, err := w.buildRequest(ctx, template)
	if err == nil {
		reason = clusterv1.MachineExternallyRemediatedRemediationRequestCreationFailedReason
		err = errors.Wrap(client.IgnoreAlreadyExists(w.Client.Create(ctx, request, client.DryRunAll)), "creating the request")
	}
	if err == nil {
		return nil
	}
	failure := requestFailure(template, err)
	// As stock does. A signal's incident leaves the Machine alone until it has asked.
	if w.finding.Has(v1alpha1.HealthCheckCause) {
		return cmp.Or(w.mark(ctx, capi.MarkExternalRemediation(reason, failure.Error())), failure)
	}
	return failure
}

func (w *world) MakeRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	request, err := w.buildRequest(ctx, template)
	if err == nil {
		err = client.IgnoreAlreadyExists(w.Client.Create(ctx, request))
	}
	if err != nil {
		return requestFailure(template, err)
	}
	w.announceRequest(ctx, v1alpha1.ActionExternal)
	return nil
}

func (w *world) HasRequest(ctx context.Context, template v1alpha1.TemplateReference) (bool, error) {
	request, err := w.request(template).Find(ctx, w.Live)
	return request != nil, err
}

func (w *world) FollowRequest(ctx context.Context, template v1alpha1.TemplateReference) (bool, error) {
	exists, err := w.HasRequest(ctx, template)
	if err != nil || !exists {
		return false, err
	}
	// Health takes every mark off a Machine that passes the check that it was repaired for.
	if w.incident.Spec.Plan.IsForHealthCheck() && w.finding.Verdict.Outcome == mhc.Healthy {
		return true, nil
	}
	marks := []capi.MachineChange{capi.MarkExternalRemediation(clusterv1.MachineExternallyRemediatedWaitingForRemediationReason, "")}
	// A health check's verdict is health's to write.
	if !w.incident.Spec.Plan.IsForHealthCheck() && !w.finding.Has(v1alpha1.HealthCheckCause) {
		marks = append(marks, w.verdict())
	}
	return true, w.mark(ctx, marks...)
}

func (w *world) DeleteRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	if err := w.request(template).Delete(ctx, w.Client, w.Live); err != nil {
		return err
	}
	return w.mark(ctx, capi.ClearExternalRemediation, capi.ClearSignalled)
}
