package fakecluster_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const agent = `{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"name":"agent"},"spec":{
"selector":{"matchLabels":{"app":"agent"}},"updateStrategy":{"rollingUpdate":{"maxUnavailable":%s}},
"template":{"metadata":{"labels":{"app":"agent"}},"spec":{"containers":[{"name":"a","image":%q}]}}}}`

// rollingCluster has four Nodes, and a watch on its DaemonSets.
type rollingCluster struct {
	*WithT
	t      *testing.T
	typed  kubernetes.Interface
	events watch.Interface
}

func newRollingCluster(t *testing.T, podTime time.Duration) *rollingCluster {
	g := NewWithT(t)
	s, err := sandbox.New(t.Context(), t.TempDir(), io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(s.Stop)
	options, err := s.SimulatorOptions()
	g.Expect(err).NotTo(HaveOccurred())
	options.PodTime = podTime
	cluster, err := fakecluster.New(t.Context(), "rolling", options, "a", "b", "c", "d")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(cluster.Close)

	typed := kubernetes.NewForConfigOrDie(cluster.Config())
	events, err := typed.AppsV1().DaemonSets("default").Watch(t.Context(), metav1.ListOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	return &rollingCluster{WithT: g, t: t, typed: typed, events: events}
}

// apply returns the next statuses of the new generation, each as updated/ready.
func (c *rollingCluster) apply(maxUnavailable, image string, statuses int) []string {
	applied, err := c.typed.AppsV1().DaemonSets("default").Patch(c.t.Context(), "agent", types.ApplyPatchType,
		fmt.Appendf(nil, agent, maxUnavailable, image), metav1.PatchOptions{FieldManager: "test"})
	c.Expect(err).NotTo(HaveOccurred())

	var counts []string
	for len(counts) < statuses {
		var event watch.Event
		c.Eventually(c.events.ResultChan(), time.Minute).Should(Receive(&event))
		live, isDaemonSet := event.Object.(*appsv1.DaemonSet)
		if isDaemonSet && live.Status.ObservedGeneration == applied.Generation {
			counts = append(counts, fmt.Sprintf("%d/%d", live.Status.UpdatedNumberScheduled, live.Status.NumberReady))
		}
	}
	return counts
}

func (c *rollingCluster) pods() []string {
	list, err := c.typed.CoreV1().Pods("default").List(c.t.Context(), metav1.ListOptions{LabelSelector: "app=agent"})
	c.Expect(err).NotTo(HaveOccurred())

	var pods []string
	for _, pod := range list.Items {
		c.Expect(metav1.GetControllerOf(&pod)).To(HaveField("Name", "agent"))
		isReady := pod.Status.Conditions[0].Status == corev1.ConditionTrue
		pods = append(pods, fmt.Sprintf("%s %s %t", pod.Spec.NodeName, pod.Spec.Containers[0].Image, isReady))
	}
	return pods
}

func TestADaemonSetRollsPodByPod(t *testing.T) {
	c := newRollingCluster(t, time.Millisecond)
	c.Expect(c.apply("1", "v1", 5)).To(HaveExactElements("4/0", "4/1", "4/2", "4/3", "4/4"))
	c.Expect(c.apply("1", "v2", 5)).To(HaveExactElements("1/3", "2/3", "3/3", "4/3", "4/4"))
	c.Expect(c.apply(`"50%"`, "v3", 5)).To(HaveExactElements("2/2", "3/2", "4/2", "4/3", "4/4"))
	c.Expect(c.apply("1", "v3", 1)).To(HaveExactElements("4/4"), "the same template replaces no pod")
	c.Expect(c.pods()).To(ConsistOf("a v3 true", "b v3 true", "c v3 true", "d v3 true"))
}

func TestThePodsAgreeWithTheCounts(t *testing.T) {
	c := newRollingCluster(t, time.Hour)
	c.Expect(c.apply("1", "v1", 1)).To(HaveExactElements("4/0"))
	c.Expect(c.pods()).To(ConsistOf("a v1 false", "b v1 false", "c v1 false", "d v1 false"))
	c.Expect(c.apply("1", "v2", 1)).To(HaveExactElements("1/3"))
	c.Expect(c.pods()).To(ConsistOf("a v2 false", "b v1 true", "c v1 true", "d v1 true"))
}
