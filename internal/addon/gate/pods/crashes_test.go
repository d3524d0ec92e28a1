package pods

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

func newNode(name, uid string, ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(uid)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
	}
}

// newPod returns the pod agent-x with the containers init, main and helper. Its status is in YAML.
func newPod(uid, node, status string) corev1.Pod {
	pod := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "agent-x", UID: types.UID(uid)},
		Spec: corev1.PodSpec{
			NodeName:       node,
			InitContainers: []corev1.Container{{Name: "init", Image: "init:1"}},
			Containers:     []corev1.Container{{Name: "main", Image: "agent:2"}, {Name: "helper", Image: "helper:1"}},
		},
	}
	if err := yaml.UnmarshalStrict([]byte(status), &pod.Status); err != nil {
		panic(err)
	}
	return pod
}

const (
	crashed  = "{terminated: {exitCode: 2, reason: Error, message: no device}}"
	finished = "{terminated: {exitCode: 0, reason: Completed}}"
	evidence = "Pod agent-x on node up, container main (image agent:2), exited with code 2 (Error): no device"
)

func restarted(times int, lastState string) string {
	return fmt.Sprintf("containerStatuses: [{name: main, ready: true, restartCount: %d, state: {running: {}}, lastState: %s}]", times, lastState)
}

func TestCrashes(t *testing.T) {
	const healthy = "containerStatuses: [{name: main, ready: true, state: {running: {}}}]"
	const backingOff = "containerStatuses: [{name: main, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}, lastState: " + crashed + "}]"
	const oldCrash = "{name: helper, ready: true, restartCount: 7, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}"
	nodesBefore := []*corev1.Node{
		newNode("up", "1", "True"), newNode("down", "2", "False"), newNode("excused", "3", "True"), newNode("replaced", "4", "True"),
	}
	nodesAfter := []*corev1.Node{
		newNode("up", "1", "True"), newNode("down", "2", "True"), newNode("excused", "3", "True"), newNode("replaced", "5", "True"),
		newNode("new", "6", "True"),
	}

	for _, c := range []struct {
		name     string
		before   string
		after    corev1.Pod
		evidence string
	}{
		{"a healthy pod", healthy, newPod("a", "up", healthy), ""},
		{"a restart", healthy, newPod("a", "up", restarted(1, crashed)), evidence},
		{"a crash that has no restart yet", healthy, newPod("a", "up", "containerStatuses: [{name: main, state: "+crashed+"}]"), evidence},
		{"a crash that waits in its backoff", restarted(1, crashed), newPod("a", "up", backingOff), evidence},
		{"old restarts", restarted(3, crashed), newPod("a", "up", restarted(3, crashed)), ""},
		{"the restart after an old crash", backingOff, newPod("a", "up", restarted(2, crashed)), ""},
		{"one more restart", restarted(3, crashed), newPod("a", "up", restarted(4, crashed)), evidence},
		{"a replacement with fewer restarts", restarted(3, crashed), newPod("b", "up", restarted(1, crashed)), evidence},
		{"a healthy replacement", restarted(3, crashed), newPod("b", "up", healthy), ""},
		{
			"another container's old crash", "containerStatuses: [" + oldCrash + "]",
			newPod("a", "up", "containerStatuses: ["+oldCrash+", {name: main, ready: true, restartCount: 1, lastState: "+crashed+"}]"), evidence,
		},
		{"an exit without an error", healthy, newPod("a", "up", restarted(1, finished)), "container main (image agent:2), exited with code 0"},
		{"a restart without a record", healthy, newPod("a", "up", restarted(1, "{}")), "container main (image agent:2), has restarted"},
		{"a reboot", healthy, newPod("a", "up", restarted(1, "{terminated: {exitCode: 255, reason: Unknown}}")), ""},
		{"an init container after a reboot", healthy, newPod("a", "up", "initContainerStatuses: [{name: init, restartCount: 1, state: "+finished+"}]"), ""},
		{
			"an init container that needed two tries", healthy,
			newPod("b", "up", "initContainerStatuses: [{name: init, restartCount: 1, state: "+finished+", lastState: "+crashed+"}]"), "container init",
		},
		{"an eviction by the kubelet", healthy, newPod("a", "up", "{phase: Failed, reason: Evicted, "+backingOff+"}"), ""},
		{"a disruption", healthy, newPod("a", "up", "{conditions: [{type: DisruptionTarget, status: 'True'}], "+backingOff+"}"), ""},
		{"a node that was down", healthy, newPod("b", "down", backingOff), ""},
		{"an excused node", healthy, newPod("b", "excused", backingOff), ""},
		{"a node that has joined", healthy, newPod("b", "new", backingOff), ""},
		{"a new node with an old name", healthy, newPod("b", "replaced", backingOff), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			baseline := NewBaseline([]corev1.Pod{newPod("a", "up", c.before)}, nodesBefore, []string{"excused"}, time.Unix(1e9, 0))
			crashes := Crashes(baseline, []corev1.Pod{c.after}, nodesAfter)
			if c.evidence == "" {
				g.Expect(crashes).To(BeEmpty())
				return
			}
			g.Expect(crashes).To(HaveLen(1))
			g.Expect(crashes[0].Describe(readiness.Redactor{})).To(ContainSubstring(c.evidence))

			c.after.DeletionTimestamp = &metav1.Time{}
			g.Expect(Crashes(baseline, []corev1.Pod{c.after}, nodesAfter)).To(BeEmpty(), "the pod is being deleted")
		})
	}
}

func TestABaselineIsBoundedAndBlamesNoOldRestart(t *testing.T) {
	g := NewWithT(t)
	var nodes []*corev1.Node
	for i := range v1alpha1.MaxBaselineNodes + 10 {
		nodes = append(nodes, newNode(fmt.Sprint("node-", i), "", "True"))
	}
	var pods []corev1.Pod
	for i := range 1000 {
		pods = append(pods, newPod(fmt.Sprint(i), nodes[i].Name, restarted(1+i/100, crashed)))
	}

	baseline := NewBaseline(pods, nodes, nil, time.Unix(1e9, 0))
	g.Expect(baseline.Restarts).To(HaveLen(v1alpha1.MaxBaselineContainers))
	g.Expect(baseline.Nodes).To(HaveLen(v1alpha1.MaxBaselineNodes * hashBytes))
	g.Expect(Crashes(baseline, pods, nodes)).To(BeEmpty())

	pods[999].Status.ContainerStatuses[0].RestartCount++
	pods[0].Status.ContainerStatuses[0].RestartCount = baseline.OtherRestarts + 1
	g.Expect(Crashes(baseline, pods, nodes)).To(HaveLen(2))
}
