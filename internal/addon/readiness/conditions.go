package readiness

// This file judges custom kinds by the conditions and fields that operators commonly use.

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const notObservedMessage = "its controller has yet to see the change"

// objectCondition is an entry of status.conditions. A field of an unexpected type is left empty.
type objectCondition struct {
	name               string
	status             string
	reason             string
	message            string
	observedGeneration int64
}

func (c objectCondition) isTrue() bool  { return strings.EqualFold(c.status, "True") }
func (c objectCondition) isFalse() bool { return strings.EqualFold(c.status, "False") }

func (c objectCondition) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s=%s %s %.500s", c.name, c.status, c.reason, c.message))
}

// conditionsOf returns an object's conditions by type. The status of a custom
// kind can have any shape, and what is not understood is left out.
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
		c.name, _ = fields["type"].(string)
		c.reason, _ = fields["reason"].(string)
		c.message, _ = fields["message"].(string)
		c.observedGeneration, _ = fields["observedGeneration"].(int64)
		conditions[c.name] = c
	}
	return conditions
}

// stateByConditions takes an object for ready unless its status says otherwise.
func stateByConditions(object *unstructured.Unstructured) (State, string) {
	generation := object.GetGeneration()
	observedGeneration, hasObservedGeneration, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if hasObservedGeneration && observedGeneration < generation {
		return InProgress, notObservedMessage
	}

	conditions := conditionsOf(object)
	if conditions["Stalled"].isTrue() {
		return Failed, conditions["Stalled"].String()
	}
	if conditions["Failed"].isTrue() && !conditions["Ready"].isTrue() {
		return Failed, conditions["Failed"].String()
	}

	for _, name := range []string{"Reconciling", "Degraded"} {
		if conditions[name].isTrue() {
			return InProgress, conditions[name].String()
		}
	}
	// The Gateway API's conditions are Unknown for as long as no controller has looked.
	for _, name := range []string{"Accepted", "Programmed"} {
		if conditions[name].isFalse() {
			return InProgress, conditions[name].String()
		}
	}
	for _, field := range []string{"phase", "state"} {
		value := stringAt(object, "status", field)
		if slices.Contains([]string{"failed", "error", "notready"}, strings.ToLower(value)) {
			return InProgress, "its " + field + " is " + value
		}
	}
	for _, name := range []string{"Ready", "Available", "Healthy"} {
		c, isReported := conditions[name]
		if isReported && !c.isTrue() {
			return InProgress, c.String()
		}
		if c.observedGeneration > 0 && c.observedGeneration < generation {
			return InProgress, notObservedMessage
		}
	}
	return Ready, ""
}
