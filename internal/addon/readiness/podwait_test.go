package readiness

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// waitTest asks about a DaemonSet that is not ready.
type waitTest struct {
	*WithT
	t        *testing.T
	clients  *fake.Clientset
	checker  *Checker
	question PodQuestion
}

func newWaitTest(t *testing.T, objects ...runtime.Object) *waitTest {
	t.Helper()
	clients := fake.NewClientset(objects...)
	return &waitTest{
		WithT:    NewWithT(t),
		t:        t,
		clients:  clients,
		checker:  NewChecker(clients.CoreV1(), nil),
		question: PodQuestion{Slot: "slot", Objects: []Object{daemonSet(t)}, Redactor: func() Redactor { return Redactor{} }},
	}
}

func (w *waitTest) ask(after time.Duration) Diagnosis {
	w.t.Helper()
	diagnosis, err := w.checker.DiagnosePods(w.t.Context(), w.question, start.Add(after))
	w.Expect(err).NotTo(HaveOccurred())
	w.question.Changed = false
	return diagnosis
}

func (w *waitTest) update(pod *corev1.Pod) {
	w.t.Helper()
	w.Expect(w.clients.CoreV1().Pods("ns").Update(w.t.Context(), pod, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
}

func TestAQuickUpdateReadsNoPodsAndALongWaitOnlyAFewTimes(t *testing.T) {
	w := newWaitTest(t, crashed(t, "no device"))
	w.question.Changed = true
	w.Expect(w.ask(0)).To(Equal(Diagnosis{RetryAfter: minPodPoll}))
	w.Expect(w.ask(minPodPoll - time.Second)).To(Equal(Diagnosis{RetryAfter: time.Second}))
	w.Expect(w.clients.Actions()).To(BeEmpty())

	for waited := minPodPoll; waited < 10*time.Minute; {
		diagnosis := w.ask(waited)
		w.Expect(diagnosis.Message).To(HaveSuffix("exited with code 1 (Error): no device"))
		waited += diagnosis.RetryAfter
	}
	w.Expect(w.clients.Actions()).To(HaveLen(7))
}

func TestPodsAreReadAtOnceAfterARestartAndWhenAPassIsAskedFor(t *testing.T) {
	w := newWaitTest(t, crashed(t, "no device"))
	w.Expect(w.ask(0).Message).To(HaveSuffix("no device"))
	w.Expect(w.ask(time.Hour).RetryAfter).To(Equal(maxPodPoll))

	w.update(crashed(t, "no driver"))
	w.question.Objects[0].Status.Workload.Pods.UpToDate--
	w.Expect(w.ask(time.Hour+time.Minute).Message).To(HaveSuffix("no device"), "the workload's progress brought this pass")
	w.Expect(w.ask(time.Hour + time.Minute).Message).To(HaveSuffix("no driver"))
}

func TestTheMessageStaysWhileOnlyTimesAndCountsChange(t *testing.T) {
	w := newWaitTest(t, crashed(t, "10:04:01 attempt 1: no device"))
	first := w.ask(0).Message
	w.update(crashed(t, "10:09:33 attempt 12: no device"))
	w.Expect(w.ask(time.Hour).Message).To(And(Equal(first), HaveSuffix("attempt 1: no device")))

	w.question.Changed = true
	w.Expect(w.ask(2*time.Hour).Message).To(BeEmpty(), "a new revision starts from nothing")
}

func TestTheNamedPodIsCurrentFailingAndOnANodeThatIsUp(t *testing.T) {
	named := func(node, templateGeneration string) *corev1.Pod {
		pod := newPod(node, templateGeneration, corev1.ConditionFalse)
		pod.Status = crashed(t, "").Status
		return pod
	}
	w := newWaitTest(t, named("a", "1"), named("b", "2"), newPod("c", "2", corev1.ConditionFalse), named("d", "2"), named("e", "2"))
	w.question.DownNodes = sets.New("b")
	w.Expect(w.ask(0).Message).To(HavePrefix("Pod on-d on node d"))
}

func TestRefusedPodsAreExplainedByTheNewestEvent(t *testing.T) {
	refusal := `(combined from similar events): Error creating: pods "agent-xkcdq" is forbidden: no such RuntimeClass`
	w := newWaitTest(t, newEvent("old", start), newEvent(refusal, start.Add(time.Second)))
	w.Expect(w.ask(0).Message).To(Equal("DaemonSet agent cannot create its pods (FailedCreate): the pod is forbidden: no such RuntimeClass"))
}

func TestAnOldRefusalIsLeftOutOnceAllPodsExist(t *testing.T) {
	w := newWaitTest(t, newPod("a", "2", corev1.ConditionTrue), newPod("b", "2", corev1.ConditionTrue), newEvent("refused", start))
	w.Expect(w.ask(0).Message).To(BeEmpty())
}

func TestAStuckPodIsExplainedByItsLastWarning(t *testing.T) {
	warning := newEvent(`configmap "settings" not found`, start)
	warning.Reason = "FailedMount"
	w := newWaitTest(t, newPod("a", "2", corev1.ConditionTrue), newPod("b", "2", corev1.ConditionFalse), warning)
	w.Expect(w.ask(0).Message).To(HaveSuffix(`has not started: FailedMount: configmap "settings" not found`))
}

func TestPodsThatCannotBeReadFailNoPass(t *testing.T) {
	w := newWaitTest(t)
	w.clients.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(corev1.Resource("pods"), "", nil)
	})
	w.Expect(w.ask(0).Message).To(Equal("The pods of DaemonSet agent could not be read (Forbidden)"))
}

func TestOnlyAWorkloadsOwnPodsAreListed(t *testing.T) {
	g := NewWithT(t)
	foreign := newPod("b", "2", corev1.ConditionTrue)
	foreign.OwnerReferences[0].UID = "another"
	clients := fake.NewClientset(newPod("a", "2", corev1.ConditionTrue), foreign, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "agent", UID: "owner"},
		Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "agent"}}},
	})

	g.Expect(ListPods(t.Context(), clients, v1alpha1.WorkloadStatus{Kind: "DaemonSet", Namespace: "ns", Name: "agent"})).
		To(ConsistOf(HaveField("Name", "on-a")))
	g.Expect(ListPods(t.Context(), clients, v1alpha1.WorkloadStatus{Kind: "Deployment", Namespace: "ns", Name: "agent"})).
		Error().To(MatchError(apierrors.IsNotFound, "IsNotFound"))
}
