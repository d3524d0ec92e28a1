package slots

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
)

func TestAnIncumbentWhoseNamespaceSelectorNoLongerMatches(t *testing.T) {
	kind := addon.Kind{Name: "ManifestBundle"}
	incumbent := &v1alpha1.ManifestBundle{ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "base"}}
	incumbent.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}
	contest := NewContest("platform")
	contest.Add(kind, incumbent, false)
	current := &v1alpha1.ClusterAddon{Spec: v1alpha1.ClusterAddonSpec{Addon: kind.Reference(incumbent), NamespaceUID: "first"}}

	for _, test := range []struct {
		name         string
		namespaceUID types.UID
		keepsSlot    bool
	}{
		{name: "loses the slot in the same namespace", namespaceUID: "first"},
		{name: "keeps the slot in a namespace that a move has made anew", namespaceUID: "second", keepsSlot: true},
		{name: "loses the slot if the namespace's UID is not known", namespaceUID: ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team", UID: test.namespaceUID}}
			_, hasWinner := contest.Winner(current, cluster, namespace)
			NewWithT(t).Expect(hasWinner).To(Equal(test.keepsSlot))
		})
	}
}
