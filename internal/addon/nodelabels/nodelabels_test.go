package nodelabels

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const labelKey = "profile"

var (
	now  = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	slot = Slot{Name: "agent", BeforeWrite: func(context.Context) error { return nil }}
)

func newNode(name, profile string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if profile != "" {
		node.Labels = map[string]string{labelKey: profile}
	}
	return node
}

func newCluster(nodes ...*corev1.Node) (*Writer, *fake.Clientset) {
	var objects []runtime.Object
	for _, node := range nodes {
		objects = append(objects, node)
	}
	clients := fake.NewClientset(objects...)
	return NewWriter(clients.CoreV1().Nodes()), clients
}

// profiles returns the label's value on each Node that has it.
func profiles(t *testing.T, clients *fake.Clientset) map[string]string {
	t.Helper()
	nodes, err := clients.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: labelKey})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	values := map[string]string{}
	for _, node := range nodes.Items {
		values[node.Name] = node.Labels[labelKey]
	}
	return values
}

// assignToGPU gives one Node to the DaemonSet of the profile gpu.
func assignToGPU(node *corev1.Node) Assignment {
	return Assignment{
		Label: &addon.NodeLabel{
			Key:        labelKey,
			Values:     map[string]string{node.Name: "gpu"},
			DaemonSets: map[string]string{node.Name: "agent-gpu"},
		},
		Nodes:      []*corev1.Node{node},
		DaemonSets: sets.New("agent-gpu"),
	}
}

func TestOnlyWrongNodesWhoseDaemonSetExistsAreWritten(t *testing.T) {
	g := NewWithT(t)
	nodes := []*corev1.Node{newNode("right", "gpu"), newNode("joins", ""), newNode("leaves", "gpu"), newNode("waits", "gpu")}
	writer, clients := newCluster(nodes...)
	assignment := Assignment{
		Label: &addon.NodeLabel{
			Key:        labelKey,
			Values:     map[string]string{"right": "gpu", "joins": "gpu", "waits": "edge"},
			DaemonSets: map[string]string{"right": "agent-gpu", "joins": "agent-gpu", "leaves": "agent", "waits": "agent-edge"},
		},
		Nodes:      nodes,
		DaemonSets: sets.New("agent", "agent-gpu"),
	}

	g.Expect(writer.SetLabel(t.Context(), slot, assignment, now)).To(Succeed())

	g.Expect(clients.Actions()).To(HaveLen(2))
	g.Expect(profiles(t, clients)).To(Equal(map[string]string{"right": "gpu", "joins": "gpu", "waits": "gpu"}))
}

func TestTheWaitForADaemonSetEndsWhenItCountsItsNodesOrAtTheTimeout(t *testing.T) {
	g := NewWithT(t)
	node := newNode("a", "")
	writer, _ := newCluster(node)
	waits := func(counted int32, after time.Duration) bool {
		workloads := []v1alpha1.WorkloadStatus{{Name: "agent-gpu"}}
		workloads[0].Desired = counted
		_, isWaiting := writer.WaitFor(slot.Name, workloads, map[string]int32{"agent-gpu": 1}, now.Add(after))
		return isWaiting
	}
	g.Expect(waits(0, 0)).To(BeFalse(), "no Node has been labelled")

	g.Expect(writer.SetLabel(t.Context(), slot, assignToGPU(node), now)).To(Succeed())

	g.Expect(waits(0, time.Second)).To(BeTrue())
	g.Expect(waits(1, time.Second)).To(BeFalse())
	g.Expect(waits(0, countTimeout)).To(BeFalse())
}

func TestRemoveLabelTakesItOffEveryNode(t *testing.T) {
	g := NewWithT(t)
	writer, clients := newCluster(newNode("a", "gpu"), newNode("b", "edge"), newNode("c", ""))
	g.Expect(writer.RemoveLabel(t.Context(), slot, labelKey)).To(Succeed())
	g.Expect(profiles(t, clients)).To(BeEmpty())
}

func TestRemoveConditionSparesTheSameConditionFromAnotherWriter(t *testing.T) {
	g := NewWithT(t)
	conditions := []corev1.NodeCondition{{Type: corev1.NodeReady}, {Type: "HardwareFault"}}
	ours := newNode("ours", "")
	ours.Annotations = map[string]string{names.ConditionMemory(slot.Name): "{}"}
	ours.Status.Conditions = conditions
	theirs := newNode("theirs", "")
	theirs.Status.Conditions = conditions
	writer, clients := newCluster(ours, theirs)

	g.Expect(writer.RemoveCondition(t.Context(), slot, "HardwareFault")).To(Succeed())

	nodes := clients.CoreV1().Nodes()
	g.Expect(nodes.Get(t.Context(), "ours", metav1.GetOptions{})).
		To(And(HaveField("Status.Conditions", Equal(conditions[:1])), HaveField("Annotations", BeEmpty())))
	g.Expect(nodes.Get(t.Context(), "theirs", metav1.GetOptions{})).To(HaveField("Status.Conditions", Equal(conditions)))
}

func TestFailedWrites(t *testing.T) {
	node := newNode("a", "")

	t.Run("a Node that is gone needs no label", func(t *testing.T) {
		writer, _ := newCluster()
		NewWithT(t).Expect(writer.SetLabel(t.Context(), slot, assignToGPU(node), now)).To(Succeed())
	})

	t.Run("a refusal names the label and the Node", func(t *testing.T) {
		writer, clients := newCluster(node)
		clients.PrependReactor("patch", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewBadRequest("denied")
		})
		err := writer.SetLabel(t.Context(), slot, assignToGPU(node), now)
		NewWithT(t).Expect(err).To(Equal(RefusedError{Message: "The label profile of Node a could not be written: denied"}))
	})

	t.Run("nothing is sent after BeforeWrite fails", func(t *testing.T) {
		g := NewWithT(t)
		writer, clients := newCluster(node)
		errPaused := errors.New("paused")
		paused := Slot{Name: slot.Name, BeforeWrite: func(context.Context) error { return errPaused }}
		g.Expect(writer.SetLabel(t.Context(), paused, assignToGPU(node), now)).To(MatchError(errPaused))
		g.Expect(clients.Actions()).To(BeEmpty())
	})
}
