package budget

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// hub has one policy, whose clusters each have ten nodes.
type hub struct {
	*WithT
	Fleet
	policy *v1alpha1.RemediationPolicy
	sizes  map[Level]int
}

func newHub(t *testing.T, spec string) *hub {
	h := &hub{WithT: NewWithT(t), policy: &v1alpha1.RemediationPolicy{}, sizes: map[Level]int{LevelCluster: 10, LevelFailureDomain: 6, LevelTotal: 30}}
	h.Expect(yaml.UnmarshalStrict([]byte("{mode: Enforce, "+spec+"}"), &h.policy.Spec)).To(Succeed())
	h.Fleet = Fleet{
		Now: time.Unix(1e9, 0), Ceiling: Ceiling{100, 100}, Policies: map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy{{}: h.policy},
		Nodes: func(scope Scope) int { return h.sizes[scope.Level] }, ResumedAt: func(types.NamespacedName) time.Time { return time.Time{} },
	}
	return h
}

// fail opens an incident, a second after the last.
func (h *hub) fail(cluster string, actions ...v1alpha1.Action) *v1alpha1.Remediation {
	h.Now = h.Now.Add(time.Second)
	incident := &v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(cluster, len(h.Incidents))}, Spec: v1alpha1.RemediationSpec{
		ClusterName: cluster, Mode: v1alpha1.ModeEnforce, DetectedAt: metav1.NewTime(h.Now), AwaitsAdmission: true,
	}}
	for _, action := range actions {
		incident.Spec.Plan.Steps = append(incident.Spec.Plan.Steps, v1alpha1.RepairStep{Action: action})
	}
	h.Incidents = append(h.Incidents, incident)
	return incident
}

// admit stores a round, and returns for each incident that waited its new step, or why it has none.
func (h *hub) admit() map[string]string {
	outcomes := map[string]string{}
	for _, decision := range Admit(h.Fleet).Decisions {
		if outcomes[decision.Incident.Name] = decision.Reason + ": " + decision.Message; decision.Reason == "" {
			outcomes[decision.Incident.Name] = string(decision.Incident.Spec.RunningStep().Action)
		}
		for _, incident := range h.Incidents {
			if incident.Name == decision.Incident.Name {
				*incident = *decision.Incident
			}
		}
	}
	return outcomes
}

func (h *hub) end(incident *v1alpha1.Remediation, outcome v1alpha1.Outcome) {
	incident.Spec.Outcome, incident.Spec.EndedAt, incident.Spec.Slot, incident.Spec.AwaitsAdmission = outcome, new(metav1.NewTime(h.Now)), "", false
}

func TestTheOneFailedNodeOfASmallClusterIsRepaired(t *testing.T) {
	for _, spec := range []string{"", "budget: {maxConcurrent: {cluster: 10%}, maxPerHour: {total: 1%}}"} {
		for _, action := range []v1alpha1.Action{"Cordon", "Drain", "Replace"} {
			h := newHub(t, spec)
			h.sizes = map[Level]int{LevelCluster: 1, LevelTotal: 1}
			h.fail("a", action)
			h.Expect(h.admit()).To(HaveKeyWithValue("a0", string(action)))
		}
	}
	h := newHub(t, "budget: {maxConcurrent: {cluster: 0%}}")
	h.fail("a", "Replace")
	h.Expect(h.admit()).To(HaveKeyWithValue("a0", ContainSubstring("maxConcurrent.cluster is 0%")))
}

func TestClustersTakeTurns(t *testing.T) {
	h := newHub(t, "budget: {maxConcurrent: {total: 1}}, breaker: {minNodes: 100}")
	for _, cluster := range "aaaabbc" {
		h.fail(string(cluster), "Replace")
	}
	var order string
	for range h.Incidents {
		h.admit()
		for _, incident := range h.Incidents {
			if incident.Spec.Slot != "" {
				order += incident.Spec.ClusterName
				h.end(incident, v1alpha1.OutcomeReplaced)
			}
		}
	}
	h.Expect(order).To(Equal("abcabaa"))
}

func TestNodesOutOfServiceBlockNoRepair(t *testing.T) {
	h := newHub(t, "")
	for range 8 {
		h.fail("a", "Cordon")
	}
	h.fail("a", "Drain")
	h.fail("a", "Cordon", "Drain", "Replace")
	h.Expect(h.admit()).To(And(
		HaveKeyWithValue("a1", "Cordon"), HaveKeyWithValue("a2", ContainSubstring("maxOutOfService.cluster is 25%")),
		HaveKeyWithValue("a8", ContainSubstring("maxOutOfService")), HaveKeyWithValue("a9", "Drain")))
}

func TestTheCeilingIsOverAllPoliciesAndObservingSpendsNone(t *testing.T) {
	h := newHub(t, "")
	h.Ceiling.Concurrent = 1
	other, observer := v1alpha1.PolicyReference{Name: "other"}, v1alpha1.PolicyReference{Name: "observer"}
	h.Policies[other], h.Policies[observer] = h.policy, &v1alpha1.RemediationPolicy{Spec: v1alpha1.RemediationPolicySpec{Mode: v1alpha1.ModeObserve}}
	observed := h.fail("a", "Replace")
	observed.Spec.Policy, observed.Spec.Mode = observer, v1alpha1.ModeObserve
	h.fail("b", "Replace")
	h.fail("c", "Replace").Spec.Policy = other
	h.Expect(h.admit()).To(And(HaveKeyWithValue("a0", "Replace"), HaveKeyWithValue("b1", "Replace"), HaveKeyWithValue("c2", ContainSubstring("--max-concurrent-repairs"))))
}

