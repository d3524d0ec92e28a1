package web

// This file decides which actions a page offers. Whether an action may be taken is decided by its plan.

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/action"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// button leads to the plan of an action.
type button struct {
	Label string
	Path  string
	// IsAnswer is true if the subject waits for this action.
	IsAnswer bool
}

// newButton returns a button whose action is refused once subject is no longer what the page shows.
func newButton(label string, request actionRequest, subject client.Object) button {
	request.seen = action.Fingerprint(subject)
	return button{Label: label, Path: request.path()}
}

// objectButton is for an action that needs only its subject.
func objectButton(label string, v verb, subject client.Object) button {
	return newButton(label, actionRequest{verb: v, target: client.ObjectKeyFromObject(subject)}, subject)
}

func (b button) asAnswer() button {
	b.IsAnswer = true
	return b
}

func addonRequest(addon action.Addon, v verb, value string) actionRequest {
	return actionRequest{verb: v, kind: addon.Kind.Name, target: client.ObjectKeyFromObject(addon), value: value}
}

func addonButton(label string, addon action.Addon, v verb, value string) button {
	return newButton(label, addonRequest(addon, v, value), addon)
}

// addonAnswers returns the actions that an add-on waits for.
func addonAnswers(addon action.Addon) []button {
	var buttons []button
	if _, wave, awaits := strings.Cut(addon.GetAddonStatus().Rollout.AwaitedApproval, "/"); awaits {
		buttons = append(buttons, addonButton("Approve wave "+wave, addon, approveVerb, wave).asAnswer())
	}
	if action.AwaitedConfirmation(addon.Addon) != nil {
		buttons = append(buttons, addonButton("Confirm", addon, confirmVerb, "").asAnswer())
	}
	// A retry is no answer until somebody has found the cause.
	if addon.Rollout.FailedProgress() != nil {
		buttons = append(buttons, addonButton("Retry", addon, retryVerb, ""))
	}
	return buttons
}

// addonButtons returns every action on an add-on as a whole.
func addonButtons(addon action.Addon) []button {
	buttons := addonAnswers(addon)
	annotations := addon.GetAnnotations()

	if revision, err := (action.Undo{}).Target(addon); err == nil {
		buttons = append(buttons, addonButton("Undo", addon, undoVerb, revision))
	}
	if annotations[v1alpha1.UseRevisionAnnotation] != "" {
		buttons = append(buttons, addonButton("Follow the spec", addon, followSpecVerb, ""))
	}
	if _, isPaused := annotations[v1alpha1.PausedAnnotation]; isPaused {
		return append(buttons, addonButton("Resume", addon, resumeVerb, "").asAnswer())
	}
	return append(buttons, addonButton("Pause", addon, pauseVerb, ""))
}

func pinButton(addon action.Addon, cluster *clusterv1.Cluster) button {
	label := "Pin"
	request := addonRequest(addon, pinVerb, "")
	if metav1.HasAnnotation(cluster.ObjectMeta, v1alpha1.PinAnnotationPrefix+addon.Slot()) {
		label = "Unpin"
		request.verb = unpinVerb
	}
	request.cluster = client.ObjectKeyFromObject(cluster)
	return newButton(label, request, cluster)
}

func deleteButton(addon action.Addon, cluster client.ObjectKey, object v1alpha1.RetainedObject) button {
	request := addonRequest(addon, deleteVerb, object.Kind+"/"+object.Namespace+"/"+object.Name)
	request.cluster = cluster
	return newButton("Delete", request, addon)
}

// freezeButtons is for a Cluster, or for the manager's Namespace.
func freezeButtons(label string, subject client.Object) []button {
	const allScopes = 2

	if len(status.Frozen(subject)) == allScopes {
		return nil
	}
	return []button{newButton(label, freezeRequest(freezeVerb, subject), subject)}
}

func unfreezeButtons(subject client.Object) []button {
	if len(status.Frozen(subject)) == 0 {
		return nil
	}
	return []button{newButton("Unfreeze", freezeRequest(unfreezeVerb, subject), subject)}
}

func freezeRequest(v verb, subject client.Object) actionRequest {
	request := actionRequest{verb: v, value: "all"}
	if _, isHub := subject.(*corev1.Namespace); !isHub {
		request.target = client.ObjectKeyFromObject(subject)
	}
	return request
}

// incidentAnswers returns the actions that move an open incident on.
func incidentAnswers(incident *v1alpha1.Remediation) []button {
	var buttons []button
	ahead := incident.Spec.Plan.Steps
	if action.AwaitsApproval(incident) && len(ahead) > 0 {
		buttons = append(buttons, objectButton("Approve "+string(ahead[0].Action), approveStepVerb, incident).asAnswer())
	}
	if action.IsInQuarantine(incident) {
		buttons = append(buttons, objectButton("Unquarantine", unquarantineVerb, incident))
	}
	if steps.CheckNext(&incident.Spec) == nil {
		buttons = append(buttons, objectButton("Skip to "+string(ahead[1].Action), nextVerb, incident))
	}
	return buttons
}

func incidentButtons(incident *v1alpha1.Remediation) []button {
	switch {
	case incident.Spec.EndedAt != nil:
		return nil
	case action.IsInQuarantine(incident):
		return incidentAnswers(incident)
	}
	return append(incidentAnswers(incident), objectButton("End", endVerb, incident))
}

func stopButtons(stop *status.Stop) []button {
	if stop.ResumeOn == nil {
		return nil
	}
	v := resumePolicyVerb
	if stop.Cluster.Name != "" {
		v = resumeClusterVerb
	}
	// Like a retry, it is no answer until somebody has found the cause.
	return []button{objectButton("Resume repairs", v, stop.ResumeOn)}
}

func hostButtons(host *v1alpha1.HostRecord, incidents []*v1alpha1.Remediation) []button {
	if host.Spec.QuarantinedAt == nil {
		return nil
	}
	// A host that has a Machine is released through its incident.
	var subject client.Object = host
	if open := action.OpenIncidentsOf(host, incidents); len(open) > 0 {
		subject = open[0]
	}
	request := actionRequest{verb: unquarantineHostVerb, target: client.ObjectKeyFromObject(host)}
	return []button{newButton("Unquarantine", request, subject)}
}
