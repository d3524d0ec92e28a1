package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// farm is a Cluster with a workload server of its own, so that a test may add
// and change Nodes under the real DaemonSet controller and scheduler.
type farm struct {
	*scenario
	cluster
	server *testenv.APIServer
	slot   string
}

func newFarm(t *testing.T) *farm {
	t.Parallel()
	w := newScenario(t)
	server, err := shared.StartWorkload(w.Ctx, w.ID)
	w.Must(err)
	t.Cleanup(server.Kill)
	return &farm{scenario: w, cluster: w.addonCluster(server), server: server, slot: "datadog"}
}

func (f *farm) addNode(name, nodeLabels string, taints ...corev1.Taint) {
	f.T.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(nodeLabels)
	f.Must(err)
	set[corev1.LabelHostname] = name
	f.Must(f.server.Create(f.Ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{"pods": resource.MustParse("100"), "cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi")}},
	}))
}

func (f *farm) labelNode(name, patch string) {
	f.T.Helper()
	f.Patch(f.server, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, `{"metadata":{"labels":`+patch+`}}`)
}

// applyExample applies the design's Datadog example or, where that is not beside
// the checkout, the sample, whose agent and profile are alike in all that is tested.
func (f *farm) applyExample() *v1alpha1.NodeAgent {
	f.T.Helper()
	text, err := os.ReadFile(filepath.Join(shared.Root, "..", "shared", "examples", "datadog.yaml"))
	if os.IsNotExist(err) {
		text, err = os.ReadFile(filepath.Join(shared.Root, "config", "samples", "datadog.yaml"))
	}
	f.Must(err)
	f.Apply(strings.ReplaceAll(string(text), "namespace: default", "namespace: $ID"))
	return &v1alpha1.NodeAgent{ObjectMeta: f.Meta("datadog")}
}

func (f *farm) agentPods() client.ListOption {
	return client.MatchingLabels(addon.ComponentSelector(f.slot, addon.AgentComponent))
}

// awaitLayout waits until these nodes each run one ready agent, of the DaemonSet
// given, and there is no other agent pod. It returns the pods by node.
func (f *farm) awaitLayout(want map[string]string) map[string]*corev1.Pod {
	f.T.Helper()
	var byNode map[string]*corev1.Pod
	f.Eventually(func(g Gomega) {
		var pods corev1.PodList
		g.Expect(f.server.List(f.Ctx, &pods, f.agentPods())).To(Succeed())
		got := map[string]string{}
		byNode = map[string]*corev1.Pod{}
		for _, pod := range pods.Items {
			got[pod.Spec.NodeName] += pod.Labels[v1alpha1.WorkloadLabel]
			byNode[pod.Spec.NodeName] = &pod
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning), pod.Name)
			g.Expect(pod.DeletionTimestamp).To(BeNil())
		}
		g.Expect(got).To(Equal(want))
	}).Should(Succeed())
	return byNode
}

func (f *farm) daemonSets() ([]string, error) {
	var list appsv1.DaemonSetList
	err := f.server.List(f.Ctx, &list, client.MatchingLabels{v1alpha1.SlotLabel: f.slot})
	var found []string
	for _, daemonSet := range list.Items {
		found = append(found, daemonSet.Name)
	}
	return found, err
}

func (f *farm) marks() (map[string]string, error) {
	var nodes corev1.NodeList
	err := f.server.List(f.Ctx, &nodes, client.HasLabels{names.NodeProfileLabel(f.slot)})
	marks := map[string]string{}
	for _, node := range nodes.Items {
		marks[node.Name] = node.Labels[names.NodeProfileLabel(f.slot)]
	}
	return marks, err
}

// census follows every change to an agent pod, so no moment escapes it.
type census struct {
	mu sync.Mutex
	// most is the most agents that a node has had at once, and bound how many
	// pods have had a node.
	most, bound int
	broken      bool
}

func (f *farm) takeCensus() func() *census {
	watcher, err := client.NewWithWatch(f.server.Config, client.Options{})
	f.Must(err)
	events, err := watcher.Watch(f.Ctx, &corev1.PodList{}, f.agentPods())
	f.Must(err)
	c, onNode := &census{}, map[string][]types.UID{}
	go func() {
		for event := range events.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || pod.Spec.NodeName == "" {
				continue
			}
			c.mu.Lock()
			if node := pod.Spec.NodeName; event.Type == watch.Deleted {
				onNode[node] = slices.DeleteFunc(onNode[node], func(uid types.UID) bool { return uid == pod.UID })
			} else if !slices.Contains(onNode[node], pod.UID) {
				onNode[node] = append(onNode[node], pod.UID)
				c.most, c.bound = max(c.most, len(onNode[node])), c.bound+1
			}
			c.mu.Unlock()
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.broken = true
	}()
	return func() *census {
		c.mu.Lock()
		defer c.mu.Unlock()
		return &census{most: c.most, bound: c.bound, broken: c.broken}
	}
}
