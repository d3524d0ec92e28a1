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
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// newWorldWithNodes has a Cluster in which pods run.
func newWorldWithNodes(t *testing.T) (*world, cluster, *sandbox.APIServer) {
	t.Parallel()
	w, server := newWorld(t), shared.Workload(sandbox.Fleet()[1].ObjectKey)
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
	once := &batchv1.Job{ObjectMeta: w.meta("once")}
	bundle := w.bundle("app", job("never-ready", ""), "recreate: OnImmutableChange")
	w.Eventually(live(w, server, once)).Should(HaveField("Status.Active", BeEquivalentTo(1)))
	w.Consistently(w.ready(w.clusterAddon(c)), time.Second).ShouldNot(because(v1alpha1.ReadyReason))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectsNotReadyReason, "not complete")

	w.source("app", job("exits-1", expires))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectFailedReason, "deleted itself")
	w.awaitGone(server, once)
	// A new connection forgets all that is not in the inventory.
	c.link.Cut()
	w.awaitReady(w.clusterAddon(c), v1alpha1.ClusterUnreachableReason)
	c.link.SetFault(nil)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectFailedReason)

	w.source("app", job("works", expires))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.awaitGone(server, once)
	w.Consistently(w.exists(server, once)).Should(BeFalse(), "it does not run again")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
}

func TestAnUndoBringsBackAJobThatWasRecreated(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	runs := func(image string) OmegaMatcher {
		return HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", "registry.invalid/"+image)))
	}
	once := live(w, server, &batchv1.Job{ObjectMeta: w.meta("once")})
	bundle := w.bundle("app", job("check:1", ""))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.annotate(bundle, v1alpha1.PausedAnnotation, "true")
	w.awaitReady(bundle, v1alpha1.SuspendedReason)
	w.bundle("app", job("check:2", ""), "recreate: OnImmutableChange")
	w.annotate(bundle, v1alpha1.PausedAnnotation, "null")
	w.Eventually(once).Should(runs("check:2"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.fleetwright("rollout undo app")
	w.awaitReady(bundle, v1alpha1.ReadyReason, "set aside")
	w.Expect(once()).To(runs("check:1"))
}

func TestACustomObjectIsJudgedByItsConditionsWhateverElseItsStatusHas(t *testing.T) {
	w, c := newAddonWorld(t)
	w.bundle("app", crd("Gadget", "$ID.example.com", "")+"---\n{apiVersion: $ID.example.com/v1, kind: Gadget, metadata: {name: g}}")
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason)

	for _, step := range []struct{ status, reason, part string }{
		{`{"conditions":[{"type":"Available","status":"False","reason":"NoDriver"}]}`, v1alpha1.ObjectsNotReadyReason, "Available=False NoDriver"},
		{`{"observedGeneration":"7f9c","conditions":{"a":1}}`, v1alpha1.ReadyReason, ""},
		{`{"observedGeneration":"7f9c","conditions":["odd",{"type":"Ready","status":false,"reason":7}]}`, v1alpha1.ObjectsNotReadyReason, "Ready=false"},
		{`"running"`, v1alpha1.ReadyReason, ""},
		{`{"phase":"Failed"}`, v1alpha1.ObjectsNotReadyReason, "phase is Failed"},
		{`{"phase":"Running","conditions":[{"type":"Programmed","status":"False"}]}`, v1alpha1.ObjectsNotReadyReason, "Programmed=False"},
	} {
		w.kubectl(addonServer, "patch", "-n=$ID", "gadgets.$ID.example.com/g", "--type=merge", "--field-manager=operator", "--patch", `{"status":`+step.status+`}`)
		w.awaitReady(w.clusterAddon(c), step.reason, step.part)
	}
}

func TestAnOnDeleteDaemonSetIsReadyWithItsOldPods(t *testing.T) {
	w, _, server := newWorldWithNodes(t)
	const onDelete = "updateStrategy: {type: OnDelete}"
	bundle := w.bundle("app", daemonSet("agent:1", onDelete), deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.edit(bundle, daemonSet("agent:2", onDelete))
	w.Expect(live(w, server, w.daemonSet())()).To(HaveField("Status", And(HaveField("UpdatedNumberScheduled", BeZero()), HaveField("NumberReady", BeNumerically(">", 0)))))
	w.must(w.hub.Delete(w.ctx, bundle))
	w.awaitGone(server, &appsv1.DaemonSet{ObjectMeta: w.meta("$ID")})
}

func TestANodeThatWasDownAlreadyIsExcusedAndNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server, err := w.sandbox.StartWorkload(w.ctx, w.id)
	w.must(err)
	t.Cleanup(server.Kill)
	room := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	for _, name := range []string{"up", "down"} {
		w.must(server.Create(w.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"host": name}}, Status: corev1.NodeStatus{Capacity: room}}))
	}
	c := w.addonCluster(server)
	const rollout = "rollout: {timeout: 20s, onFailure: Rollback}"
	// One replica is on each node, and is never evicted.
	web := strings.Replace(deployment(2, "web", "registry.invalid/web"), "spec: {containers", "spec: {tolerations: [{operator: Exists}], "+
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: web}}}]}}, containers", 1)
	bundle := w.bundle("app", configMaps("1", "a")+daemonSet("agent:1", "")+web, rollout)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Eventually(live(w, server, w.daemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(2)))
	w.Eventually(live(w, w.hub, w.clusterAddon(c))).Should(HaveField("Spec.Change", BeNil()))

	w.must(sandbox.FailNode(w.ctx, server, "down"))
	w.must(sandbox.FailPods(w.ctx, server, "down"))
	w.Eventually(live(w, server, w.daemonSet())).Should(HaveField("Status.NumberReady", BeEquivalentTo(1)))
	w.Eventually(live(w, server, &appsv1.Deployment{ObjectMeta: w.meta("web")})).Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason, "excused: down")
	time.Sleep(time.Second) // Conditions have their times in seconds.

	w.edit(bundle, configMaps("2", "a")+daemonSet("agent:1", "")+web)
	w.awaitReady(w.bundle("dependant", configMaps("1", "b"), "slot: $ID-b", "dependsOn: [$ID]"), v1alpha1.ReadyReason, "1 of 1")

	// The pods of the nodes that are up are still waited for.
	w.source("app", configMaps("2", "a")+daemonSet("never-ready", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")+web)
	w.Eventually(live(w, server, w.daemonSet())).Should(HaveField("Status.UpdatedNumberScheduled", BeEquivalentTo(2)))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectsNotReadyReason)
	w.Consistently(w.ready(w.clusterAddon(c))).ShouldNot(because(v1alpha1.ReadyReason))
}

func TestAPodThatHasFailedIsNotReady(t *testing.T) {
	w, c := newAddonWorld(t)
	w.bundle("app", "{apiVersion: v1, kind: Pod, metadata: {name: once}, spec: {restartPolicy: Never, containers: [{name: once, image: registry.invalid/once}]}}")
	w.Eventually(w.exists(addonServer, &corev1.Pod{ObjectMeta: w.meta("once")})).Should(BeTrue())

	w.kubectl(addonServer, "patch", "-n=$ID", "pod/once", "--subresource=status", "--patch", `{"status":{"phase":"Failed"}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectFailedReason, "phase is Failed")
}
