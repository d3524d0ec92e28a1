package healthcheck

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestARefusalNamesTheFieldAndTheCause(t *testing.T) {
	type checks = []v1alpha1.HealthCheck
	current := func(text string) checks { return checks{{APIVersion: "v1", Kind: "Service", Current: text}} }
	tests := []struct {
		name   string
		checks checks
		path   string
		cause  string
	}{
		{"no current", current(" \n"), "[0].current", "Required"},
		{"bad syntax", current("status.state =="), "[0].current", "at line 1, column 16: Syntax error"},
		{"a string", current("'ready'"), "[0].current", "must give a boolean, and gives string"},
		{"a list", current("status.conditions.filter(c, c.type == 'Ready')"), "[0].current", "must give a boolean, and gives list"},
		{"an unknown function", current("status.state.isReady()"), "[0].current", "undeclared reference to 'isReady'"},
		{"a CRD's variable", current("self.status.ready"), "[0].current", "without self or object"},
		{"a bad pattern", current("status.state.matches('(')"), "[0].current", "missing closing )"},
		{"a large pattern", current("status.state.matches('(abc){1000}')"), "[0].current", "too large"},
		{"deep nesting", current(strings.Repeat("[", 200) + strings.Repeat("]", 200) + " == []"), "[0].current", "recursion"},
		{"a long expression", current("true" + strings.Repeat(" ", 2045)), "[0].current", "2048"},
		{"a bad failed", checks{{APIVersion: "v1", Failed: "1", Current: "true"}}, "[0].failed", "gives int"},
		{"a bad inProgress", checks{{APIVersion: "v1", InProgress: "(", Current: "true"}}, "[0].inProgress", "Syntax error"},
		{"a group without a version", checks{{APIVersion: "apps", Current: "true"}}, "[0].apiVersion", "a group and a version"},
		{"a bad kind", checks{{APIVersion: "v1", Kind: "*", Current: "true"}}, "[0].kind", "must be a kind"},
		{"a Namespace", checks{{APIVersion: "v1", Kind: "Namespace", Current: "true"}}, "[0].kind", "share Namespaces"},
		{"too much in all", slices.Repeat(current(strings.Repeat("a", 2000)), 9), "", "18000 characters in all"},
		{"too many", slices.Repeat(current("true"), 33), "", "at most 32"},
		{
			"two versions of a kind",
			checks{{APIVersion: "a.test/v1", Kind: "A", Current: "true"}, {APIVersion: "a.test/v2", Kind: "A", Current: "true"}},
			"[1]", `Duplicate value: "A.a.test"`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			NewWithT(t).Expect(Validate(test.checks, field.NewPath("healthChecks"))).
				To(ConsistOf(And(HaveField("Field", "healthChecks"+test.path), MatchError(ContainSubstring(test.cause)))))
		})
	}
}
