package gate

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestARollbackWaitsForNodesThoughTheChangeBeganInTheSecondOfAnother(t *testing.T) {
	second := func(n int) metav1.Time { return metav1.NewTime(time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC)) }
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	nodes := []*corev1.Node{node}

	earlier := TakeBaseline(nodes, &v1alpha1.Change{StartedAt: second(20), UnsettledSince: second(0)}, nil)
	harmful := TakeBaseline(nodes, &v1alpha1.Change{StartedAt: second(20), UnsettledSince: second(20)}, earlier)
	node.Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, LastTransitionTime: second(25)}
	rollback := TakeBaseline(nodes, &v1alpha1.Change{StartedAt: second(40), UnsettledSince: second(20)}, harmful)

	report, _ := NodeCheck{Nodes: nodes, Baseline: rollback, Rollout: &v1alpha1.Rollout{}, Now: second(41).Time}.Report()
	NewWithT(t).Expect(report.Recovering).To(BeEquivalentTo(1))
}
