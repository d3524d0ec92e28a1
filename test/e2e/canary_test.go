package e2e

import (
	"fmt"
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

// canaried is an agent on the sandbox's own fleet, which goes to staging first.
type canaried struct {
	*scenario
	object *v1alpha1.NodeAgent
}

func (c canaried) set(image, soak string) {
	c.T.Helper()
	c.Apply(fmt.Sprintf(`{apiVersion: fleetwright.dev/v1alpha1, kind: NodeAgent, metadata: {namespace: default, name: $ID}, spec: {clusterSelector: {}, slot: $ID, removal: {gracePeriod: 0s},
		template: {spec: {containers: [{name: agent, image: registry.invalid/%s}]}},
		rollout: {onFailure: Rollback, timeout: 15s, waves: [{name: canary, clusterSelector: {matchLabels: {env: staging}}, soak: %s}]}}}`, image, soak))
}

func (c canaried) images() (images []string) {
	for _, cluster := range sandbox.Fleet() {
		daemonSet, err := fixture.Live(c.Fixture, shared.Workload(cluster.ObjectKey), &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: c.ID}})()
		c.Must(err)
		images = append(images, strings.TrimPrefix(daemonSet.Spec.Template.Spec.Containers[0].Image, "registry.invalid/"))
	}
	return images
}

// applies counts how often the DaemonSet has been written in each cluster.
func (c canaried) applies() (counts []int) {
	for _, cluster := range sandbox.Fleet() {
		counts = append(counts, len(c.AuditedWrites(shared.Workload(cluster.ObjectKey), func(write testenv.Write) bool {
			return fixture.ByFleetwright(write) && write.Resource == "daemonsets" && write.Name == c.ID
		})))
	}
	return counts
}

func TestABadRevisionReachesOnlyTheCanaryAndAGoodOneGoesThroughInOrder(t *testing.T) {
	w := newScenario(t)
	c := canaried{w, &v1alpha1.NodeAgent{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: w.ID}}}
	w.Apply("{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: default, name: fleet}, spec: {clusterSelector: {}, mode: Enforce, healthyFor: 1s, breaker: {minNodes: 100}}}")
	w.awaitFleet("remediationpolicies")
	go sandbox.BreakNodes(w.Ctx, shared.Workload(sandbox.Fleet()[0].ObjectKey))
	c.set("good", "0s")
	w.AwaitReason(c.object, v1alpha1.ReadyReason)

	c.set("never-ready", "1h")
	w.AwaitReason(c.object, v1alpha1.RolledBackReason, "failed in default/staging", "not ready within 15s", "DaemonSet")
	w.Expect(c.images()).To(HaveEach("good"))
	w.Expect(c.applies()).To(Equal([]int{3, 1, 1}))

	c.set(sandbox.HarmfulImage, "1h")
	incidents := func() string {
		return w.Kubectl(w.Hub, "get", "remediations", "-n=default", "-o=jsonpath={..conditions[0].reason}")
	}
	w.Eventually(incidents).Should(ContainSubstring(v1alpha1.WaitingForRolloutReason))
	w.AwaitReason(c.object, v1alpha1.RolledBackReason, "failed in default/staging", "nodes turned unhealthy", "Ready=False")
	w.Eventually(func() []string { return strings.Fields(incidents()) }).Should(HaveEach("Recovered"))
	w.Expect(c.images()).To(HaveEach("good"))
	w.Consistently(c.applies).Should(Equal([]int{5, 1, 1}), "a failed revision is not tried again")
	w.Expect(fixture.Live(w.Fixture, w.Hub, c.object)()).To(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", HaveSuffix(sandbox.HarmfulImage)))))
	w.Expect(w.AuditedWrites(w.Hub, func(write testenv.Write) bool {
		return write.Verb == "delete" && write.Resource == "machines" && write.Namespace == metav1.NamespaceDefault
	})).To(BeEmpty())

	c.set("better", "1h")
	w.AwaitReason(c.object, v1alpha1.SoakingReason)
	record := &v1alpha1.AddonRollout{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "nodeagent-" + w.ID}}
	before, err := fixture.Live(w.Fixture, w.Hub, record)()
	w.Must(err)
	w.Must(shared.Manager.Start(w.Ctx))
	w.Consistently(fixture.Live(w.Fixture, w.Hub, record)).Should(HaveField("Spec.Progress", Equal(before.Spec.Progress)))
	w.Expect(c.images()).To(Equal([]string{"better", "good", "good"}))

	c.set("better", "1s")
	w.Eventually(c.images).WithPolling(10 * time.Millisecond).Should(HaveExactElements("better", "better", Not(BeEmpty())))
	w.Must(shared.Manager.Start(w.Ctx))
	w.AwaitReason(c.object, v1alpha1.ReadyReason)
	w.Expect(c.images()).To(HaveEach("better"))
	w.Expect(c.applies()).To(Equal([]int{6, 2, 2}))
	w.Eventually(fixture.Live(w.Fixture, w.Hub, c.object)).Should(Satisfy(func(agent *v1alpha1.NodeAgent) bool {
		return agent.Status.Rollout.LastGoodRevision == agent.Status.Revision
	}))

	w.Must(w.Hub.Delete(w.Ctx, c.object))
	w.AwaitGone(w.Hub, c.object)
	var removed []string
	for _, write := range w.AuditedWrites(w.Hub, func(write testenv.Write) bool {
		return fixture.ByFleetwright(write) && write.Verb == "delete" && write.Resource == "clusteraddons" && write.Code == 200 && strings.Contains(write.Name, "-"+w.ID+"-")
	}) {
		removed = append(removed, write.Name)
	}
	w.Expect(removed).To(HaveExactElements(HavePrefix("staging"), HavePrefix("prod-a"), HavePrefix("prod-b")))
}
