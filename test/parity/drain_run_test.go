package parity

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// drainRun plays one case on two Nodes. A pod's name is its Node's name, a hyphen and its name in the case.
type drainRun struct {
	*WithT
	drainCase
	t       *testing.T
	ctx     context.Context
	cluster sandbox.Cluster
}

func (r *drainRun) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *drainRun) compare() {
	for i, spec := range r.rules {
		r.must(shared.Hub.Create(r.ctx, &clusterv1.MachineDrainRule{
			ObjectMeta: metav1.ObjectMeta{Namespace: drainNamespace, Name: fmt.Sprint(r.name, "-", i)},
			Spec:       spec,
		}))
	}
	theirs := r.name + "-capi"
	ours := r.name + "-fleetwright"
	for _, name := range []string{theirs, ours} {
		r.must(shared.CreateMachine(r.ctx, r.cluster, r.machineMeta(name), infra.SandboxMachineSpec{}))
		for _, pod := range r.pods {
			r.createPod(name, pod)
		}
	}
	// By then, a pod that was deleted with no grace period is overdue.
	overdue := time.Now().Add(2 * time.Second)
	for _, name := range []string{theirs, ours} {
		r.awaitNode(name)
		r.setCondition(name, corev1.NodeReady, r.ready)
	}
	time.Sleep(time.Until(overdue))
	r.setCondition(ours, "Sick", corev1.ConditionTrue)

	var states []drainState
	var messages []string
	for pass := 0; ; pass++ {
		looked := time.Now().Add(drainLook)
		want, awaited := r.drainByClusterAPI(theirs, pass)
		states = append(states, want)
		r.t.Logf("Cluster API: %+v, waiting for %v", want, awaited)
		messages = append(messages, r.expectOfFleetwright(ours, want, looked))
		ending := strings.Fields(want.Terminating)
		if len(ending) == 0 {
			ending = awaited
		}
		if want.IsComplete || len(ending) == 0 {
			break
		}
		r.endPods(theirs, ending)
		r.endPods(ours, ending)
	}
	if r.want == nil {
		r.Expect(states[len(states)-1].IsComplete).To(BeTrue())
	} else {
		r.Expect(states).To(Equal(r.want))
	}
	if r.waitsBecause != "" {
		r.Expect(messages).To(ContainElement(ContainSubstring(r.waitsBecause)))
	}
}

func (r *drainRun) machineMeta(name string) metav1.ObjectMeta {
	// The hook stops a deletion once the drain is complete.
	annotations := map[string]string{clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/test": ""}
	maps.Copy(annotations, r.machineAnnotations)
	return metav1.ObjectMeta{
		Namespace:   drainNamespace,
		Name:        name,
		Labels:      labels.Merge(r.machineLabels, labels.Set{drainCaseLabel: r.name}),
		Annotations: annotations,
	}
}

func (r *drainRun) awaitNode(machineName string) *clusterv1.Machine {
	machine := &clusterv1.Machine{}
	r.Eventually(func(g Gomega) {
		g.Expect(shared.Hub.Get(r.ctx, client.ObjectKey{Namespace: drainNamespace, Name: machineName}, machine)).To(Succeed())
		g.Expect(machine.Status.NodeRef.Name).NotTo(BeEmpty())
	}).Should(Succeed())
	return machine
}

func (r *drainRun) setCondition(node string, kind corev1.NodeConditionType, status corev1.ConditionStatus) {
	r.must(testenv.SetNodeCondition(r.ctx, r.cluster.Server, node, corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()}))
}

func (r *drainRun) createPod(node string, described drainPod) {
	pod := &corev1.Pod{Spec: drainPodSpec(node), ObjectMeta: metav1.ObjectMeta{
		Namespace: described.namespace,
		Name:      node + "-" + described.name,
		Labels:    labels.Merge(described.labels, labels.Set{drainCaseLabel: r.name}),
		// Without a finalizer, a pod that has finished would vanish when it is evicted.
		Finalizers: []string{"sandbox.fleetwright.dev/test"},
	}}
	if described.isMirror {
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
	}
	if described.daemonSet != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: described.daemonSet, UID: "unchecked", Controller: new(true)}}
	}
	r.must(r.cluster.Server.Create(r.ctx, pod))
	pod.Status.Phase = described.phase
	r.must(r.cluster.Server.Status().Update(r.ctx, pod))
	if described.deletedWithGrace != nil {
		r.must(r.cluster.Server.Delete(r.ctx, pod, client.GracePeriodSeconds(*described.deletedWithGrace)))
	}
}

var drainNoFinalizers = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))

func (r *drainRun) endPods(node string, names []string) {
	for _, described := range r.pods {
		if !slices.Contains(names, described.name) {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: described.namespace, Name: node + "-" + described.name}}
		r.must(r.cluster.Server.Patch(r.ctx, pod, drainNoFinalizers))
		r.must(client.IgnoreNotFound(r.cluster.Server.Delete(r.ctx, pod, client.GracePeriodSeconds(0))))
	}
}

