package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// fleetAgent is an agent on the sandbox's own fleet, which goes to staging first.
type fleetAgent struct {
	*scenario
	object *v1alpha1.NodeAgent
}

func (c fleetAgent) set(image, soak string) {
	c.T.Helper()
	c.Apply(fmt.Sprintf(`
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {namespace: default, name: $ID}
spec:
  clusterSelector: {}
  slot: $ID
  removal: {gracePeriod: 0s}
  template: {spec: {containers: [{name: agent, image: registry.invalid/%s}]}}
  rollout:
    onFailure: Rollback
    timeout: 15s
    settle: 1s
    waves: [{name: canary, clusterSelector: {matchLabels: {env: staging}}, soak: %s}]`, image, soak))
}

// daemonSets returns the agent's DaemonSet in each cluster.
func (c fleetAgent) daemonSets() []*appsv1.DaemonSet {
	var daemonSets []*appsv1.DaemonSet
	for _, cluster := range sandbox.Fleet() {
		daemonSet := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: c.ID}}
		daemonSets = append(daemonSets, fixture.Current(c.Fixture, shared.Workload(cluster.ObjectKey), daemonSet))
	}
	return daemonSets
}

func (c fleetAgent) images() []string {
	var images []string
	for _, daemonSet := range c.daemonSets() {
		images = append(images, strings.TrimPrefix(daemonSet.Spec.Template.Spec.Containers[0].Image, "registry.invalid/"))
	}
	return images
}

func (c fleetAgent) generations() []int64 {
	var generations []int64
	for _, daemonSet := range c.daemonSets() {
		generations = append(generations, daemonSet.Generation)
	}
	return generations
}

// applies counts how often the DaemonSet has been written in each cluster.
func (c fleetAgent) applies() []int {
	var counts []int
	for _, cluster := range sandbox.Fleet() {
		counts = append(counts, len(c.AuditedWrites(shared.Workload(cluster.ObjectKey), func(write testenv.Write) bool {
			return fixture.ByFleetwright(write) && write.Resource == "daemonsets" && write.Name == c.ID
		})))
	}
	return counts
}

func TestABadRevisionReachesOnlyTheCanaryAndAGoodOneGoesThroughInOrder(t *testing.T) {
	f := newScenario(t)
	c := fleetAgent{scenario: f, object: &v1alpha1.NodeAgent{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: f.ID}}}
	f.Apply(`
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: default, name: fleet}
spec: {clusterSelector: {}, mode: Enforce, healthyFor: 1s, breaker: {minNodes: 100}}`)
	f.awaitFleet("remediationpolicies")
	go sandbox.BreakNodes(f.Ctx, shared.Workload(sandbox.Fleet()[0].ObjectKey))
	c.set("good", "0s")
	f.AwaitReason(c.object, v1alpha1.ReadyReason)

	c.set("never-ready", "1h")
	f.AwaitReason(c.object, v1alpha1.RolledBackReason, "failed in default/staging", "not ready within 15s", "DaemonSet")
	f.Expect(c.images()).To(HaveEach("good"))
	f.Expect(c.applies()).To(Equal([]int{3, 1, 1}))

	c.set(sandbox.HarmfulImage, "1h")
	incidents := func() string {
		return f.Kubectl(f.Hub, "get", "remediations", "-n=default", "-o=jsonpath={..conditions[0].reason}")
	}
	f.Eventually(incidents).Should(ContainSubstring(v1alpha1.WaitingForRolloutReason))
	f.AwaitReason(c.object, v1alpha1.RolledBackReason, "failed in default/staging", "nodes turned unhealthy", "Ready=False")
	f.Eventually(func() []string { return strings.Fields(incidents()) }).Should(HaveEach("Recovered"))
	f.Expect(c.images()).To(HaveEach("good"))
	f.Consistently(c.applies).Should(Equal([]int{5, 1, 1}), "a failed revision is not tried again")
	f.Expect(fixture.Live(f.Fixture, f.Hub, c.object)()).
		To(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", HaveSuffix(sandbox.HarmfulImage)))))
	f.Expect(f.AuditedWrites(f.Hub, func(write testenv.Write) bool {
		return write.Verb == "delete" && write.Resource == "machines" && write.Namespace == metav1.NamespaceDefault
	})).To(BeEmpty())

	c.set("better", "1h")
	f.AwaitReason(c.object, v1alpha1.SoakingReason)
	record := &v1alpha1.AddonRollout{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "nodeagent-" + f.ID}}
	before := fixture.Current(f.Fixture, f.Hub, record)
	f.Must(shared.Manager.Start(f.Ctx))
	f.Consistently(fixture.Live(f.Fixture, f.Hub, record)).Should(HaveField("Spec.Progress", Equal(before.Spec.Progress)))
	f.Expect(c.images()).To(Equal([]string{"better", "good", "good"}))

	c.set("better", "1s")
	f.Eventually(c.images).WithPolling(10 * time.Millisecond).Should(HaveExactElements("better", "better", Not(BeEmpty())))
	f.Must(shared.Manager.Start(f.Ctx))
	f.AwaitReason(c.object, v1alpha1.ReadyReason)
	f.Expect(c.images()).To(HaveEach("better"))
	f.Expect(c.generations()).To(Equal([]int64{6, 2, 2}))
	// If the manager was killed between a write and its record, it repeats that write, which changes nothing.
	f.Expect(c.applies()).To(HaveExactElements(6, BeElementOf(2, 3), BeElementOf(2, 3)))
	f.Eventually(fixture.Live(f.Fixture, f.Hub, c.object)).Should(Satisfy(func(agent *v1alpha1.NodeAgent) bool {
		return agent.Status.Rollout.LastGoodRevision == agent.Status.Revision
	}))

	f.Must(f.Hub.Delete(f.Ctx, c.object))
	f.AwaitGone(f.Hub, c.object)
	isRemoval := func(write testenv.Write) bool {
		deletedClusterAddon := write.Verb == "delete" && write.Resource == "clusteraddons" && write.Code == http.StatusOK
		return fixture.ByFleetwright(write) && deletedClusterAddon && strings.Contains(write.Name, "-"+f.ID+"-")
	}
	var removed []string
	for _, write := range f.AuditedWrites(f.Hub, isRemoval) {
		removed = append(removed, write.Name)
	}
	f.Expect(removed).To(HaveExactElements(HavePrefix("staging"), HavePrefix("prod-a"), HavePrefix("prod-b")))
}

func TestAStuckAddonHoldsRepairOnlyForAWhile(t *testing.T) {
	p := newPool(t, 1)
	policy := p.enforce()
	machine := p.workers()[0]
	// No controller runs in this cluster, so a Deployment never gets ready.
	bundle := p.Bundle("app", fixture.Deployment(1, "web", "registry.invalid/web"), "clusterSelector: {}", fixture.IgnoreSickNodes)
	p.AwaitReason(bundle, v1alpha1.ProgressingReason, "Deployment")
	p.FailNode(machine)
	p.awaitIncident(machine, v1alpha1.WaitingForRolloutReason, "slot "+p.ID)
	p.Patch(p.Hub, policy, `{"spec":{"rolloutHold":"5s"}}`)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}
