package selection

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestWinner(t *testing.T) {
	everywhere := &metav1.LabelSelector{}
	nowhere := metav1.LabelSelector{MatchLabels: map[string]string{"no": "match"}}
	invalid := metav1.LabelSelector{MatchLabels: map[string]string{"!": ""}}
	platform := policySpec{namespace: "system", namespaceSelector: everywhere}

	tests := []struct {
		name string
		a    policySpec
		b    policySpec
		// want is "" if neither policy gets the Cluster.
		want string
	}{
		{name: "the name breaks a tie", want: "a"},
		{name: "the incumbent beats the name", b: policySpec{incumbent: true}, want: "b"},
		{name: "priority beats the incumbent", a: policySpec{incumbent: true}, b: policySpec{priority: 1}, want: "b"},
		{name: "the manager's namespace beats priority", a: policySpec{priority: 9}, b: platform, want: "b"},
		{
			name: "priority beats an overridable policy",
			a:    policySpec{namespace: "system", namespaceSelector: everywhere, overridable: true},
			b:    policySpec{priority: 1},
			want: "b",
		},
		{
			name: "the manager's namespace reaches only the namespaces that it selects",
			a:    policySpec{namespace: "system"},
			b:    policySpec{namespace: "system", namespaceSelector: &nowhere},
		},
		{
			name: "a tenant cannot reach another namespace",
			a:    policySpec{namespace: "other"},
			b:    policySpec{namespace: "other", namespaceSelector: everywhere},
		},
		{name: "a deleted policy wants nothing", a: policySpec{deleted: true, incumbent: true}, want: "b"},
		{name: "a suspended policy takes nothing", a: policySpec{suspended: true, priority: 9}, want: "b"},
		{
			name: "a suspended policy keeps what it has",
			b:    policySpec{suspended: true, incumbent: true, clusterSelector: nowhere},
			want: "b",
		},
		{
			name: "a suspended policy loses to the manager's namespace",
			a:    policySpec{suspended: true, incumbent: true},
			b:    platform,
			want: "b",
		},
		{name: "an invalid policy keeps what it has", b: policySpec{incumbent: true, clusterSelector: invalid}, want: "b"},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			a := test.a.candidate("a")
			b := test.b.candidate("b")
			var incumbent *Candidate[*v1alpha1.RemediationPolicy]
			if test.a.incumbent {
				incumbent = a
			}
			if test.b.incumbent {
				incumbent = b
			}

			winnerOf := func(candidates ...*Candidate[*v1alpha1.RemediationPolicy]) string {
				winner := Winner(candidates, incumbent, &clusterv1.Cluster{}, &corev1.Namespace{})
				if winner == nil {
					return ""
				}
				return winner.Object.Name
			}
			g.Expect(winnerOf(a, b)).To(Equal(test.want))
			g.Expect(winnerOf(b, a)).To(Equal(test.want))
		})
	}
}

// policySpec describes one of the two policies that compete in a test.
type policySpec struct {
	namespace         string
	clusterSelector   metav1.LabelSelector
	namespaceSelector *metav1.LabelSelector
	priority          int32
	overridable       bool
	incumbent         bool
	suspended         bool
	deleted           bool
}

func (s policySpec) candidate(name string) *Candidate[*v1alpha1.RemediationPolicy] {
	policy := &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.namespace}}
	policy.Spec.ClusterSelection = v1alpha1.ClusterSelection{
		ClusterSelector:   s.clusterSelector,
		NamespaceSelector: s.namespaceSelector,
		Priority:          s.priority,
		Overridable:       s.overridable,
	}
	if s.deleted {
		policy.DeletionTimestamp = new(metav1.Now())
	}
	return NewCandidate(policy, s.suspended, "system")
}
