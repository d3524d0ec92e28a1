package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// newWorldWithNodes has a Cluster in which pods run.
func newWorldWithNodes(t *testing.T) (*scenario, cluster, *testenv.APIServer) {
	t.Parallel()
	w, server := newScenario(t), shared.Workload(sandbox.Fleet()[1].ObjectKey)
	return w, w.addonCluster(server), server
}

func job(image, more string) string {
	return fmt.Sprintf("---\n{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: once, image: 'registry.invalid/%s'}]}}, %s}}\n", image, more)
}

func daemonSet(image, more string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: $ID}, spec: {selector: {matchLabels: {app: $ID}},
  template: {metadata: {labels: {app: $ID}}, spec: {tolerations: [{operator: Exists}], containers: [{name: agent, image: 'registry.invalid/%s'}]}}, %s}}
`, image, more)
}

func TestAJobIsReadyWhenItIsCompleteAndAFailureStaysOne(t *testing.T) {
	w, c, server := newWorldWithNodes(t)
	const expires = "ttlSecondsAfterFinished: 0"
	once := &batchv1.Job{ObjectMeta: w.Meta("once")}
	bundle := w.Bundle("app", job("never-ready", ""), "recreate: OnImmutableChange")
	w.Eventually(fixture.Live(w.Fixture, server, once)).Should(HaveField("Status.Active", BeEquivalentTo(1)))
	w.Consistently(w.Ready(w.ClusterAddon(c)), time.Second).ShouldNot(fixture.HaveReason(v1alpha1.ReadyReason))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "not complete")

	w.Source("app", job("exits-1", expires))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectFailedReason, "deleted itself")
	w.AwaitGone(server, once)
	// A new connection forgets all that is not in the inventory.
	c.Link.Cut()
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ClusterUnreachableReason)
	c.Link.SetFault(nil)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectFailedReason)

	w.Source("app", job("works", expires))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.AwaitGone(server, once)
	w.Consistently(w.Exists(server, once)).Should(BeFalse(), "it does not run again")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestAnUndoBringsBackAJobThatWasRecreated(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	runs := func(image string) OmegaMatcher {
		return HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", "registry.invalid/"+image)))
	}
	once := fixture.Live(w.Fixture, server, &batchv1.Job{ObjectMeta: w.Meta("once")})
	bundle := w.Bundle("app", job("check:1", ""))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Annotate(bundle, v1alpha1.PausedAnnotation, "true")
	w.AwaitReason(bundle, v1alpha1.SuspendedReason)
	w.Bundle("app", job("check:2", ""), "recreate: OnImmutableChange")
	w.RemoveAnnotation(bundle, v1alpha1.PausedAnnotation)
	w.Eventually(once).Should(runs("check:2"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.CLI("rollout undo app")
	w.AwaitReason(bundle, v1alpha1.ReadyReason, "set aside")
	w.Expect(once()).To(runs("check:1"))
}

func TestACustomObjectIsJudgedByItsConditionsWhateverElseItsStatusHas(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Bundle("app", fixture.CRD("Gadget", "$ID.example.com", "")+"---\n{apiVersion: $ID.example.com/v1, kind: Gadget, metadata: {name: g}}")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason)

	for _, step := range []struct{ status, reason, part string }{
		{`{"conditions":[{"type":"Available","status":"False","reason":"NoDriver"}]}`, v1alpha1.ObjectsNotReadyReason, "Available=False NoDriver"},
		{`{"observedGeneration":"7f9c","conditions":{"a":1}}`, v1alpha1.ReadyReason, ""},
		{`{"observedGeneration":"7f9c","conditions":["odd",{"type":"Ready","status":false,"reason":7}]}`, v1alpha1.ObjectsNotReadyReason, "Ready=false"},
		{`"running"`, v1alpha1.ReadyReason, ""},
		{`{"phase":"Failed"}`, v1alpha1.ObjectsNotReadyReason, "phase is Failed"},
		{`{"phase":"Running","conditions":[{"type":"Programmed","status":"False"}]}`, v1alpha1.ObjectsNotReadyReason, "Programmed=False"},
	} {
		w.Kubectl(addonServer, "patch", "-n=$ID", "gadgets.$ID.example.com/g", "--type=merge", "--field-manager=operator", "--patch", `{"status":`+step.status+`}`)
		w.AwaitReason(w.ClusterAddon(c), step.reason, step.part)
	}
}

func TestAnOnDeleteDaemonSetIsReadyWithItsOldPods(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	const onDelete = "updateStrategy: {type: OnDelete}"
	bundle := w.Bundle("app", daemonSet("agent:1", onDelete), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.EditBundle(bundle, daemonSet("agent:2", onDelete))
	w.Expect(fixture.Live(w.Fixture, server, w.DaemonSet())()).To(HaveField("Status", And(HaveField("UpdatedNumberScheduled", BeZero()), HaveField("NumberReady", BeNumerically(">", 0)))))
	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitGone(server, &appsv1.DaemonSet{ObjectMeta: w.Meta("$ID")})
}

func TestANodeThatWasDownAlreadyIsExcusedAndNamed(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	server, err := w.sandbox.StartWorkload(w.Ctx, w.ID)
	w.Must(err)
	t.Cleanup(server.Kill)
	room := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	for _, name := range []string{"up", "down"} {
		w.Must(server.Create(w.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"host": name}}, Status: corev1.NodeStatus{Capacity: room}}))
	}
	c := w.addonCluster(server)
	const rollout = "rollout: {timeout: 20s, onFailure: Rollback}"
	// One replica is on each node, and is never evicted.
	web := strings.Replace(fixture.Deployment(2, "web", "registry.invalid/web"), "spec: {containers", "spec: {tolerations: [{operator: Exists}], "+
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: web}}}]}}, containers", 1)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a")+daemonSet("agent:1", "")+web, rollout)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Eventually(fixture.Live(w.Fixture, server, w.DaemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(2)))
	w.Eventually(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))).Should(HaveField("Spec.Change", BeNil()))

	w.Must(testenv.FailNode(w.Ctx, server, "down"))
	w.Must(testenv.FailPods(w.Ctx, server, "down"))
	w.Eventually(fixture.Live(w.Fixture, server, w.DaemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(1)))
	w.Eventually(fixture.Live(w.Fixture, server, &appsv1.Deployment{ObjectMeta: w.Meta("web")})).Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason, "excused: down")
	time.Sleep(time.Second) // Conditions have their times in seconds.

	w.EditBundle(bundle, fixture.ConfigMaps("2", "a")+daemonSet("agent:1", "")+web)
	w.AwaitReason(w.Bundle("dependant", fixture.ConfigMaps("1", "b"), "slot: $ID-b", "dependsOn: [$ID]"), v1alpha1.ReadyReason, "1 of 1")

	// The pods of the nodes that are up are still waited for.
	w.Source("app", fixture.ConfigMaps("2", "a")+daemonSet("never-ready", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")+web)
	w.Eventually(fixture.Live(w.Fixture, server, w.DaemonSet())).Should(HaveField("Status.UpdatedNumberScheduled", BeEquivalentTo(2)))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)
	w.Consistently(w.Ready(w.ClusterAddon(c))).ShouldNot(fixture.HaveReason(v1alpha1.ReadyReason))
}

func TestAPodThatHasFailedIsNotReady(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Bundle("app", "{apiVersion: v1, kind: Pod, metadata: {name: once}, spec: {restartPolicy: Never, containers: [{name: once, image: registry.invalid/once}]}}")
	w.Eventually(w.Exists(addonServer, &corev1.Pod{ObjectMeta: w.Meta("once")})).Should(BeTrue())

	w.Kubectl(addonServer, "patch", "-n=$ID", "pod/once", "--subresource=status", "--patch", `{"status":{"phase":"Failed"}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectFailedReason, "phase is Failed")
}
