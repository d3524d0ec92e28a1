package gate

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func at(second int64) metav1.Time { return metav1.NewTime(time.Unix(second, 0)) }

func node(name string, created int64, kind corev1.NodeConditionType, status corev1.ConditionStatus, since int64) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name + at(created).String()), CreationTimestamp: at(created)},
		Spec:       corev1.NodeSpec{Unschedulable: name == "retired"},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: kind, Status: status, LastTransitionTime: at(since)}}},
	}
}

func healthy(names ...string) []*corev1.Node {
	var nodes []*corev1.Node
	for _, name := range names {
		nodes = append(nodes, node(name, 1, "Ready", "True", 1))
	}
	return nodes
}

var (
	earlierChange = &v1alpha1.Change{UnsettledSince: at(50), StartedAt: at(50)}
	change        = &v1alpha1.Change{UnsettledSince: at(50), StartedAt: at(100)}
)

func TestOnlyNodesThatTheChangeCouldHaveSickenedCount(t *testing.T) {
	longDead := node("long-dead", 1, "Ready", "Unknown", 10)
	fromLastChange := node("from-the-last-change", 1, "Ready", "False", 60)
	others := healthy("fine", "retired", "harmless", "not-ready", "full", "hot", "named", "listed", "observed")
	earlier := TakeBaseline(append(healthy("from-the-last-change"), append(others, longDead)...), earlierChange, nil)
	baseline := TakeBaseline(append(others, longDead, fromLastChange), change, earlier)

	now := []*corev1.Node{
		longDead,
		fromLastChange,
		node("fine", 1, "Ready", "True", 110),
		node("booting", 105, "Ready", "False", 105),
		node("retired", 1, "Ready", "Unknown", 110),
		node("harmless", 1, "IsVoter", "True", 110),
		node("observed", 1, "FanSlow", "True", 110),
		node("accused", 105, "GPUFault", "True", 130),
		node("not-ready", 1, "Ready", "False", 120),
		node("full", 1, "DiskPressure", "True", 100),
		node("hot", 1, "InletOverheat", "True", 110),
		node("named", 1, "NICDown", "True", 110),
		node("listed", 1, "KernelDeadlock", "True", 110),
	}
	rollout := &v1alpha1.Rollout{
		NodeConditions: []string{"KernelDeadlock"},
		Gates:          []v1alpha1.Gate{{Name: "fans", NodeConditions: []string{"FanSlow"}}},
	}
	check := NodeCheck{Nodes: now, Baseline: baseline, Rollout: rollout, Signals: []corev1.NodeConditionType{"NICDown"}, Own: "GPUFault", Now: at(140).Time}
	report, log := check.Report()

	g := NewWithT(t)
	g.Expect(log.Nodes).To(HaveExactElements(
		HaveField("Name", "accused"), HaveField("Name", "full"), HaveField("Name", "hot"),
		HaveField("Name", "listed"), HaveField("Name", "named"), HaveField("Name", "not-ready"),
	))
	g.Expect(report.Evidence).To(Equal("accused got GPUFault=True, full got DiskPressure=True, hot got InletOverheat=True"))
	g.Expect(report.Recovering).To(BeEquivalentTo(1))
	g.Expect(report.Gates).To(Equal([]v1alpha1.NodeGateCount{{Name: "fans", Sickened: 1, Evidence: "observed got FanSlow=True"}}))
	g.Expect(AlreadyDown(now, baseline).UnsortedList()).To(ConsistOf("long-dead"))
}

func TestTheClocksOfAWorkloadClusterDoNotMatter(t *testing.T) {
	g := NewWithT(t)
	for _, skew := range []int64{-10000, 0, 10000} {
		wasDown := node("was-down", skew+1, "Ready", "False", skew+90)
		baseline := TakeBaseline([]*corev1.Node{wasDown, node("a", skew+1, "Ready", "True", skew+2)}, change, nil)
		now := []*corev1.Node{wasDown, node("a", skew+1, "Ready", "False", skew+110), node("joined", skew+1, "Ready", "False", skew+111)}

		report, _ := NodeCheck{Nodes: now, Baseline: baseline, Rollout: &v1alpha1.Rollout{}, Now: at(120).Time}.Report()
		g.Expect(report.Evidence).To(Equal("a got Ready=False"), "skew %d", skew)
		g.Expect(report.SickenedAt.Unix()).To(BeEquivalentTo(120))
	}
}

func TestANodeThatFlapsOrIsTakenAwayStillCounts(t *testing.T) {
	down := node("a", 1, "Ready", "False", 110)
	up := node("a", 1, "Ready", "True", 120)
	drained := down.DeepCopy()
	drained.Spec.Unschedulable = true
	for story, c := range map[string]struct {
		looks  []*corev1.Node
		counts bool
	}{
		"one blip":             {[]*corev1.Node{down, up}, false},
		"a blip, then retired": {[]*corev1.Node{down, up, drained, nil}, false},
		"two blips":            {[]*corev1.Node{down, up, node("a", 1, "Ready", "False", 130), up}, true},
		"drained and deleted":  {[]*corev1.Node{down, drained, nil}, true},
		"replaced by name":     {[]*corev1.Node{down, node("a", 140, "Ready", "True", 150)}, true},
	} {
		check := NodeCheck{Baseline: TakeBaseline(healthy("a"), change, nil), Rollout: &v1alpha1.Rollout{}, Now: at(110).Time}
		var report *v1alpha1.NodeReport
		for _, look := range c.looks {
			check.Nodes = nil
			if look != nil {
				check.Nodes = []*corev1.Node{look}
			}
			report, check.Log = check.Report()
			check.Now = check.Now.Add(10 * time.Second)
		}
		g := NewWithT(t)
		g.Expect(report.Sickened > 0).To(Equal(c.counts), story)
		if c.counts {
			g.Expect(report.SickenedAt.Unix()).To(BeEquivalentTo(110), story)
		}

		check.Nodes = nil
		check.Baseline = TakeBaseline(nil, &v1alpha1.Change{StartedAt: at(200)}, check.Baseline)
		report, _ = check.Report()
		g.Expect(report.Sickened).To(BeZero(), "the next change starts afresh")
	}
}
