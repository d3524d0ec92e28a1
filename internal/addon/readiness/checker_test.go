package readiness

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func newChecker(objects ...runtime.Object) *Checker {
	clients := fake.NewClientset(objects...)
	return NewChecker(clients.CoreV1(), clients.StorageV1().StorageClasses())
}

func objectOf(t *testing.T, manifest string) Object {
	t.Helper()
	live := parse(t, manifest)
	return Object{Name: live.GetKind() + " " + live.GetName(), Desired: live, UID: live.GetUID(), Status: Of(live)}
}

// daemonSet wants two pods from its second template, and has one that is ready.
func daemonSet(t *testing.T) Object {
	t.Helper()
	return objectOf(t, `{apiVersion: apps/v1, kind: DaemonSet,
		metadata: {namespace: ns, name: agent, uid: owner, generation: 2, annotations: {deprecated.daemonset.template.generation: "2"}},
		spec: {selector: {matchLabels: {app: agent}}},
		status: {observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2,
			updatedNumberScheduled: 2, numberReady: 1, numberAvailable: 1}}`)
}

func newPod(node, templateGeneration string, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         "ns",
			Name:              "on-" + node,
			CreationTimestamp: metav1.NewTime(start),
			Labels:            map[string]string{"app": "agent", templateGenerationLabel: templateGeneration},
			OwnerReferences:   []metav1.OwnerReference{{UID: "owner", Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "agent", Image: "agent:1"}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func observePod(t *testing.T, pod *corev1.Pod) Pod {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return *DaemonSetPodOf(&unstructured.Unstructured{Object: fields})
}

func newEvent(message string, at time.Time) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:    metav1.ObjectMeta{Namespace: "ns", Name: fmt.Sprint(at.Unix())},
		Message:       message,
		LastTimestamp: metav1.NewTime(at),
	}
}

func TestOnlyAPodOnANodeThatIsDownIsExcused(t *testing.T) {
	tests := []struct {
		name               string
		downNode           string
		templateGeneration string
		state              State
		excused            []string
	}{
		{"the pod's node is down", "b", "2", Ready, []string{"b"}},
		{"another node is down", "c", "2", InProgress, nil},
		{"the working pod is outdated", "b", "1", InProgress, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			checker := newChecker(newPod("a", test.templateGeneration, corev1.ConditionTrue), newPod("b", "2", corev1.ConditionFalse))

			verdict, err := checker.Check(t.Context(), daemonSet(t), sets.New(test.downNode))

			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(verdict.State).To(Equal(test.state))
			g.Expect(verdict.ExcusedNodes).To(Equal(test.excused))
		})
	}
}

func TestAPendingClaimIsReadyOnlyIfItsClassWaitsForAPod(t *testing.T) {
	g := NewWithT(t)
	checker := newChecker(
		&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "lazy"}, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)},
		&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "eager"}, VolumeBindingMode: new(storagev1.VolumeBindingImmediate)},
	)
	check := func(class string) (Verdict, error) {
		claim := objectOf(t, "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: "+class+"}, status: {phase: Pending}}")
		return checker.Check(t.Context(), claim, nil)
	}

	g.Expect(check("lazy")).To(Equal(Verdict{State: Ready}))
	g.Expect(check("eager")).To(And(HaveField("State", InProgress), HaveField("Retry", false)))
	g.Expect(check("missing")).To(And(HaveField("State", InProgress), HaveField("Retry", true)))
}

func TestTheStatusOfAConfidentialObjectIsNotQuoted(t *testing.T) {
	widget := objectOf(t, "{apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: 'False', message: hunter2}]}}")
	NewWithT(t).Expect(widget.Describe(nil, Redactor{Confidential: true})).To(And(HavePrefix("[redacted]"), Not(ContainSubstring("hunter2"))))
}

func TestFailingPodsAreExplained(t *testing.T) {
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	ended := func(code int32, reason, message string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, Message: message}}
	}
	const prefix = "DaemonSet agent fails on 1 of 2 nodes. On b, in Pod on-b (image agent:1): "

	tests := []struct {
		name               string
		templateGeneration string
		state              corev1.ContainerState
		message            string
	}{
		{"a bad image", "2", waiting("ImagePullBackOff"), prefix + "the image agent:1 cannot be pulled: check its name, images.mirrors and images.pullSecrets"},
		{"a crash with a message", "2", ended(1, "Error", "no\n  device"), prefix + "no device"},
		{"a crash without a message", "2", ended(137, "OOMKilled", ""), prefix + "OOMKilled, with exit code 137"},
		{"a reboot", "2", ended(255, "Unknown", ""), ""},
		{"a pod from an earlier template", "1", ended(1, "Error", ""), ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			pod := newPod("b", test.templateGeneration, corev1.ConditionFalse)
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Image: "agent:1", State: test.state}}
			NewWithT(t).Expect(newChecker().DiagnoseFailingPods(t.Context(), daemonSet(t), []Pod{observePod(t, pod)}, start)).
				To(Equal(Diagnosis{Message: test.message}))
		})
	}
}

func TestAPodThatStaysPendingIsExplainedByItsMountFailure(t *testing.T) {
	g := NewWithT(t)
	checker := newChecker(newEvent("mkdir /opt/cni: read-only file system", start))
	pending := newPod("b", "2", corev1.ConditionFalse)
	pending.Status.Phase = corev1.PodPending
	pods := []Pod{observePod(t, pending)}

	g.Expect(checker.DiagnoseFailingPods(t.Context(), daemonSet(t), pods, start)).To(Equal(Diagnosis{RetryAfter: minEventWait}))
	g.Expect(checker.DiagnoseFailingPods(t.Context(), daemonSet(t), pods, start.Add(minEventWait))).
		To(HaveField("Message", HaveSuffix("On b, in Pod on-b (image agent:1): mkdir /opt/cni: read-only file system")))
}

func TestOnlyOutdatedPodsThatAreNotReadyHoldAStatefulSetUp(t *testing.T) {
	g := NewWithT(t)
	statefulSet := objectOf(t, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: ns, name: agent, uid: owner, generation: 1},
		spec: {replicas: 4, selector: {matchLabels: {app: agent}}, updateStrategy: {rollingUpdate: {partition: 1}}},
		status: {observedGeneration: 1, updateRevision: good}}`)
	replica := func(index, revision string, ready corev1.ConditionStatus) *corev1.Pod {
		pod := newPod(index, "", ready)
		pod.Labels[appsv1.PodIndexLabel] = index
		pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
		return pod
	}
	checker := newChecker(
		replica("0", "bad", corev1.ConditionFalse), // It is below the partition.
		replica("1", "bad", corev1.ConditionTrue),
		replica("2", "good", corev1.ConditionFalse),
		replica("3", "bad", corev1.ConditionFalse),
	)

	g.Expect(statefulSet.Status.MayHaveStuckPods()).To(BeTrue())
	g.Expect(checker.StuckPods(t.Context(), statefulSet, statefulSet.Desired)).To(ConsistOf(HaveField("Name", "on-3")))
}