func TestOneNamespaceCannotTakeTheWholeCeiling(t *testing.T) {
	for _, ceiling := range []Ceiling{{4, 100}, {100, 4}} {
		h := newHub(t, "")
		h.Ceiling = ceiling
		for _, cluster := range []string{"a", "b", "c", "d"} {
			h.fail(cluster, "Replace").Namespace = "greedy"
		}
		h.Expect(h.admit()).To(And(HaveKeyWithValue("c2", "Replace"), HaveKeyWithValue("d3", ContainSubstring("in its namespace"))))
		h.fail("e", "Replace").Namespace = "other"
		h.Expect(h.admit()).To(HaveKeyWithValue("e4", "Replace"))
	}
}

func TestABreakerHoldsItsScopeUntilItPassesOrIsResumed(t *testing.T) {
	for where, failing := range map[string]string{"Cluster /a": "aaaaa", "failure domain rack": "abab", "the clusters of": "abcabca"} {
		h := newHub(t, "budget: {maxConcurrent: {cluster: 10}}")
		for _, cluster := range failing {
			if incident := h.fail(string(cluster), "Replace"); where == "failure domain rack" {
				incident.Spec.FailureDomain = "rack"
			}
		}
		held := HaveKeyWithValue("a0", And(HavePrefix(v1alpha1.BreakerOpenReason), ContainSubstring(where)))
		h.Expect(h.admit()).To(held)
		h.Now = h.Now.Add(24 * time.Hour)
		h.fail("z", "Replace")
		h.policy.Annotations = map[string]string{v1alpha1.ResumeAnnotation: "2099-01-01T00:00:00Z"}
		h.Expect(h.admit()).To(And(held, HaveKeyWithValue(HavePrefix("z"), WithTransform(func(outcome string) bool { return outcome == "Replace" }, Equal(where != "the clusters of")))),
			"neither time nor a resume in the future closes it")

		h.policy.Annotations[v1alpha1.ResumeAnnotation] = h.Now.Format(time.RFC3339)
		h.Expect(Admit(h.Fleet).Breakers).To(BeEmpty())
		h.policy.Annotations = nil
		h.end(h.Incidents[1], v1alpha1.OutcomeRecovered)
		h.Expect(h.admit()).To(HaveKeyWithValue("a0", "Replace"))
	}
}

func TestFailuresThatAreFarApartOpenNoBreaker(t *testing.T) {
	h := newHub(t, "")
	for range 10 {
		h.Now = h.Now.Add(4 * time.Minute)
		h.fail("a", "Replace")
	}
	h.Expect(Admit(h.Fleet).Breakers).To(BeEmpty())
}

func TestAPoolsBackoffDoublesAndASuccessEndsIt(t *testing.T) {
	h := newHub(t, "")
	replaced := func(outcome v1alpha1.Outcome) {
		past := h.fail("a")
		past.Spec.Replacement = &v1alpha1.Replacement{MachineName: "new"}
		h.end(past, outcome)
	}
	h.fail("a", "Drain", "Replace")
	for _, wait := range []time.Duration{5 * time.Minute, 10 * time.Minute} {
		replaced(v1alpha1.OutcomeReplacementFailed)
		h.Expect(Admit(h.Fleet).WakeAt).To(Equal(h.Now.Add(wait)))
	}
	replaced(v1alpha1.OutcomeReplacementFailed)
	h.Now = h.Now.Add(24 * time.Hour)
	h.fail("a", "Replace").Spec.Pool = "another"
	h.Expect(h.admit()).To(And(HaveKeyWithValue("a0", HavePrefix(v1alpha1.ReplacementsStoppedReason)), HaveKeyWithValue("a4", "Replace")))
	replaced(v1alpha1.OutcomeReplaced)
	h.Expect(h.admit()).To(HaveKeyWithValue("a0", "Drain"))
}

func TestBadPoliciesAreRefusedWithTheFieldAndTheCause(t *testing.T) {
	steps := func(steps string) string { return "rules: [{when: {}, steps: [" + steps + "]}]" }
	for spec, cause := range map[string]string{
		"rules: [{when: {conditions: [Ready]}, steps: [{action: Replace}]}]":                   `conditions\[0\].*every healthy node`,
		"rules: [{when: {conditions: [GPU Fault]}, steps: [{action: Replace}]}]":               `conditions\[0\].*type of a Node condition`,
		"rules: [{when: {for: 2m}, steps: [{action: Replace}]}]":                               "when.for.*for conditions",
		steps("{action: PowerCycle}, {action: Drain}, {action: PowerCycle}"):                   `steps\[2\].action.*at most once`,
		steps("{action: Quarantine}, {action: Replace}"):                                       "no step follows",
		steps("{action: Drain, podSelector: {}}"):                                              "podSelector.*WaitForPods",
		steps("{action: Drain, timeout: 0s}"):                                                  "timeout.*above zero",
		steps("{action: External}"):                                                            "templateRef: Required",
		steps("{action: External, templateRef: {apiVersion: v1, kind: PodTemplate, name: a}}"): "templateRef.*provider's group",
		`budget: {maxPerHour: {cluster: "6"}}`:                                                 "maxPerHour.cluster.*without quotes",
		"budget: {maxConcurrent: {total: -1}}":                                                 "maxConcurrent.total",
		"breaker: {maxFailing: {failureDomain: 150%}}":                                         "maxFailing.failureDomain",
		"breaker: {window: 2h}":                                                                "breaker.window.*at most 1h",
	} {
		h := newHub(t, spec)
		h.Expect(Validate(&h.policy.Spec).ToAggregate()).To(MatchError(MatchRegexp(cause)), spec)
		h.fail("a", "Replace")
		h.Expect(h.admit()).To(HaveKeyWithValue("a0", HavePrefix(v1alpha1.InvalidSpecReason)), "one that got past the webhook admits nothing")
	}
}
