package waves

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func at(second int64) metav1.Time { return metav1.NewTime(time.Unix(second, 0)) }

func node(name string, created int64, kind corev1.NodeConditionType, status corev1.ConditionStatus, since int64) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: at(created)}, Spec: corev1.NodeSpec{Unschedulable: name == "retired"},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: kind, Status: status, LastTransitionTime: at(since)}}},
	}
}

var change = &v1alpha1.Change{UnsettledSince: at(50), StartedAt: at(100)}

func TestOnlyNodesThatTheChangeCouldHaveSickenedCount(t *testing.T) {
	report, _ := ReportNodes([]*corev1.Node{
		node("fine", 0, "Ready", "True", 110), node("long-dead", 0, "Ready", "Unknown", 10), node("from-the-last-change", 0, "Ready", "False", 60),
		node("booting", 105, "Ready", "False", 105), node("retired", 0, "Ready", "Unknown", 110), node("hot", 0, "InletOverheat", "True", 110),
		node("not-ready", 0, "Ready", "False", 120), node("full", 0, "DiskPressure", "True", 100), node("accused", 0, "GPUFault", "True", 130),
	}, change, "GPUFault", nil)
	NewWithT(t).Expect(report).To(Equal(&v1alpha1.NodeReport{
		Sickened: 3, SickenedAt: new(at(100)), Recovering: 1, Evidence: "full got DiskPressure=True, not-ready got Ready=False, accused got GPUFault=True",
	}))
}

func TestANodeThatFlapsOrIsTakenAwayStillCounts(t *testing.T) {
	down, up := node("a", 0, "Ready", "False", 110), node("a", 0, "Ready", "True", 120)
	drained := down.DeepCopy()
	drained.Spec.Unschedulable = true
	for story, c := range map[string]struct {
		looks  []*corev1.Node
		counts bool
	}{
		"one blip":             {[]*corev1.Node{down, up}, false},
		"a blip, then retired": {[]*corev1.Node{down, up, drained, nil}, false},
		"two blips":            {[]*corev1.Node{down, up, node("a", 0, "Ready", "False", 130), up}, true},
		"drained and deleted":  {[]*corev1.Node{down, drained, nil}, true},
		"replaced by name":     {[]*corev1.Node{down, node("a", 140, "Ready", "True", 150)}, true},
	} {
		var report *v1alpha1.NodeReport
		var log *v1alpha1.SicknessLog
		for _, look := range c.looks {
			var nodes []*corev1.Node
			if look != nil {
				nodes = append(nodes, look)
			}
			report, log = ReportNodes(nodes, change, "", log)
		}
		g := NewWithT(t)
		g.Expect(report.Sickened > 0).To(Equal(c.counts), story)
		if c.counts {
			g.Expect(report.SickenedAt).To(HaveValue(Equal(at(110))), story)
		}
		report, _ = ReportNodes(nil, &v1alpha1.Change{StartedAt: at(200)}, "", log)
		g.Expect(report.Sickened).To(BeZero(), "the next change starts afresh")
	}
}
