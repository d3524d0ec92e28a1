package status

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func haveFinding(about, reason string) OmegaMatcher {
	return ContainElement(And(HaveField("About", about), HaveField("Reason", reason)))
}

func TestExplainCluster(t *testing.T) {
	freeze := func(f *fixture) { f.cluster.Annotations = map[string]string{v1alpha1.FreezeAnnotation: "delivery"} }

	tests := []struct {
		name    string
		arrange func(*fixture)
		want    OmegaMatcher
	}{
		{
			name:    "no policy selects the Cluster",
			arrange: func(*fixture) {},
			want:    And(HaveLen(3), haveFinding("Connection", "Connected"), haveFinding("Repair", "NoPolicy")),
		},
		{
			name:    "delivery is frozen",
			arrange: freeze,
			want:    haveFinding("Delivery", v1alpha1.FrozenReason),
		},
		{
			name: "a pause is shown once, and outranks a freeze",
			arrange: func(f *fixture) {
				freeze(f)
				f.cluster.Spec.Paused = new(true)
			},
			want: And(haveFinding("Connection", v1alpha1.ClusterPausedReason), Not(ContainElement(HaveField("About", "Delivery")))),
		},
		{
			name: "an add-on does not select the Cluster",
			arrange: func(f *fixture) {
				other := &v1alpha1.ManifestBundle{ObjectMeta: inTeam("gpu")}
				other.GetAddonSpec().ClusterSelector.MatchLabels = map[string]string{"gpu": "true"}
				f.others = append(f.others, other)
			},
			want: ContainElement(And(HaveField("Reason", "NotSelected"), HaveField("Message", ContainSubstring("gpu=true")))),
		},
		{
			name:    "an unhealthy Machine has no incident",
			arrange: func(f *fixture) { f.addFailedMachine("prod", "worker") },
			want:    haveFinding("Machine worker", "Unhealthy"),
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture()
			tt.arrange(f)
			fleet := f.load(t)
			NewWithT(t).Expect(fleet.ExplainCluster(fleet.Clusters[0]).Findings).To(tt.want)
		})
	}
}

func TestExplainMachineFindsTheIncidentAndTheHostOfAMachineThatIsGone(t *testing.T) {
	g := NewWithT(t)
	now := metav1.Now()
	f := newFixture()
	f.others = append(f.others, &v1alpha1.Remediation{
		ObjectMeta: inTeam("prod-worker-1"),
		Spec: v1alpha1.RemediationSpec{
			ClusterName: "prod",
			MachineName: "worker",
			HostID:      "host-1",
			EndedAt:     &now,
			Outcome:     v1alpha1.OutcomeMachineDeleted,
		},
	})
	hosts := []v1alpha1.HostRecord{
		{Spec: v1alpha1.HostRecordSpec{HostID: "host-1", QuarantinedAt: &now}},
		{Spec: v1alpha1.HostRecordSpec{HostID: "host-2"}},
	}

	fleet := f.load(t)
	findings := fleet.ExplainMachine(fleet.Clusters[0], "worker", hosts).Findings
	g.Expect(findings).To(haveFinding("Machine", "Gone"))
	g.Expect(findings).To(haveFinding("Incident prod-worker-1", string(v1alpha1.OutcomeMachineDeleted)))
	g.Expect(findings).To(haveFinding("Host host-1", v1alpha1.QuarantinedReason))
	g.Expect(findings).NotTo(ContainElement(HaveField("About", "Host host-2")))
}
