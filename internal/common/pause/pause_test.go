package pause

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestAFreezeStopsWhatItNamesAndAMistypedOneStopsAll(t *testing.T) {
	g := NewWithT(t)
	for value, stops := range map[string]map[Scope]bool{
		"repair": {Repair: true}, "Delivery": {Delivery: true},
		"all": {Repair: true, Delivery: true}, "": {Repair: true, Delivery: true}, "repiar": {Repair: true, Delivery: true},
	} {
		frozen := metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.FreezeAnnotation: value}}
		for _, scope := range []Scope{Repair, Delivery} {
			g.Expect(Check(scope, &clusterv1.Cluster{ObjectMeta: frozen}, &corev1.Namespace{}) != nil).To(Equal(stops[scope]), value)
			g.Expect(Check(scope, &clusterv1.Cluster{}, &corev1.Namespace{ObjectMeta: frozen}) != nil).To(Equal(stops[scope]), value)
			g.Expect(Check(scope, &clusterv1.Cluster{}, &corev1.Namespace{})).To(BeNil())
		}
	}
}
