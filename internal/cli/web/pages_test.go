package web

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// newIncident returns an open incident that has its Machine's name, and whose plan is a Replace.
func newIncident(cluster, machine string) *v1alpha1.Remediation {
	return &v1alpha1.Remediation{ObjectMeta: inTeam(machine), Spec: v1alpha1.RemediationSpec{
		ClusterName: cluster,
		MachineName: machine,
		Mode:        v1alpha1.ModeEnforce,
		Policy:      v1alpha1.PolicyReference{Namespace: "team", Name: "fleet"},
		DetectedAt:  metav1.Now(),
		Causes:      []v1alpha1.Cause{{Reason: "Sick", Condition: "Sick"}},
		Plan:        v1alpha1.RepairPlan{Steps: []v1alpha1.RepairStep{{Action: v1alpha1.ActionReplace}}},
	}}
}

var rowID = regexp.MustCompile(`<tr id="cluster-team-(\w+)"`)

// Rows names the Clusters in the grid.
func (a answer) Rows() []string {
	var names []string
	for _, match := range rowID.FindAllStringSubmatch(a.HTML, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestTheGridIsFilteredAndPaged(t *testing.T) {
	v := newView(t, Options{}, append(newFleet(120, 1, 0), newMachine("c0117", "down", "", metav1.ConditionFalse))...)

	first := v.get("")
	v.Expect(first.Rows()).To(HaveLen(clustersPerPage))
	v.Expect(first.Rows()[:2]).To(Equal([]string{"c0117", "c0000"}), "the worst comes first")
	v.Expect(first.Text()).To(ContainSubstring("such as down, and nothing repairs this cluster"))
	v.Expect(v.get("?clusters=3").Text()).To(ContainSubstring("101–120 of 120"))
	v.Expect(v.get("?clusters=999").Rows()).To(HaveLen(20))
	v.Expect(v.get("?clusters=-x").Rows()).To(Equal(first.Rows()))

	v.Expect(v.get("?q=C011&labels=env%3Dstaging").Rows()).To(ConsistOf("c0110"))
	v.Expect(v.get("?not-ready=on").Rows()).To(ConsistOf("c0117"))
	v.Expect(v.get("?labels=env%3Dprod").find(`rel="next" href="[^?]*([^"]*)"`)).To(Equal("?clusters=2&labels=env%3Dprod#clusters"))
	v.Expect(v.get("?q=nothing").Text()).To(ContainSubstring("No cluster matches"))
	v.Expect(v.get("?labels=a+in").Text()).To(ContainSubstring("That is not a label selector"))
}

func TestTheSearchFindsEveryStateThatARowShows(t *testing.T) {
	frozen := newCluster("cold", "prod")
	frozen.Annotations = map[string]string{v1alpha1.FreezeAnnotation: "delivery"}
	v := newView(t, Options{}, frozen, newCluster("sick", "prod"), newMachine("sick", "down", "", metav1.ConditionFalse), newCluster("well", "prod"))
	v.Expect(v.get("?q=frozen").Rows()).To(ConsistOf("cold"))
	v.Expect(v.get("?q=unhealthy").Rows()).To(ConsistOf("sick"))
}

func TestEveryClusterOfAWaveAndEveryResultOfAGateCanBeReached(t *testing.T) {
	objects := newFleet(membersPerWave+1, 1, 0)
	for _, object := range objects {
		if slot, isSlot := object.(*v1alpha1.ClusterAddon); isSlot {
			result := v1alpha1.GateResult{Name: v1alpha1.ReadyGate, Verdict: v1alpha1.VerdictPass, Evidence: "Seen in " + slot.Spec.ClusterName}
			slot.Status.Trial = &v1alpha1.TrialStatus{Revision: "r1", Gates: []v1alpha1.GateResult{result}}
		}
	}
	v := newView(t, Options{}, objects...)
	first := v.get("addons/ManifestBundle/team/addon-0")
	v.Expect(first.Text()).NotTo(Or(ContainSubstring("c0012"), ContainSubstring("Seen in c0005")))

	next := func(list string) string {
		return v.get(first.find(`rel="next" href="/\w+/([^"]*)#` + list)).Text()
	}
	v.Expect(next("wave-")).To(ContainSubstring("c0012"))
	v.Expect(next("gate-ready")).To(ContainSubstring("Seen in c0005"))
}

func TestAHubThatIsFrozenInOneScopeCanBeFrozenInTheOther(t *testing.T) {
	for scope, isOffered := range map[string]bool{"delivery": true, "repair": true, "all": false} {
		hub := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultManagerNamespace, UID: "hub"}}
		hub.Annotations = map[string]string{v1alpha1.FreezeAnnotation: scope}
		v := newView(t, Options{}, hub)
		text := v.get("").Text()
		v.Expect(strings.Contains(text, "Freeze the hub")).To(Equal(isOffered), scope)
		v.Expect(strings.Count(text, "Unfreeze")).To(Equal(1), scope)
	}
}

