package budget

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestBadPoliciesAreRefusedWithTheFieldAndTheCause(t *testing.T) {
	when := func(fields string) string { return "rules: [{when: {" + fields + "}, steps: [{action: Replace}]}]" }
	steps := func(list string) string { return "rules: [{when: {}, steps: [" + list + "]}]" }

	tests := []struct {
		name      string
		spec      string
		wantError string
	}{
		{
			name:      "the signal Ready",
			spec:      when("conditions: [Ready]"),
			wantError: `conditions\[0\].*every healthy node`,
		},
		{
			name:      "a signal with a space",
			spec:      when("conditions: [GPU Fault]"),
			wantError: `conditions\[0\].*type of a Node condition`,
		},
		{
			name:      "a delay without a signal",
			spec:      when("for: 2m"),
			wantError: "when.for.*for conditions",
		},
		{
			name:      "a repeated remedy",
			spec:      steps("{action: PowerCycle}, {action: Drain}, {action: PowerCycle}"),
			wantError: `steps\[2\].action.*at most once`,
		},
		{
			name:      "a step after Quarantine",
			spec:      steps("{action: Quarantine}, {action: Replace}"),
			wantError: "no step follows",
		},
		{
			name:      "a podSelector on a Drain",
			spec:      steps("{action: Drain, podSelector: {}}"),
			wantError: "podSelector.*WaitForPods",
		},
		{
			name:      "a timeout of zero",
			spec:      steps("{action: Drain, timeout: 0s}"),
			wantError: "timeout.*above zero",
		},
		{
			name:      "External without a template",
			spec:      steps("{action: External}"),
			wantError: "templateRef: Required",
		},
		{
			name:      "a template of the core group",
			spec:      steps("{action: External, templateRef: {apiVersion: v1, kind: PodTemplate, name: a}}"),
			wantError: "templateRef.*provider's group",
		},
		{
			name:      "a number in quotes",
			spec:      `budget: {maxPerHour: {cluster: "6"}}`,
			wantError: "maxPerHour.cluster.*without quotes",
		},
		{
			name:      "a negative limit",
			spec:      "budget: {maxConcurrent: {total: -1}}",
			wantError: "maxConcurrent.total",
		},
		{
			name:      "more than 100%",
			spec:      "breaker: {maxFailing: {failureDomain: 150%}}",
			wantError: "maxFailing.failureDomain",
		},
		{
			name:      "a long breaker window",
			spec:      "breaker: {window: 2h}",
			wantError: "breaker.window.*at most 1h",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(g, tt.spec)
			g.Expect(Validate(&f.policy.Spec).ToAggregate()).To(MatchError(MatchRegexp(tt.wantError)))

			f.open("a", "Replace")
			g.Expect(f.admit()).To(HaveKeyWithValue("a0", HavePrefix(v1alpha1.InvalidSpecReason)),
				"a bad policy that got past the webhook must admit nothing")
		})
	}
}
