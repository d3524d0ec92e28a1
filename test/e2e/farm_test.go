package e2e

import (
	"fmt"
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
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// farm is a Cluster with a workload server of its own, so that a test may add
// and change Nodes under the real DaemonSet controller and scheduler.
type farm struct {
	*world
	cluster
	server *sandbox.APIServer
	slot   string
}

func newFarm(t *testing.T) *farm {
	t.Parallel()
	w := newWorld(t)
	server, err := shared.StartWorkload(w.ctx, w.id)
	w.must(err)
	t.Cleanup(server.Kill)
	return &farm{world: w, cluster: w.addonCluster(server), server: server, slot: "datadog"}
}

func (f *farm) addNode(name, nodeLabels string, taints ...corev1.Taint) {
	f.t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(nodeLabels)
	f.must(err)
	set[corev1.LabelHostname] = name
	f.must(f.server.Create(f.ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{"pods": resource.MustParse("100"), "cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi")}},
	}))
}

func (f *farm) labelNode(name, patch string) {
	f.t.Helper()
	f.patch(f.server, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, `{"metadata":{"labels":`+patch+`}}`)
}

// applyExample applies the design's Datadog example or, where that is not beside
// the checkout, the sample, whose agent and profile are alike in all that is tested.
func (f *farm) applyExample() *v1alpha1.NodeAgent {
	f.t.Helper()
	text, err := os.ReadFile(filepath.Join(shared.Root, "..", "shared", "examples", "datadog.yaml"))
	if os.IsNotExist(err) {
		text, err = os.ReadFile(filepath.Join(shared.Root, "config", "samples", "datadog.yaml"))
	}
	f.must(err)
	f.apply(strings.ReplaceAll(string(text), "namespace: default", "namespace: $ID"))
	return &v1alpha1.NodeAgent{ObjectMeta: f.meta("datadog")}
}

// profile applies an AgentProfile. Settings are further fields of its spec.
func (w *world) profile(name, agent, matchLabels string, settings ...string) *v1alpha1.AgentProfile {
	w.t.Helper()
	w.apply(fmt.Sprintf("{apiVersion: fleetwright.dev/v1alpha1, kind: AgentProfile, metadata: {namespace: $ID, name: %s}, spec: {agent: %s, nodeSelector: {matchLabels: {%s}}, %s}}",
		name, agent, matchLabels, strings.Join(settings, ", ")))
	return &v1alpha1.AgentProfile{ObjectMeta: w.meta(name)}
}

func (f *farm) agentPods() client.ListOption {
	return client.MatchingLabels(addon.ComponentSelector(f.slot, addon.AgentComponent))
}

// awaitLayout waits until these nodes each run one ready agent, of the DaemonSet
// given, and there is no other agent pod. It returns the pods by node.
func (f *farm) awaitLayout(want map[string]string) map[string]*corev1.Pod {
	f.t.Helper()
	var byNode map[string]*corev1.Pod
	f.Eventually(func(g Gomega) {
		var pods corev1.PodList
		g.Expect(f.server.List(f.ctx, &pods, f.agentPods())).To(Succeed())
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
	err := f.server.List(f.ctx, &list, client.MatchingLabels{v1alpha1.SlotLabel: f.slot})
	var found []string
	for _, daemonSet := range list.Items {
		found = append(found, daemonSet.Name)
	}
	return found, err
}

func (f *farm) marks() (map[string]string, error) {
	var nodes corev1.NodeList
	err := f.server.List(f.ctx, &nodes, client.HasLabels{names.NodeProfileLabel(f.slot)})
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
	f.must(err)
	events, err := watcher.Watch(f.ctx, &corev1.PodList{}, f.agentPods())
	f.must(err)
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