func TestAnAddressWithASurplusSlashLeadsToItsPage(t *testing.T) {
	v := newView(t, Options{})
	for _, path := range []string{"/repairs?open=2", "repairs/?open=2"} {
		v.Expect(v.origin()+v.get(path).Header.Get("Location")).To(Equal(v.server.URL()+"repairs?open=2"), path)
	}
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	v := newView(t, Options{})
	v.Expect(v.get("").Text()).To(And(ContainSubstring("Nothing waits for you"), ContainSubstring("No Clusters on this hub")))
	v.Expect(v.get("addons").Text()).To(ContainSubstring("fleetwright import"))
	v.Expect(v.get("repairs").Text()).To(ContainSubstring("A policy in mode Observe"))
	for _, path := range []string{"clusters/team/a", "addons/ManifestBundle/team/a", "repairs/team/a", "other"} {
		v.Expect(v.get(path).Code).To(Equal(http.StatusNotFound), path)
	}
}

func TestNodesAreLaidOutByFailureDomain(t *testing.T) {
	v := newView(t, Options{},
		newCluster("a", "prod"),
		newMachine("a", "n1", "rack-2", metav1.ConditionTrue),
		newMachine("a", "n2", "rack-1", metav1.ConditionTrue),
		newMachine("a", "n3", "rack-1", metav1.ConditionFalse),
	)
	v.Expect(v.get("clusters/team/a").Text()).To(ContainSubstring(
		"rack-1 2 nodes, 1 unhealthy n3 Unhealthy NodeReady: False n2 Ready NodeReady: True rack-2 1 node n1 Ready"))
}

func TestABreakerIsOneNeedAndIsResumedWhereItIsOpen(t *testing.T) {
	tests := []struct {
		scope      v1alpha1.BreakerScope
		wantText   string
		wantButton string
	}{
		{scope: v1alpha1.BreakerScopeCluster, wantText: "a Cluster, 2 repairs held", wantButton: "resume-cluster?name=a"},
		{scope: v1alpha1.BreakerScopeFailureDomain, wantText: "rack Failure domain, 2 repairs held", wantButton: "resume-policy?name=fleet"},
		{scope: v1alpha1.BreakerScopeTotal, wantText: "fleet RemediationPolicy, 2 repairs held", wantButton: "resume-policy?name=fleet"},
	}
	for _, tt := range tests {
		t.Run(string(tt.scope), func(t *testing.T) {
			objects := []client.Object{newCluster("a", "prod"), &v1alpha1.RemediationPolicy{ObjectMeta: inTeam("fleet")}}
			for _, machine := range []string{"n1", "n2"} {
				incident := newIncident("a", machine)
				incident.Spec.FailureDomain = "rack"
				incident.Status = v1alpha1.RemediationStatus{
					HeldBy:       v1alpha1.HeldByBreaker,
					BreakerScope: tt.scope,
					Conditions:   []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: v1alpha1.BreakerOpenReason}},
				}
				objects = append(objects, incident)
			}

			v := newView(t, Options{}, objects...)
			fleet := v.get("")
			v.Expect(fleet.Text()).To(ContainSubstring("Needs a person 1 " + tt.wantText))
			button := fleet.find(`/(act/resume[^"]+)"`)
			v.Expect(button).To(ContainSubstring(tt.wantButton))
			v.Expect(v.get(button).Text()).To(ContainSubstring("n2 in a: Replace is next"))
		})
	}
}

