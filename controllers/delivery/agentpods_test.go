package delivery_test

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

const (
	datadogSlot = "datadog"
	// defaultDaemonSet runs the agent on the nodes that no profile matches.
	defaultDaemonSet = "datadog-agent"
	gpuNode          = "nvidia.com/gpu.present=true"
)

// applyExample applies the design's Datadog example. Without ../shared it applies the sample, whose
// agent and profile are alike in all that is tested.
func applyExample(f *inprocess.Test) *v1alpha1.NodeAgent {
	f.T.Helper()
	dir, exists := f.DesignExamples()
	if !exists {
		f.T.Log("../shared/examples is missing, so this test uses config/samples")
		dir = filepath.Join(f.Env.Root, "config", "samples")
	}
	f.Apply(strings.ReplaceAll(f.ReadFile(dir, "datadog.yaml"), "namespace: default", "namespace: $ID"))
	agent := &v1alpha1.NodeAgent{ObjectMeta: f.Meta("datadog")}
	f.SkipSettle(agent)
	return agent
}

// labelNode merges labels, given as JSON, into a Node's labels.
func labelNode(f *inprocess.Test, name, labels string) {
	f.T.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	f.Patch(f.Workload, node, `{"metadata":{"labels":`+labels+`}}`)
}

func agentPodSelector() client.ListOption {
	return client.MatchingLabels(addon.ComponentSelector(datadogSlot, addon.AgentComponent))
}

// awaitLayout waits until each of these nodes runs one agent pod, of the given DaemonSet, and there
// is no other agent pod. It returns the pods by node.
func awaitLayout(f *inprocess.Test, daemonSetByNode map[string]string) map[string]*corev1.Pod {
	f.T.Helper()
	var podByNode map[string]*corev1.Pod
	f.Eventually(func(g Gomega) {
		var pods corev1.PodList
		g.Expect(f.Workload.List(f.Ctx, &pods, agentPodSelector())).To(Succeed())

		found := map[string]string{}
		podByNode = map[string]*corev1.Pod{}
		for _, pod := range pods.Items {
			// A second pod on a node makes a name that matches no DaemonSet.
			found[pod.Spec.NodeName] += pod.Labels[v1alpha1.WorkloadLabel]
			podByNode[pod.Spec.NodeName] = &pod
			g.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning), pod.Name)
			g.Expect(pod.DeletionTimestamp).To(BeNil())
		}
		g.Expect(found).To(Equal(daemonSetByNode))
	}).Should(Succeed())
	return podByNode
}

// agentDaemonSets returns a poll of the names of the agent's DaemonSets.
func agentDaemonSets(f *inprocess.Test) func() ([]string, error) {
	return func() ([]string, error) {
		var list appsv1.DaemonSetList
		err := f.Workload.List(f.Ctx, &list, client.MatchingLabels{v1alpha1.SlotLabel: datadogSlot})
		var found []string
		for _, daemonSet := range list.Items {
			found = append(found, daemonSet.Name)
		}
		return found, err
	}
}

// profileLabels returns a poll of the profile label of each Node that has one.
func profileLabels(f *inprocess.Test) func() (map[string]string, error) {
	label := names.NodeProfileLabel(datadogSlot)
	return func() (map[string]string, error) {
		var nodes corev1.NodeList
		err := f.Workload.List(f.Ctx, &nodes, client.HasLabels{label})
		profileByNode := map[string]string{}
		for _, node := range nodes.Items {
			profileByNode[node.Name] = node.Labels[label]
		}
		return profileByNode, err
	}
}

// podHistory sums up every change to an agent pod.
type podHistory struct {
	// mostOnOneNode is the most agent pods that a node has had at once.
	mostOnOneNode int
	// scheduled is how many pods have had a node.
	scheduled int
	// watchEnded means that changes may have been missed.
	watchEnded bool
}

// watchAgentPods follows the agent pods from now on, and returns a function that reads their history.
func watchAgentPods(f *inprocess.Test) func() podHistory {
	f.T.Helper()
	watcher, err := client.NewWithWatch(f.Workload.Config, client.Options{})
	f.Must(err)
	events, err := watcher.Watch(f.Ctx, &corev1.PodList{}, agentPodSelector())
	f.Must(err)

	var mu sync.Mutex
	var history podHistory
	podsByNode := map[string][]types.UID{}
	record := func(change watch.EventType, pod *corev1.Pod) {
		mu.Lock()
		defer mu.Unlock()
		node := pod.Spec.NodeName
		switch {
		case change == watch.Deleted:
			podsByNode[node] = slices.DeleteFunc(podsByNode[node], func(uid types.UID) bool { return uid == pod.UID })
		case !slices.Contains(podsByNode[node], pod.UID):
			podsByNode[node] = append(podsByNode[node], pod.UID)
			history.mostOnOneNode = max(history.mostOnOneNode, len(podsByNode[node]))
			history.scheduled++
		}
	}

	go func() {
		for event := range events.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if isPod && pod.Spec.NodeName != "" {
				record(event.Type, pod)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		history.watchEnded = true
	}()

	return func() podHistory {
		mu.Lock()
		defer mu.Unlock()
		return history
	}
}
