// Package healthcheck validates and evaluates an add-on's healthChecks, which are written in
// CEL. It is pure: a verdict depends only on the check and the object.
package healthcheck

import (
	"crypto/sha256"
	"fmt"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// State is what a check says of an object.
type State int

const (
	// InProgress is also the state of an object on which an expression cannot be evaluated.
	InProgress State = iota
	// Current means that the object is ready.
	Current
	// Failed means that the expression "failed" is true.
	Failed
)

// Verdict is the outcome of a check.
type Verdict struct {
	State State
	// Message says why the object is not current. It has nothing from the object.
	Message string
	// Values shows a few fields of the status that the deciding expression reads. It may hold a secret.
	Values string
	// OverLimit is true if an expression was stopped at the cost limit.
	OverLimit bool
}

// ID is the same for checks that have the same expressions.
type ID [sha256.Size]byte

// Check is a compiled health check. It is safe for concurrent use.
type Check struct {
	ID    ID
	rules []rule
}

// rule gives an object a state if its expression is true.
type rule struct {
	field      string
	state      State
	expression *expression
}

// source is one of a check's expressions, as it was written.
type source struct {
	field string
	text  string
	state State
}

// sourcesOf returns the expressions that are set, in the order of evaluation.
func sourcesOf(check v1alpha1.HealthCheck) []source {
	var sources []source
	if check.InProgress != "" {
		sources = append(sources, source{"inProgress", check.InProgress, InProgress})
	}
	if check.Failed != "" {
		sources = append(sources, source{"failed", check.Failed, Failed})
	}
	return append(sources, source{"current", check.Current, Current})
}

// Set has an add-on's checks. An empty kind stands for the rest of its group.
type Set map[schema.GroupKind]*Check

// Compile returns the Set of checks that have passed Validate. Programs are cached.
func Compile(checks []v1alpha1.HealthCheck) (Set, error) {
	set := Set{}
	for i, written := range checks {
		check := &Check{ID: sha256.Sum256(fmt.Appendf(nil, "%q %q %q", written.InProgress, written.Failed, written.Current))}
		for _, source := range sourcesOf(written) {
			compiled, err := compileCached(source.text)
			if err != nil {
				return nil, errors.Wrapf(err, "healthChecks[%d].%s", i, source.field)
			}
			check.rules = append(check.rules, rule{field: source.field, state: source.state, expression: compiled})
		}
		set[kindOf(written)] = check
	}
	return set, nil
}

func kindOf(check v1alpha1.HealthCheck) schema.GroupKind {
	return schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind()
}

// namespaceKind has no check, since several add-ons can share a Namespace.
var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// For returns the check of a kind, or nil.
func (s Set) For(kind schema.GroupKind) *Check {
	if kind == namespaceKind {
		return nil
	}
	if check, ok := s[kind]; ok {
		return check
	}
	return s[schema.GroupKind{Group: kind.Group}]
}

// Evaluate judges a live object, and returns what that cost.
func (c *Check) Evaluate(object *unstructured.Unstructured, limit Limit) (Verdict, uint64) {
	observedGeneration, isReported, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if isReported && observedGeneration < object.GetGeneration() {
		return Verdict{Message: "its controller has yet to see the change"}, 0
	}

	var total uint64
	for _, rule := range c.rules {
		isTrue, cost, err := rule.expression.evaluate(object, limit)
		total += cost
		switch {
		case err != nil:
			message := fmt.Sprintf("%s cannot be evaluated: %s", rule, err)
			return Verdict{Message: message, OverLimit: errors.Is(err, errOverLimit)}, total
		case isTrue && rule.state == Current:
			return Verdict{State: Current}, total
		case isTrue:
			return Verdict{State: rule.state, Message: rule.String() + " is true", Values: rule.expression.valuesIn(object)}, total
		}
	}
	current := c.rules[len(c.rules)-1]
	return Verdict{Message: current.String() + " is false", Values: current.expression.valuesIn(object)}, total
}

func (r rule) String() string {
	return fmt.Sprintf("its health check `%s: %s`", r.field, r.expression.summary)
}