func TestABreakerShowsOnEveryPageBeforeItHoldsARepair(t *testing.T) {
	const message = "Too many nodes have failed"
	policy := &v1alpha1.RemediationPolicy{ObjectMeta: inTeam("fleet")}
	policy.Spec.Mode = v1alpha1.ModeEnforce
	policy.Status.OpenBreakers = []v1alpha1.OpenBreaker{{Scope: v1alpha1.BreakerScopeCluster, Name: "team/a", Message: message}}
	v := newView(t, Options{}, policy, newCluster("a", "prod"), newCluster("b", "prod"))

	for _, path := range []string{"", "repairs", "repairs?cluster=team/a", "clusters/team/a"} {
		page := v.get(path)
		v.Expect(page.Text()).To(ContainSubstring(message), path)
		v.Expect(page.HTML).To(ContainSubstring("resume-cluster?name=a"), path)
	}
	v.Expect(v.get("repairs?cluster=team/b").Text()).To(ContainSubstring("No breaker is open"))
}

func TestAnAddonShowsItsWavesAndEachGatesEvidence(t *testing.T) {
	app := newBundle("app", condition.Progressing.Because(v1alpha1.SoakingReason, "It soaks"))
	app.Status.Rollout.Wave = "canary"
	app.Spec.Rollout = v1alpha1.Rollout{
		Waves: []v1alpha1.Wave{{Name: "canary", Soak: "10h", ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{"env": "staging"}}}},
		Gates: []v1alpha1.Gate{{Name: "errors", Prometheus: &v1alpha1.PrometheusGate{Query: "error_rate", Max: "0.01"}}},
	}
	canary := newSlot("a", "app", ready)
	canary.Status.Trial = &v1alpha1.TrialStatus{Revision: "r1", Gates: []v1alpha1.GateResult{{Name: "errors", Verdict: v1alpha1.VerdictPass, Evidence: "It is 0.002"}}}
	later := newSlot("b", "app", ready)
	later.Spec.Revision = "r0"
	later.Status.AppliedRevision = "r0"
	later.Status.Trial = &v1alpha1.TrialStatus{Revision: "r0", Gates: []v1alpha1.GateResult{{Name: "errors", Evidence: "of an earlier revision"}}}
	record := &v1alpha1.AddonRollout{ObjectMeta: inTeam("app"), Spec: v1alpha1.AddonRolloutSpec{
		Addon:    canary.Spec.Addon,
		Progress: &v1alpha1.RolloutProgress{Revision: "r1", SoakingSince: new(metav1.Now())},
	}}

	v := newView(t, Options{}, app, record, newCluster("a", "staging"), canary, newCluster("b", "prod"), later)
	v.Expect(v.get("addons/ManifestBundle/team/app").Text()).To(And(
		ContainSubstring("canary Soaking 1 of 1 updated No approval · soaks for 10h, which ends in 9h a Ready"),
		ContainSubstring("rest Not started 0 of 1 updated"),
		ContainSubstring("Pass team/a It is 0.002"),
		Not(ContainSubstring("of an earlier revision")),
	))
}

func TestWords(t *testing.T) {
	for reason, want := range map[string]string{"Ready": "Ready", "WaitingForAPI": "Waiting for API", "APITaken": "API taken", "OutOfSteps": "Out of steps"} {
		NewWithT(t).Expect(words(reason)).To(Equal(want))
	}
}

func TestOnlyACommandAtTheEndOfAMessageIsSetApart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(splitProse("To go on: fleetwright rollout retry -n a helmaddon/b.c").Command).To(Equal("fleetwright rollout retry -n a helmaddon/b.c"))
	g.Expect(splitProse("Run fleetwright claim a. Then wait").Command).To(BeEmpty())
}

// BenchmarkFleetPage serves the page of 1,000 clusters with four add-ons and 20 Machines each, and computes the status anew each time.
// make bench measures the same against a real hub.
func BenchmarkFleetPage(b *testing.B) {
	v := newView(b, Options{}, newFleet(1000, 4, 20)...)
	var page answer
	for b.Loop() {
		v.server.snapshots.mu.Lock()
		v.server.snapshots.last = nil
		v.server.snapshots.mu.Unlock()
		page = v.get("")
	}
	v.Expect(page.Text()).To(ContainSubstring("1000 clusters · 4 add-ons · 20000 nodes"))
	b.ReportMetric(float64(len(page.HTML))/1000, "KB/page")
}
