package selection

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

type entrant struct {
	v1alpha1.ClusterSelection
	namespace                     string
	incumbent, suspended, deleted bool
}

func TestWinner(t *testing.T) {
	everywhere, nowhere := &metav1.LabelSelector{}, metav1.LabelSelector{MatchLabels: map[string]string{"no": "match"}}
	type selects = v1alpha1.ClusterSelection
	platform := entrant{namespace: "system", ClusterSelection: selects{NamespaceSelector: everywhere}}
	for name, test := range map[string]struct {
		a, b entrant
		want string
	}{
		"the name breaks a tie":             {want: "a"},
		"the incumbent beats the name":      {b: entrant{incumbent: true}, want: "b"},
		"priority beats the incumbent":      {a: entrant{incumbent: true}, b: entrant{ClusterSelection: selects{Priority: 1}}, want: "b"},
		"the platform beats priority":       {a: entrant{ClusterSelection: selects{Priority: 9}}, b: platform, want: "b"},
		"unless it is overridable":          {a: entrant{namespace: "system", ClusterSelection: selects{NamespaceSelector: everywhere, Overridable: true}}, b: entrant{ClusterSelection: selects{Priority: 1}}, want: "b"},
		"the platform must ask to reach":    {a: entrant{namespace: "system"}, b: entrant{namespace: "system", ClusterSelection: selects{NamespaceSelector: &nowhere}}},
		"a tenant cannot ask":               {a: entrant{namespace: "other"}, b: entrant{namespace: "other", ClusterSelection: selects{NamespaceSelector: everywhere}}},
		"a deleted one wants nothing":       {a: entrant{deleted: true, incumbent: true}, want: "b"},
		"a suspended one takes nothing":     {a: entrant{suspended: true, ClusterSelection: selects{Priority: 9}}, want: "b"},
		"a suspended one keeps what it has": {b: entrant{suspended: true, incumbent: true, ClusterSelection: selects{ClusterSelector: nowhere}}, want: "b"},
		"but not against the platform":      {a: entrant{suspended: true, incumbent: true}, b: platform, want: "b"},
		"an invalid one keeps what it has":  {b: entrant{incumbent: true, ClusterSelection: selects{ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{"!": ""}}}}, want: "b"},
	} {
		var candidates []*Candidate[*v1alpha1.RemediationPolicy]
		var incumbent *Candidate[*v1alpha1.RemediationPolicy]
		for i, e := range []entrant{test.a, test.b} {
			policy := &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Name: []string{"a", "b"}[i], Namespace: e.namespace}}
			if policy.Spec.ClusterSelection = e.ClusterSelection; e.deleted {
				policy.DeletionTimestamp = new(metav1.Now())
			}
			if candidates = append(candidates, NewCandidate(policy, e.suspended, "system")); e.incumbent {
				incumbent = candidates[i]
			}
		}
		for range 2 {
			got := ""
			if winner := Winner(candidates, incumbent, &clusterv1.Cluster{}, &corev1.Namespace{}); winner != nil {
				got = winner.Object.Name
			}
			NewWithT(t).Expect(got).To(Equal(test.want), name)
			slices.Reverse(candidates)
		}
	}
}
