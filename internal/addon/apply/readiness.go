package apply

// This file tells from one object's status whether it works. It goes by kstatus,
// except where that is too trusting or waits for ever.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/storage/volume"
)

// readinessOf also says why an object is not ready.
func readinessOf(object *unstructured.Unstructured) (status.Status, string) {
	key := KeyOf(object)
	switch {
	case object.GetDeletionTimestamp() != nil:
		return status.TerminatingStatus, "it is being deleted"
	case key.is("batch", "Job"):
		return jobReadiness(object)
	case key.is("", "Pod") && stringAt(object, "status", "phase") == string(corev1.PodFailed):
		return status.FailedStatus, "its phase is Failed"
	case key.Group == "apps" && updatesOnDelete(object):
		return onDeleteReadiness(object)
	case status.GetLegacyConditionsFn(object) == nil:
		return readinessByConditions(object)
	}
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return readinessByConditions(object)
	case result.Status == status.CurrentStatus:
		return result.Status, ""
	}
	return result.Status, result.Message
}

func integerAt(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}

func stringAt(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func updatesOnDelete(object *unstructured.Unstructured) bool {
	return stringAt(object, "spec", "updateStrategy", "type") == string(appsv1.OnDeleteDaemonSetStrategyType)
}

func isObserved(workload *unstructured.Unstructured) bool {
	return integerAt(workload, "status", "observedGeneration") >= workload.GetGeneration()
}

const notObserved = "its controller has yet to see the change"

// onDeleteReadiness does not wait for old pods to be replaced, since only a person does that.
func onDeleteReadiness(workload *unstructured.Unstructured) (status.Status, string) {
	pods := countPods(workload)
	switch {
	case pods == nil || !isObserved(workload):
		return status.InProgressStatus, notObserved
	case pods.Ready < pods.Desired:
		return status.InProgressStatus, fmt.Sprintf("Ready: %d/%d", pods.Ready, pods.Desired)
	}
	return status.CurrentStatus, ""
}

// objectCondition is an entry of status.conditions. Fields of other types are left empty.
type objectCondition struct {
	kind, status, reason, message string
	observedGeneration            int64
}

func (c objectCondition) isTrue() bool { return strings.EqualFold(c.status, "True") }

func (c objectCondition) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s=%s %s %.500s", c.kind, c.status, c.reason, c.message))
}

// conditionsOf returns an object's conditions by type. The status of a custom
// kind can have any shape, and what is not understood says nothing.
func conditionsOf(object *unstructured.Unstructured) map[string]objectCondition {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	list, _ := found.([]any)
	conditions := map[string]objectCondition{}
	for _, element := range list {
		fields, _ := element.(map[string]any)
		if fields["status"] == nil {
			continue
		}
		c := objectCondition{status: fmt.Sprint(fields["status"])}
		c.kind, _ = fields["type"].(string)
		c.reason, _ = fields["reason"].(string)
		c.message, _ = fields["message"].(string)
		c.observedGeneration, _ = fields["observedGeneration"].(int64)
		conditions[c.kind] = c
	}
	return conditions
}

func readinessByConditions(object *unstructured.Unstructured) (status.Status, string) {
	observed, hasObserved, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if hasObserved && observed < object.GetGeneration() {
		return status.InProgressStatus, notObserved
	}
	conditions := conditionsOf(object)
	switch {
	case conditions["Stalled"].isTrue():
		return status.FailedStatus, conditions["Stalled"].String()
	case conditions["Failed"].isTrue() && !conditions["Ready"].isTrue():
		return status.FailedStatus, conditions["Failed"].String()
	}
	for _, kind := range []string{"Reconciling", "Degraded"} {
		if conditions[kind].isTrue() {
			return status.InProgressStatus, conditions[kind].String()
		}
	}
	// The Gateway API's conditions are Unknown for as long as no controller has looked.
	for _, kind := range []string{"Accepted", "Programmed"} {
		if strings.EqualFold(conditions[kind].status, "False") {
			return status.InProgressStatus, conditions[kind].String()
		}
	}
	for _, field := range []string{"phase", "state"} {
		value := stringAt(object, "status", field)
		if slices.Contains([]string{"failed", "error", "notready"}, strings.ToLower(value)) {
			return status.InProgressStatus, "its " + field + " is " + value
		}
	}
	for _, kind := range []string{"Ready", "Available", "Healthy"} {
		c, reported := conditions[kind]
		switch {
		case reported && !c.isTrue():
			return status.InProgressStatus, c.String()
		case c.observedGeneration > 0 && c.observedGeneration < object.GetGeneration():
			return status.InProgressStatus, notObserved
		}
	}
	return status.CurrentStatus, ""
}

// unboundClassOf returns the StorageClass of a pending claim for which no pod has been scheduled.
func unboundClassOf(claim *unstructured.Unstructured) string {
	isPending := stringAt(claim, "status", "phase") == string(corev1.ClaimPending)
	hasConsumer := claim.GetAnnotations()[volume.AnnSelectedNode] != ""
	namesVolume := stringAt(claim, "spec", "volumeName") != ""
	if !isPending || hasConsumer || namesVolume {
		return ""
	}
	return stringAt(claim, "spec", "storageClassName")
}

// waitsForFirstConsumer reports whether claims of a StorageClass stay pending until a pod uses them.
func (p *pass) waitsForFirstConsumer(ctx context.Context, name string) (bool, error) {
	classes := resource{GroupVersionResource: storagev1.SchemeGroupVersion.WithResource("storageclasses")}
	class, err := p.cluster.get(ctx, classes, Key{Name: name})
	if err != nil {
		return false, errors.Wrap(err, "reading a claim's StorageClass")
	}
	if class == nil {
		p.result.Retry = true // No watch tells of the class.
		return false, nil
	}
	return stringAt(class, "volumeBindingMode") == string(storagev1.VolumeBindingWaitForFirstConsumer), nil
}
