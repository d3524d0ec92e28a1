package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestReadiness(t *testing.T) {
	t.Parallel()

	t.Run("takes a Job for ready when it is complete, and remembers a failure", func(t *testing.T) {
		f, c := newTestWithNodes(t)
		const expires = "ttlSecondsAfterFinished: 0"
		once := &batchv1.Job{ObjectMeta: f.Meta("once")}
		bundle := f.Bundle("app", job("never-ready", ""), "recreate: OnImmutableChange")
		f.Eventually(fixture.Live(f.Fixture, f.Workload, once)).Should(HaveField("Status.Active", BeEquivalentTo(1)))
		f.Consistently(f.Ready(f.ClusterAddon(c)), time.Second).ShouldNot(fixture.HaveReason(v1alpha1.ReadyReason))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "not complete")

		f.Source("app", job("exits-1", expires))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectFailedReason, "deleted itself")
		f.AwaitGone(f.Workload, once)
		// A new connection forgets all that is not in the inventory.
		c.Link.Cut()
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ClusterUnreachableReason)
		c.Link.SetFault(nil)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectFailedReason)

		f.Source("app", job("works", expires))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.AwaitGone(f.Workload, once)
		f.Consistently(f.Exists(f.Workload, once)).Should(BeFalse(), "it does not run again")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("brings a recreated Job back in an undo", func(t *testing.T) {
		f, _ := newTestWithNodes(t)
		runs := func(image string) OmegaMatcher {
			return HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", "registry.invalid/"+image)))
		}
		once := fixture.Live(f.Fixture, f.Workload, &batchv1.Job{ObjectMeta: f.Meta("once")})
		bundle := f.Bundle("app", job("check:1", ""))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Annotate(bundle, v1alpha1.PausedAnnotation, "true")
		f.AwaitReason(bundle, v1alpha1.SuspendedReason)
		f.Bundle("app", job("check:2", ""), "recreate: OnImmutableChange")
		f.RemoveAnnotation(bundle, v1alpha1.PausedAnnotation)
		f.Eventually(once).Should(runs("check:2"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.CLI("rollout undo app")
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "set aside")
		f.Expect(once()).To(runs("check:1"))
	})

	t.Run("judges a custom object by its conditions, whatever else its status has", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Bundle("app", fixture.CRD("Gadget", "$ID.example.com", "")+"---\n{apiVersion: $ID.example.com/v1, kind: Gadget, metadata: {name: g}}")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)

		for _, step := range []struct{ status, reason, part string }{
			{
				`{"conditions":[{"type":"Available","status":"False","reason":"NoDriver"}]}`,
				v1alpha1.ObjectsNotReadyReason,
				"Available=False NoDriver",
			},
			{`{"observedGeneration":"7f9c","conditions":{"a":1}}`, v1alpha1.ReadyReason, ""},
			{
				`{"observedGeneration":"7f9c","conditions":["odd",{"type":"Ready","status":false,"reason":7}]}`,
				v1alpha1.ObjectsNotReadyReason,
				"Ready=false",
			},
			{`"running"`, v1alpha1.ReadyReason, ""},
			{`{"phase":"Failed"}`, v1alpha1.ObjectsNotReadyReason, "phase is Failed"},
			{`{"phase":"Running","conditions":[{"type":"Programmed","status":"False"}]}`, v1alpha1.ObjectsNotReadyReason, "Programmed=False"},
		} {
			f.Kubectl(f.Workload, "patch", "-n=$ID",
				"gadgets.$ID.example.com/g", "--type=merge", "--field-manager=operator", "--patch",
				`{"status":`+step.status+`}`)
			f.AwaitReason(f.ClusterAddon(c), step.reason, step.part)
		}
	})

	t.Run("takes an OnDelete DaemonSet for ready with its old pods", func(t *testing.T) {
		f, _ := newTestWithNodes(t)
		const onDelete = "updateStrategy: {type: OnDelete}"
		bundle := f.Bundle("app", daemonSet("agent:1", onDelete), fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.EditBundle(bundle, daemonSet("agent:2", onDelete))
		f.Expect(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())()).
			To(HaveField("Status", And(HaveField("UpdatedNumberScheduled", BeZero()), HaveField("NumberReady", BeNumerically(">", 0)))))
		f.Must(f.Hub.Delete(f.Ctx, bundle))
		f.AwaitGone(f.Workload, &appsv1.DaemonSet{ObjectMeta: f.Meta("$ID")})
	})

	t.Run("excuses and names a node that was down already", func(t *testing.T) {
		f, c := newTestWithOwnWorkload(t)
		f.AddNode("up", "")
		f.AddNode("down", "")
		const rollout = "rollout: {onFailure: Rollback}"
		// One replica is on each node, and is never evicted.
		web := strings.Replace(fixture.Deployment(2, "web", webImage), "spec: {containers", "spec: {tolerations: [{operator: Exists}], "+
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}, containers", 1)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a")+daemonSet("agent:1", "")+web, rollout)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(2)))
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()))

		f.Must(testenv.FailNode(f.Ctx, f.Workload, "down"))
		f.Must(testenv.FailPods(f.Ctx, f.Workload, "down"))
		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(1)))
		f.Eventually(fixture.Live(f.Fixture, f.Workload, &appsv1.Deployment{ObjectMeta: f.Meta("web")})).
			Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason, "excused: down")
		time.Sleep(time.Second) // Conditions have their times in seconds.

		f.EditBundle(bundle, fixture.ConfigMaps("2", "a")+daemonSet("agent:1", "")+web)
		f.AwaitReason(f.Bundle("dependant", fixture.ConfigMaps("1", "b"), "slot: $ID-b", "dependsOn: [$ID]"), v1alpha1.ReadyReason, "1 of 1")

		// The pods of the nodes that are up are still waited for.
		f.Source("app", fixture.ConfigMaps("2", "a")+daemonSet("never-ready", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")+web)
		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).Should(HaveField("Status.UpdatedNumberScheduled", BeEquivalentTo(2)))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)
		f.Consistently(f.Ready(f.ClusterAddon(c))).ShouldNot(fixture.HaveReason(v1alpha1.ReadyReason))
	})

	t.Run("reports a pod that has failed", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Bundle("app",
			"{apiVersion: v1, kind: Pod, metadata: {name: once}, spec: {restartPolicy: Never, containers: [{name: once, image: registry.invalid/once}]}}")
		f.Eventually(f.Exists(f.Workload, &corev1.Pod{ObjectMeta: f.Meta("once")})).Should(BeTrue())

		f.Kubectl(f.Workload, "patch", "-n=$ID", "pod/once", "--subresource=status", "--patch", `{"status":{"phase":"Failed"}}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectFailedReason, "phase is Failed")
	})
}

// job returns the Job "once". More has further fields of its spec.
func job(image, more string) string {
	return fmt.Sprintf(`---
{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: once, image: 'registry.invalid/%s'}]}}, %s}}
`, image, more)
}

// daemonSet returns the DaemonSet $ID. More has further fields of its spec.
func daemonSet(image, more string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: $ID}, spec: {selector: {matchLabels: {app: $ID}},
  template: {metadata: {labels: {app: $ID}}, spec: {tolerations: [{operator: Exists}],
    containers: [{name: agent, image: 'registry.invalid/%s'}]}}, %s}}
`, image, more)
}
