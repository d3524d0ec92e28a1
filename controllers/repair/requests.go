package repair

// This file asks the Machine's owner, or an external remediator, for a repair.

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
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

func (a *actuator) AskOwner(ctx context.Context) error {
	if err := a.patchMachine(ctx, a.unhealthyVerdict(), capi.RequestOwnerRemediation); err != nil {
		return err
	}
	a.recordRequest(ctx, v1alpha1.ActionReplace)
	return nil
}

// Withdraw reads the Machine from the API server, since the cache may not show the request yet.
func (a *actuator) Withdraw(ctx context.Context) error {
	subject, err := a.liveSubject(ctx)
	if err != nil {
		return err
	}
	a.finding.Subject = subject
	if a.finding.IsDeleting() {
		return steps.ErrStale
	}
	return a.patchMachine(ctx, capi.ClearOwnerRemediation, capi.ClearSignalled)
}

func (a *actuator) CheckRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	request, err := a.buildRequest(ctx, template)
	if err != nil {
		return a.reportUnusableTemplate(ctx, template, clusterv1.MachineExternallyRemediatedRemediationTemplateNotFoundReason, err)
	}
	err = a.hub.Client.Create(ctx, request, client.DryRunAll)
	if client.IgnoreAlreadyExists(err) != nil {
		err = errors.Wrap(err, "creating the request")
		return a.reportUnusableTemplate(ctx, template, clusterv1.MachineExternallyRemediatedRemediationRequestCreationFailedReason, err)
	}
	return nil
}

// reportUnusableTemplate returns the step's failure. For a failed health check it also writes the failure on
// the Machine, as Cluster API's controller does. A signal's incident leaves the Machine alone until it has made its request.
func (a *actuator) reportUnusableTemplate(ctx context.Context, template v1alpha1.TemplateReference, reason string, cause error) error {
	failure := requestFailure(template, cause)
	if !a.finding.Has(v1alpha1.HealthCheckCause) {
		return failure
	}
	if err := a.patchMachine(ctx, capi.MarkExternalRemediation(reason, failure.Error())); err != nil {
		return err
	}
	return failure
}

func (a *actuator) MakeRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	request, err := a.buildRequest(ctx, template)
	if err != nil {
		return requestFailure(template, err)
	}
	err = a.hub.Client.Create(ctx, request)
	if client.IgnoreAlreadyExists(err) != nil {
		return requestFailure(template, err)
	}
	a.recordRequest(ctx, v1alpha1.ActionExternal)
	return nil
}

func (a *actuator) HasRequest(ctx context.Context, template v1alpha1.TemplateReference) (bool, error) {
	request, err := a.externalRequest(template).Find(ctx, a.hub.Live)
	return request != nil, err
}

func (a *actuator) FollowRequest(ctx context.Context, template v1alpha1.TemplateReference) (bool, error) {
	exists, err := a.HasRequest(ctx, template)
	if err != nil || !exists {
		return false, err
	}

	// The health controller clears the conditions of a Machine that passes the health check that it was repaired for.
	isForHealthCheck := a.incident.Spec.Plan.IsForHealthCheck()
	if isForHealthCheck && a.finding.Verdict.Outcome == mhc.Healthy {
		return true, nil
	}

	changes := []capi.MachineChange{capi.MarkExternalRemediation(clusterv1.MachineExternallyRemediatedWaitingForRemediationReason, "")}
	// The health controller writes a health check's verdict. Only a signal's verdict is written here.
	if !isForHealthCheck && !a.finding.Has(v1alpha1.HealthCheckCause) {
		changes = append(changes, a.unhealthyVerdict())
	}
	return true, a.patchMachine(ctx, changes...)
}

func (a *actuator) DeleteRequest(ctx context.Context, template v1alpha1.TemplateReference) error {
	if err := a.externalRequest(template).Delete(ctx, a.hub.Client, a.hub.Live); err != nil {
		return err
	}
	return a.patchMachine(ctx, capi.ClearExternalRemediation, capi.ClearSignalled)
}

// externalRequest names the request after the Machine, or after the Node if there is no Machine.
func (a *actuator) externalRequest(template v1alpha1.TemplateReference) capi.ExternalRequest {
	name := cmp.Or(a.incident.Spec.MachineName, a.incident.Spec.NodeName)
	return capi.ExternalRequest{
		Key:      client.ObjectKey{Namespace: a.cluster.Namespace, Name: name},
		Template: template,
	}
}

func (a *actuator) buildRequest(ctx context.Context, template v1alpha1.TemplateReference) (*unstructured.Unstructured, error) {
	return a.externalRequest(template).Build(ctx, a.hub.Live, a.cluster.Name, requestOwner(a.finding))
}

// requestOwner returns the node's Machine, or its pool if it has no Machine.
func requestOwner(finding *diagnosis.Finding) metav1.OwnerReference {
	apiVersion := clusterv1.GroupVersion.String()
	if finding.Machine != nil {
		return metav1.OwnerReference{APIVersion: apiVersion, Kind: "Machine", Name: finding.Machine.Name, UID: finding.Machine.UID}
	}
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: "MachinePool", Name: finding.MachinePool.Name, UID: finding.MachinePool.UID}
}

func requestFailure(template v1alpha1.TemplateReference, err error) error {
	return steps.Failure{
		Reason:  v1alpha1.ExternalRequestFailedReason,
		Message: fmt.Sprintf("Check %s %s, and that Fleetwright's role covers its kinds: %s", template.Kind, template.Name, err),
	}
}

// unhealthyVerdict returns the verdict that an owner or a remediator needs to see beside the request.
func (a *actuator) unhealthyVerdict() capi.MachineChange {
	if a.finding.Has(v1alpha1.HealthCheckCause) {
		return capi.MarkUnhealthy(a.finding.Verdict)
	}
	return capi.MarkSignalled("The node needs repair: see Remediation " + a.incident.Name)
}

// patchMachine changes the Machine's conditions. It does nothing if the node is gone, or has no Machine.
func (a *actuator) patchMachine(ctx context.Context, changes ...capi.MachineChange) error {
	if a.finding == nil || a.finding.Machine == nil {
		return nil
	}
	machine, err := capi.PatchMachine(ctx, a.hub.Client, a.finding.Machine, changes...)
	a.finding.Machine = machine
	return err
}

// recordRequest sends events about the incident and about the Machine.
func (a *actuator) recordRequest(ctx context.Context, action v1alpha1.Action) {
	a.recordAction(ctx, "Asked", "Asked for the step "+string(action))
	if a.finding.Machine == nil {
		return
	}
	a.events.Eventf(a.finding.Machine, a.saved, corev1.EventTypeNormal, "MachineMarkedUnhealthy", string(action),
		"Fleetwright marked the Machine as unhealthy, for %s: see Remediation %s", a.incident.Spec.Causes[0].Reason, a.incident.Name)
}
