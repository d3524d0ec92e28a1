package action

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/bundle"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

var app = v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: "team", Name: "app"}

func inTeam(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "team", Name: name} }

func newClient(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithObjects(objects...).Build()
}

func hubOf(c client.Client) Hub {
	return Hub{Client: c, Source: status.Source{Reader: c, Kinds: []addon.Kind{bundle.Kind()}, ManagerNamespace: v1alpha1.DefaultManagerNamespace}}
}

func TestAPlanIsAppliedOnlyToTheStateThatItWasMadeFrom(t *testing.T) {
	tests := []struct {
		name    string
		change  func(*v1alpha1.ManifestBundle)
		isStale bool
	}{
		{name: "a count has changed", change: func(b *v1alpha1.ManifestBundle) { b.Status.Clusters.Ready++ }},
		{name: "another tool has annotated it", change: func(b *v1alpha1.ManifestBundle) { b.Annotations = map[string]string{"a": "b"} }},
		{name: "there is a new revision", isStale: true, change: func(b *v1alpha1.ManifestBundle) { b.Status.Revision = "r2" }},
		{name: "another thing waits", isStale: true, change: func(b *v1alpha1.ManifestBundle) { b.Status.Rollout.AwaitedConfirmation.Token = "r1/remove" }},
		{name: "somebody has paused it", isStale: true, change: func(b *v1alpha1.ManifestBundle) {
			b.Annotations = map[string]string{v1alpha1.PausedAnnotation: "true"}
		}},
	}
	for _, tt := range tests {
		for _, when := range []string{"before the check", "between the check and the write"} {
			t.Run(tt.name+" "+when, func(t *testing.T) {
				g := NewWithT(t)
				waiting := &v1alpha1.ManifestBundle{ObjectMeta: inTeam(app.Name)}
				waiting.Status.Revision = "r1"
				waiting.Status.Rollout.AwaitedConfirmation = &v1alpha1.Confirmation{Token: "r1/prune", Message: "It would delete 5 of 6 objects"}
				store := newClient(waiting)
				key := client.ObjectKeyFromObject(waiting)

				hasChanged := false
				changeOnce := func() {
					if !hasChanged {
						hasChanged = true
						g.Expect(store.Get(t.Context(), key, waiting)).To(Succeed())
						tt.change(waiting)
						g.Expect(store.Update(t.Context(), waiting)).To(Succeed())
					}
				}
				hub := hubOf(interceptor.NewClient(store, interceptor.Funcs{
					Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, options ...client.PatchOption) error {
						changeOnce()
						return c.Patch(ctx, object, patch, options...)
					},
				}))

				plan, err := Confirm{Addon: app}.Plan(t.Context(), hub)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(plan.Details).To(ConsistOf("It would delete 5 of 6 objects"))
				if when == "before the check" {
					changeOnce()
				}

				_, err = hub.Apply(t.Context(), Confirm{Addon: app}, plan.Precondition())
				g.Expect(store.Get(t.Context(), key, waiting)).To(Succeed())
				if tt.isStale {
					g.Expect(err).To(MatchError(ErrStale))
					g.Expect(waiting.Annotations).NotTo(HaveKey(v1alpha1.ConfirmAnnotation))
					return
				}
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(waiting.Annotations).To(HaveKeyWithValue(v1alpha1.ConfirmAnnotation, "r1/prune"))
			})
		}
	}
}

func TestThePreconditionOfOneActionAllowsNoOther(t *testing.T) {
	g := NewWithT(t)
	hub := hubOf(newClient(&v1alpha1.ManifestBundle{ObjectMeta: inTeam(app.Name)}))
	plan, err := Pause{Addon: app}.Plan(t.Context(), hub)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(hub.Apply(t.Context(), Resume{Addon: app}, plan.Precondition())).Error().To(MatchError(ErrStale))
}

func TestAFurtherFailureMakesAResumeStale(t *testing.T) {
	g := NewWithT(t)
	held := func(node string) *v1alpha1.Remediation {
		incident := &v1alpha1.Remediation{ObjectMeta: inTeam(node)}
		incident.Spec = v1alpha1.RemediationSpec{ClusterName: "prod", NodeName: node}
		incident.Spec.Plan.Steps = []v1alpha1.RepairStep{{Action: v1alpha1.ActionReplace}}
		incident.Status.HeldBy = v1alpha1.HeldByBreaker
		return incident
	}
	cluster := &clusterv1.Cluster{ObjectMeta: inTeam("prod")}
	hub := hubOf(newClient(cluster, held("a")))
	resume := ResumeRepairs{Target: client.ObjectKeyFromObject(cluster)}

	plan, err := resume.Plan(t.Context(), hub)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Details).To(ConsistOf("a in prod: Replace is next"))

	g.Expect(hub.Client.Create(t.Context(), held("b"))).To(Succeed())
	g.Expect(hub.Apply(t.Context(), resume, plan.Precondition())).Error().To(MatchError(ErrStale))
}

func TestAPinAsItIsIsStaleOnceTheClusterHasMovedOn(t *testing.T) {
	g := NewWithT(t)
	rolling := &v1alpha1.ManifestBundle{ObjectMeta: inTeam(app.Name)}
	rolling.Spec.Slot = "app"
	slot := &v1alpha1.ClusterAddon{ObjectMeta: inTeam(names.ClusterAddon("prod", "app"))}
	slot.Spec.Revision = "r1"
	cluster := &clusterv1.Cluster{ObjectMeta: inTeam("prod")}
	hub := hubOf(newClient(rolling, slot, cluster))
	pin := Pin{Addon: app, Cluster: client.ObjectKeyFromObject(cluster)}

	plan, err := pin.Plan(t.Context(), hub)
	g.Expect(err).NotTo(HaveOccurred())
	slot.Spec.Revision = "r2"
	g.Expect(hub.Client.Update(t.Context(), slot)).To(Succeed())

	g.Expect(hub.Apply(t.Context(), pin, plan.Precondition())).Error().To(MatchError(ErrStale))
	g.Expect(plan.Summary).To(ContainSubstring("revision r1"))
}

func TestANewRiskToTheControlPlaneMakesAnApprovalStale(t *testing.T) {
	g := NewWithT(t)
	incident := &v1alpha1.Remediation{ObjectMeta: inTeam("node")}
	incident.Spec.Plan.Steps = []v1alpha1.RepairStep{{Action: v1alpha1.ActionPowerCycle}}
	incident.Status.AwaitedApproval = v1alpha1.ActionPowerCycle
	incident.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ProgressingCondition, Reason: v1alpha1.WaitingForApprovalReason}}
	hub := hubOf(newClient(incident))
	approve := ApproveStep{Incident: client.ObjectKeyFromObject(incident)}

	plan, err := approve.Plan(t.Context(), hub)
	g.Expect(err).NotTo(HaveOccurred())
	incident.Status.Conditions[0].Reason = v1alpha1.ControlPlaneAtRiskReason
	g.Expect(hub.Client.Update(t.Context(), incident)).To(Succeed())

	g.Expect(hub.Apply(t.Context(), approve, plan.Precondition())).Error().To(MatchError(ErrStale))
}
