package machines

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// In this package, a subject is a Machine, or the Node of a MachinePool that has no Machines.

// Sick is a Node condition that only a policy's rules look at. No health check does.
const Sick corev1.NodeConditionType = "Sick"

// Node returns a poll of a subject's Node.
func (p *Pool) Node(subject client.Object) func() (*corev1.Node, error) {
	return fixture.Live(p.f, p.nodes, nodeOf(subject))
}

func nodeOf(subject client.Object) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: subject.GetName()}}
}

// FailNode turns a subject's Node NotReady.
func (p *Pool) FailNode(subject client.Object) {
	p.f.T.Helper()
	p.f.Must(testenv.FailNode(p.f.Ctx, p.nodes, subject.GetName()))
}

// RecoverNode undoes FailNode.
func (p *Pool) RecoverNode(subject client.Object) {
	p.f.T.Helper()
	p.f.Must(testenv.RecoverNode(p.f.Ctx, p.nodes, subject.GetName()))
}

// DeleteNode deletes a subject's Node.
func (p *Pool) DeleteNode(subject client.Object) {
	p.f.T.Helper()
	p.f.Must(p.nodes.Delete(p.f.Ctx, nodeOf(subject)))
}

// SetNodeCondition writes a condition of a subject's Node, as a node problem detector would.
func (p *Pool) SetNodeCondition(subject client.Object, conditionType corev1.NodeConditionType, status corev1.ConditionStatus) {
	p.f.T.Helper()
	condition := corev1.NodeCondition{Type: conditionType, Status: status, LastTransitionTime: metav1.Now()}
	p.f.Must(testenv.SetNodeCondition(p.f.Ctx, p.nodes, subject.GetName(), condition))
}

// RunPod puts a pod with the label app=<name> on a subject's Node, in the namespace default.
func (p *Pool) RunPod(subject client.Object, name string) *corev1.Pod {
	p.f.T.Helper()

	// On an API server without controllers, nothing else creates the ServiceAccount.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "default"}}
	p.f.Must(client.IgnoreAlreadyExists(p.nodes.Create(p.f.Ctx, account)))

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	pod.Labels = map[string]string{"app": name}
	pod.Spec.NodeName = subject.GetName()
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "registry.invalid/app"}}
	p.f.Must(p.nodes.Create(p.f.Ctx, pod))
	return pod
}

// BeCordoned matches a Node that takes no new pods.
func BeCordoned() OmegaMatcher {
	return HaveField("Spec.Unschedulable", true)
}

// BeOutOfService matches a Node with the out-of-service taint.
func BeOutOfService() OmegaMatcher {
	return HaveField("Spec.Taints", ContainElement(HaveField("Key", corev1.TaintNodeOutOfService)))
}

// BeInService matches a Node with neither a cordon nor the out-of-service taint.
func BeInService() OmegaMatcher {
	return And(Not(BeCordoned()), Not(BeOutOfService()))
}