func (r *drainRun) stateOf(node string, isComplete bool) drainState {
	var pods corev1.PodList
	r.must(r.cluster.Server.List(r.ctx, &pods, client.MatchingFields{"spec.nodeName": node}))
	var terminating, left []string
	for _, pod := range pods.Items {
		name := strings.TrimPrefix(pod.Name, node+"-")
		if pod.DeletionTimestamp == nil {
			left = append(left, name)
		} else {
			terminating = append(terminating, name)
		}
	}
	slices.Sort(terminating)
	slices.Sort(left)
	return drainState{Terminating: strings.Join(terminating, " "), Left: strings.Join(left, " "), IsComplete: isComplete}
}

var (
	drainAwaitedLine = regexp.MustCompile(`\* Pods? .*: waiting for completion`)
	drainAwaitedPod  = regexp.MustCompile(`-capi-(\w+)`)
)

// drainByClusterAPI has the Machine controller make one pass over a Node, and returns the pods that it says it waits for.
//
// The controller leaves 20 seconds between a Machine's passes, and carries nothing over from one to the
// next. So each later pass uses a new Machine with the same Node, which is deleted in its turn.
func (r *drainRun) drainByClusterAPI(node string, pass int) (drainState, []string) {
	name := node
	if pass > 0 {
		name = fmt.Sprint(node, "-", pass)
		r.must(shared.CreateMachine(r.ctx, r.cluster, r.machineMeta(name), infra.SandboxMachineSpec{Stalled: true}))
		providerID := fmt.Sprintf(`{"spec":{"providerID":"sandbox://%s/%s"}}`, drainNamespace, node)
		r.must(shared.Hub.Patch(r.ctx, &clusterv1.Machine{ObjectMeta: r.machineMeta(name)}, client.RawPatch(types.MergePatchType, []byte(providerID))))
	}
	machine := r.awaitNode(name)
	r.must(shared.Hub.Delete(r.ctx, machine))
	var deleting *metav1.Condition
	r.Eventually(func(g Gomega) {
		g.Expect(shared.Hub.Get(r.ctx, client.ObjectKeyFromObject(machine), machine)).To(Succeed())
		deleting = meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
		g.Expect(deleting).To(Or(
			HaveField("Reason", clusterv1.MachineDeletingWaitingForPreDrainHookReason),
			HaveField("Reason", clusterv1.MachineDeletingWaitingForPreTerminateHookReason),
			HaveField("Message", ContainSubstring("\n* Pod")),
		))
	}).Should(Succeed())
	r.must(shared.Hub.Patch(r.ctx, machine, drainNoFinalizers))

	var awaited []string
	for _, match := range drainAwaitedPod.FindAllStringSubmatch(drainAwaitedLine.FindString(deleting.Message), -1) {
		awaited = append(awaited, match[1])
	}
	return r.stateOf(node, deleting.Reason == clusterv1.MachineDeletingWaitingForPreTerminateHookReason), awaited
}

// expectOfFleetwright checks that its drain reaches a state and is still there at a time. It returns the incident's message.
func (r *drainRun) expectOfFleetwright(node string, want drainState, until time.Time) string {
	r.t.Helper()
	var message string
	look := func(g Gomega) drainState {
		var incidents v1alpha1.RemediationList
		g.Expect(shared.Hub.List(r.ctx, &incidents, client.InNamespace(drainNamespace))).To(Succeed())
		index := slices.IndexFunc(incidents.Items, func(incident v1alpha1.Remediation) bool { return incident.Spec.NodeName == node })
		g.Expect(index).NotTo(Equal(-1), "the Node has no incident")
		incident := incidents.Items[index]
		progress := meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition)
		g.Expect(progress).NotTo(BeNil())
		message = progress.Message
		isComplete := len(incident.Spec.Steps) > 0 && incident.Spec.Steps[0].Result == v1alpha1.StepCompleted
		g.Expect(isComplete || progress.Reason == v1alpha1.DrainingReason).To(BeTrue(), "%s: %s", progress.Reason, message)

		got := r.stateOf(node, isComplete)
		hasEvictedMore := len(strings.Fields(got.Left)) < len(strings.Fields(want.Left))
		hasEndedOtherwise := isComplete && got != want
		if hasEvictedMore || hasEndedOtherwise {
			StopTrying(fmt.Sprintf("Fleetwright: %+v\nCluster API: %+v", got, want)).Now()
		}
		return got
	}
	r.Eventually(look).WithPolling(time.Second).Should(Equal(want))
	time.Sleep(time.Until(until))
	r.Eventually(look).Should(Equal(want))
	return message
}
