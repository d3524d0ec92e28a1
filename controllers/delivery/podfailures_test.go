package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

// awaitStuckPod returns a pod that has a Node and will never start.
func awaitStuckPod(f *inprocess.Test) *corev1.Pod {
	f.T.Helper()
	var stuck *corev1.Pod
	f.Eventually(func() (*corev1.Pod, error) {
		var pods corev1.PodList
		err := f.Workload.List(f.Ctx, &pods, client.InNamespace(f.Expand("$ID")))
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" && strings.Contains(pod.Spec.Containers[0].Image, "never-ready") {
				stuck = &pod
			}
		}
		return stuck, err
	}).ShouldNot(BeNil())
	return stuck
}

// crashPod writes what a kubelet writes for a container that keeps exiting.
func crashPod(f *inprocess.Test, pod *corev1.Pod, restarts int, message string) {
	f.T.Helper()
	status := fmt.Sprintf(`{"status":{"containerStatuses":[{"name":%q,"restartCount":%d,
		"state":{"waiting":{"reason":"CrashLoopBackOff","message":"back-off %[2]d0s"}},
		"lastState":{"terminated":{"exitCode":3,"reason":"Error","message":%q}}}]}}`, pod.Spec.Containers[0].Name, restarts, message)
	f.Kubectl(f.Workload, "patch", "-n=$ID", "pod/"+pod.Name, "--subresource=status", "--type=merge", "--patch", status)
}

// awaitDiagnosis lets time pass until the ClusterAddon's message has all parts.
func awaitDiagnosis(f *inprocess.Test, c fixture.WorkloadCluster, parts ...string) {
	f.T.Helper()
	f.Eventually(func(g Gomega) {
		f.Clock.Advance(5 * time.Second)
		g.Expect(f.Ready(f.ClusterAddon(c))()).To(fixture.HaveReason(v1alpha1.ObjectsNotReadyReason, parts...))
	}).Should(Succeed())
}

func TestPodFailures(t *testing.T) {
	t.Parallel()

	t.Run("gives a gate its evidence, though the manager was down until after the timeout", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		bundle := f.Bundle("app", daemonSet("agent:1", ""), "rollout: {timeout: 2m}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", daemonSet("never-ready", ""))
		pod := awaitStuckPod(f)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)
		f.StopControllers()
		crashPod(f, pod, 1, "no device")
		f.Clock.Advance(gateTimeout)
		f.StartControllers()
		f.AwaitReason(bundle, v1alpha1.HaltedReason,
			"Pod "+pod.Name+" on node "+pod.Spec.NodeName, "image registry.invalid/never-ready", "exited with code 3 (Error): no device")
	})

	t.Run("gives a gate with a short timeout its evidence", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web:1"), "rollout: {timeout: 10s}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", fixture.Deployment(1, "web", "registry.invalid/web:2"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)
		f.Eventually(func() string {
			return f.Kubectl(f.Workload, "get", "pods", "-n=$ID", "-o=jsonpath={..reason}")
		}).Should(ContainSubstring("Unschedulable"))
		f.Clock.Advance(10 * time.Second)
		f.AwaitReason(bundle, v1alpha1.HaltedReason, "Pod web-", "image registry.invalid/web:2", "cannot be scheduled: no nodes")
	})

	t.Run("takes a delivered key out of a pod's message, which then stays", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		f.Bundle("app", `
{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: "hunter2-hunter2\n"}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}},
  spec: {containers: [{name: db, image: registry.invalid/never-ready, envFrom: [{secretRef: {name: key}}]}]}}}}`)
		pod := awaitStuckPod(f)
		crashPod(f, pod, 1, "10:00:01 hunter2-hunter2 was refused")
		awaitDiagnosis(f, c, "StatefulSet", "Pod db-0 on node", "10:00:01 [redacted] was refused")

		crashPod(f, pod, 2, "10:00:21 hunter2-hunter2 was refused")
		reads := c.CountRequests("/pods")
		f.Eventually(func() int {
			f.Clock.Advance(time.Minute)
			return c.CountRequests("/pods")
		}).Should(BeNumerically(">", reads+1))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "10:00:01 [redacted] was refused")
	})

	t.Run("names the pod of a Job that has failed, and a Pod that is stuck", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		f.Bundle("app", job("exits-1", ""), fixture.DeleteAtOnce)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectFailedReason, "Pod once-", "on node", "image registry.invalid/exits-1")

		f.Source("app", job("exits-1", "")+"---\n{apiVersion: v1, kind: Pod, metadata: {name: alone}, spec: {containers: [{name: a, image: registry.invalid/never-ready}]}}")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectFailedReason, "1 more", "Pod once-")
		f.Source("app", "{apiVersion: v1, kind: Pod, metadata: {name: alone}, spec: {containers: [{name: a, image: registry.invalid/never-ready}]}}")
		awaitDiagnosis(f, c, "Pod alone on node", "has not started")
	})

	t.Run("says why pods cannot be created", func(t *testing.T) {
		for kind, manifest := range map[string]string{
			"DaemonSet":  daemonSet("agent:1", ""),
			"Deployment": fixture.Deployment(1, "web", webImage),
			"Job":        job("works", ""),
		} {
			t.Run(kind, func(t *testing.T) {
				f, c := newTestWithNodes(t)
				f.Bundle("app", strings.Replace(manifest, "containers:", "runtimeClassName: missing, containers:", 1))
				awaitDiagnosis(f, c, kind, "cannot create its pods (FailedCreate)", `RuntimeClass "missing" not found`)
			})
		}
	})
}
