package gate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// smokeGate runs an image. The simulated kubelet completes it at once, unless it is "never-ready".
func smokeGate(image, jobFields, specFields string) string {
	pod := fmt.Sprintf("{nodeSelector: {test: $ID}, containers: [{name: test, image: registry.invalid/%s}]}", image)
	return fmt.Sprintf("gates: [{name: smoke, job: {%s spec: {%s template: {spec: %s}}}}]", jobFields, specFields, pod)
}

func (f *trial) jobs() []batchv1.Job {
	var list batchv1.JobList
	f.Must(f.Workload.List(f.Ctx, &list, client.InNamespace(f.ID)))
	return list.Items
}

// created counts the objects of a resource that have ever been created in the test's namespace.
func (f *trial) created(resource string) int {
	return len(f.AuditedWrites(f.Workload, func(write testenv.Write) bool {
		isCreated := write.Verb == "create" && write.Subresource == "" && write.Code == http.StatusCreated
		return isCreated && write.Resource == resource && write.Namespace == f.ID
	}))
}

// setJobPodStatus waits for the Job's pod, and reports on it as a kubelet would.
func (f *trial) setJobPodStatus(status string) string {
	f.T.Helper()
	scheduled := client.MatchingFields{"spec.nodeName": f.ID}
	f.Eventually(func() []corev1.Pod { return f.pods(scheduled) }).Should(HaveLen(1))
	pod := &f.pods(scheduled)[0]
	f.Must(f.Workload.Status().Patch(f.Ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
	return pod.Name
}

func (f *trial) deleteJob() {
	f.T.Helper()
	job := &f.jobs()[0]
	f.Must(f.Workload.Delete(f.Ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	f.AwaitGone(f.Workload, job)
}

func TestJob(t *testing.T) {
	t.Parallel()

	t.Run("runs once for each change, with the add-on's mirrors and pull secrets", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.secret("registry", `.dockerconfigjson: '{"auths":{}}'`)
		f.settings = append(f.settings, "images: {mirrors: [{from: registry.invalid, to: mirror.invalid}], pullSecrets: [{name: registry}]}")
		f.setRollout(smokeGate("never-ready", "", "ttlSecondsAfterFinished: 0,"))
		f.AwaitReason(f.bundle, v1alpha1.WaitingForGateReason, "is running")

		first := f.jobs()[0]
		pod := first.Spec.Template.Spec
		f.Expect(pod.Containers[0].Image).To(Equal("mirror.invalid/never-ready"))
		f.Expect(first.Spec.BackoffLimit).To(HaveValue(BeZero()))
		f.Expect(first.Labels).To(Equal(map[string]string{v1alpha1.GateLabel: "smoke", v1alpha1.GateSlotLabel: f.ID}))
		pullSecret := &corev1.Secret{ObjectMeta: f.Meta(pod.ImagePullSecrets[0].Name)}
		f.Expect(fixture.Current(f.Fixture, f.Workload, pullSecret).Type).To(Equal(corev1.SecretTypeDockerConfigJson))

		f.setJobPodStatus(`{"phase":"Succeeded"}`)
		f.awaitEndOfChange()
		f.AwaitGone(f.Workload, pullSecret)

		f.setRollout(smokeGate("good", "", ""))
		f.EditBundle(f.bundle, configMap("2"))
		f.Eventually(f.jobs).Should(ConsistOf(HaveField("Name", Not(Equal(first.Name)))))
		f.Expect(f.created("pods")).To(Equal(2))
	})

	t.Run("fails with its pod's error", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("onFailure: Rollback, " + smokeGate("never-ready", "", ""))
		pod := f.setJobPodStatus(`{"phase":"Failed","containerStatuses":[
			{"name":"test","image":"a","imageID":"","ready":false,"restartCount":0,"state":{"terminated":{"exitCode":3,"message":"no GPU found"}}}]}`)
		f.AwaitReason(f.bundle, v1alpha1.RolledBackReason, "Pod "+pod+" on node "+f.ID, "registry.invalid/never-ready", "code 3", "no GPU found")
		f.Expect(f.created("pods")).To(Equal(1), "a rollback runs no Job")
	})

	t.Run("fails at its deadline with what was wrong before", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update(smokeGate("never-ready", "", ""))
		f.setJobPodStatus(`{"containerStatuses":[
			{"name":"test","image":"a","imageID":"","ready":false,"restartCount":0,"state":{"waiting":{"reason":"ErrImagePull"}}}]}`)
		f.AwaitReason(f.bundle, v1alpha1.WaitingForGateReason, "cannot pull its image")

		f.StopControllers()
		f.Patch(f.Workload, &f.jobs()[0], `{"spec":{"activeDeadlineSeconds":1}}`)
		f.Eventually(func() []corev1.Pod { return f.pods() }).Should(BeEmpty())
		f.StartControllers()
		f.Eventually(f.result("smoke")).Should(haveVerdict(v1alpha1.VerdictFail, "DeadlineExceeded", "cannot pull its image"))
	})

	t.Run("is not run again when it is deleted, even after a move", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("onFailure: Rollback, " + smokeGate("never-ready", "", ""))
		f.Eventually(f.result("smoke")).Should(beAtWork("is running"))
		f.deleteJob()
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "was deleted")
		f.dropStatus()
		f.Eventually(f.result("smoke")).Should(haveVerdict(v1alpha1.VerdictUnknown, "was deleted"))
		f.Expect(f.created("jobs")).To(Equal(1))

		f.setRollout(smokeGate("good", "", ""))
		f.poll()
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
	})

	t.Run("keeps its outcome through a move", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("settle: 1h, " + smokeGate("good", "", ""))
		f.Eventually(f.result("smoke")).Should(haveVerdict(v1alpha1.VerdictPass))
		f.deleteJob()
		f.dropStatus()
		f.Eventually(f.result("smoke")).Should(haveVerdict(v1alpha1.VerdictPass))
		f.Expect(f.created("jobs")).To(Equal(1))
	})

	t.Run("runs once although the answers to its writes are lost", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.cluster.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/jobs") {
				forward.ServeHTTP(w, r)
				return
			}
			forward.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "lost", http.StatusBadGateway)
		})
		f.update(smokeGate("good", "", ""))
		f.Eventually(f.result("smoke")).ShouldNot(BeZero())
		f.Eventually(func() v1alpha1.GateResult {
			f.poll()
			return f.result("smoke")()
		}).WithPolling(time.Second).Should(haveVerdict(v1alpha1.VerdictPass))
		f.Expect(f.created("jobs")).To(Equal(1))
		f.Expect(f.created("pods")).To(Equal(1))
	})

	t.Run("holds while it cannot be created, and is not created while the Cluster is frozen", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("onFailure: Rollback, " + smokeGate("good", "namespace: $ID-tests,", ""))
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "cannot be created", "job.namespace")

		f.Annotate(f.cluster.Cluster, v1alpha1.FreezeAnnotation, "delivery")
		f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.FrozenReason)
		f.AwaitQuiet(func() int { return f.cluster.CountRequests("/jobs") })
		requests := f.cluster.CountRequests("/jobs")
		f.ApplyInWorkload("{apiVersion: v1, kind: Namespace, metadata: {name: $ID-tests}}")
		f.poll()
		f.Consistently(f.cluster.CountRequests).WithArguments("/jobs").Should(Equal(requests))

		f.RemoveAnnotation(f.cluster.Cluster, v1alpha1.FreezeAnnotation)
		f.Eventually(f.result("smoke")).Should(haveVerdict(v1alpha1.VerdictPass, f.ID+"-tests/"))
	})

	t.Run("is not created in a cluster that belongs to another Cluster", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update(smokeGate("good", "namespace: $ID-tests,", ""))
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "cannot be created")

		f.StopControllers()
		serverID := fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(f.cluster)).Status.ServerID
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "fleetwright-owner-" + string(serverID)}}
		f.Patch(f.Workload, owner, `{"data":{"cluster":"other/one","clusterUID":"other","hub":"other"}}`)
		f.StartControllers()
		f.AwaitReason(f.ClusterAddon(f.cluster), v1alpha1.OwnedElsewhereReason)

		f.AwaitQuiet(func() int { return f.cluster.CountRequests("/jobs") })
		requests := f.cluster.CountRequests("/jobs")
		f.poll()
		f.Consistently(f.cluster.CountRequests).WithArguments("/jobs").Should(Equal(requests))
	})
}
