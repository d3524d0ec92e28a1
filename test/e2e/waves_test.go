package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// ring is three Clusters with API servers of their own. The first is the canary.
// None is on nodeServer, where other tests fail nodes and so would fail the gates.
type ring struct {
	*scenario
	clusters []cluster
	servers  []*testenv.APIServer
}

func newRing(t *testing.T) *ring {
	t.Parallel()
	r := &ring{scenario: newScenario(t)}
	for i, name := range []string{"a", "b", "c"} {
		r.join(name, []*testenv.APIServer{addonServer, shared.Workload(sandbox.Fleet()[1].ObjectKey), shared.Workload(sandbox.Fleet()[2].ObjectKey)}[i])
	}
	r.Patch(r.Hub, r.clusters[0].Cluster, `{"metadata":{"labels":{"canary":"true"}}}`)
	return r
}

func (r *ring) join(name string, server *testenv.APIServer) {
	c := r.newCluster(name, server, true)
	r.initialize(c)
	r.clusters, r.servers = append(r.clusters, c), append(r.servers, server)
}

const canaryWave = "{name: canary, clusterSelector: {matchLabels: {canary: 'true'}}}"

// values returns that of the ConfigMap a in each cluster, with "-" where there is none.
func (r *ring) values() (values string) {
	for _, server := range r.servers {
		configMap := r.ConfigMap("a")
		r.Must(client.IgnoreNotFound(server.Get(r.Ctx, client.ObjectKeyFromObject(configMap), configMap)))
		values += cmp.Or(configMap.Data["value"], "-")
	}
	return values
}

func TestAnOfflineClusterIsSkippedAndNamedAndCatchesUp(t *testing.T) {
	r := newRing(t)
	rollout := "rollout: {waves: [" + canaryWave + "]}"
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), rollout)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.clusters[0].Link.Cut()
	r.AwaitReason(bundle, v1alpha1.ClustersUnknownReason)

	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.AwaitReason(bundle, v1alpha1.WaveUncheckedReason, "No cluster of wave canary")
	r.Consistently(r.values).Should(Equal("111"))

	r.Patch(r.Hub, r.clusters[1].Cluster, `{"metadata":{"labels":{"canary":"true"}}}`)
	r.Eventually(r.values).Should(Equal("122"))
	r.AwaitReason(bundle, v1alpha1.ClustersUnknownReason)
	r.Expect(r.StatusOf(bundle).Rollout.Skipped).To(ConsistOf(And(HaveField("Cluster", r.ID+"/a"), HaveField("Message", ContainSubstring("last seen at")))))

	r.Patch(r.Hub, r.clusters[2].Cluster, `{"spec":{"paused":true}}`)
	r.Source("app", fixture.ConfigMaps("3", "a"))
	r.Eventually(r.values).Should(Equal("132"))
	r.clusters[0].Link.SetFault(nil)
	r.Patch(r.Hub, r.clusters[2].Cluster, `{"spec":{"paused":false}}`)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.Expect(r.values()).To(Equal("333"))
}

func TestApprovalsAndWindowsHoldUpdatesButNoFirstInstall(t *testing.T) {
	r := newRing(t)
	waves := "waves: [" + canaryWave + ", {name: prod, clusterSelector: {}, requireApproval: true}]"
	closed := fmt.Sprintf(`maintenanceWindows: [{start: %q, duration: 1h}]`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), "rollout: {"+waves+", "+closed+"}")
	r.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
	r.Expect(r.values()).To(Equal("1--"))
	r.RunSuggestedCommand(bundle, v1alpha1.WaitingForApprovalReason)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)

	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.AwaitReason(bundle, v1alpha1.ProgressingReason, "maintenance window")
	r.join("late", shared.Workload(sandbox.Fleet()[0].ObjectKey))
	r.Eventually(r.values).Should(Equal("1111"), "one that joins gets the last good revision")

	r.Bundle("app", fixture.ConfigMaps("2", "a"), "rollout: {"+waves+"}")
	r.AwaitReason(bundle, v1alpha1.WaitingForApprovalReason)
	r.Consistently(r.values).Should(Equal("2111"), "the approval was for another revision")
	r.Source("app", fixture.ConfigMaps("3", "a"))
	r.Eventually(r.values).Should(Equal("3111"), "a new change supersedes the running one")
	r.Eventually(r.Ready(bundle)).Should(fixture.HaveReason(v1alpha1.WaitingForApprovalReason, r.StatusOf(bundle).Revision))
	r.RunSuggestedCommand(bundle, v1alpha1.WaitingForApprovalReason)
	r.Eventually(r.values).Should(Equal("3333"))
}

func TestAFailureHaltsUntilAPersonAsksOrIsPassedOver(t *testing.T) {
	r := newRing(t)
	settings := func(onFailure string) []string {
		return []string{"template: true", "rollout: {timeout: 4s, onFailure: " + onFailure + ", waves: [" + canaryWave + "]}"}
	}
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), settings("Halt")...)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	label := func(i int, key string) {
		r.Patch(r.Hub, r.clusters[i].Cluster, `{"metadata":{"labels":{"`+key+`":"2"}}}`)
	}
	label(1, "x")
	label(2, "x")

	r.Source("app", fixture.ConfigMaps("{{ .Cluster.Labels.x }}", "a"))
	r.AwaitReason(bundle, v1alpha1.HaltedReason, r.ID+"/a", "Nothing was changed")
	label(0, "x")
	r.Eventually(r.values).Should(Equal("211"))
	r.Consistently(r.values).Should(Equal("211"))
	r.CLI("rollout retry app")
	r.Eventually(r.values).Should(Equal("222"))
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	good := r.StatusOf(bundle).Revision

	label(1, "y")
	label(2, "y")
	r.Bundle("app", fixture.ConfigMaps("y{{ .Cluster.Labels.y }}", "a"), settings("Continue")...)
	r.Eventually(r.values).Should(Equal("2y2y2"))
	r.Expect(r.StatusOf(bundle).Rollout).To(And(HaveField("Failure.Cluster", r.ID+"/a"), HaveField("LastGoodRevision", good)))
}

func TestASlowFirstBootFailsNoRollout(t *testing.T) {
	r := newRing(t)
	r.newCluster("booting", nodeServer, true)
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), "rollout: {timeout: 30s, onFailure: Rollback}")
	r.Eventually(r.values).Should(Equal("111"))
	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.Eventually(r.values).Should(Equal("222"))
	r.Eventually(r.StatusOf).WithArguments(bundle).Should(Satisfy(func(status v1alpha1.AddonStatus) bool {
		return status.Rollout.LastGoodRevision == status.Revision && status.Rollout.Updated == 4 && status.Clusters.Ready == 3 && status.Rollout.Failure == nil
	}))
}

func TestAPersonCanGoBackAndPinOrHoldACluster(t *testing.T) {
	r := newRing(t)
	bundle, pin := r.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.PinAnnotationPrefix+r.ID
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	first := r.StatusOf(bundle).Revision
	r.Annotate(r.clusters[1].Cluster, pin, "hold")
	// The history keeps ten, and whatever is in use.
	for i := range 11 {
		r.Source("app", fixture.ConfigMaps(string(rune('a'+i)), "a"))
		r.Eventually(r.values).Should(HavePrefix(string(rune('a' + i))))
	}
	r.Eventually(r.values).Should(Equal("k1k"))
	r.AwaitReason(bundle, v1alpha1.ReadyReason, "2 of 3", "pinned")
	r.Annotate(r.clusters[2].Cluster, pin, first)
	r.Eventually(r.values).Should(Equal("k11"))

	r.Annotate(bundle, v1alpha1.UseRevisionAnnotation, "0123")
	r.AwaitReason(bundle, v1alpha1.RevisionMissingReason, "0123")
	r.Annotate(bundle, v1alpha1.UseRevisionAnnotation, first)
	r.AwaitReason(bundle, v1alpha1.ReadyReason, "3 of 3", "set aside")
	r.Expect(r.values()).To(Equal("111"))

	r.RemoveAnnotation(bundle, v1alpha1.UseRevisionAnnotation)
	r.RemoveAnnotation(r.clusters[1].Cluster, pin)
	r.Eventually(r.values).Should(Equal("kk1"))
}

func TestAChangeThatWouldDeleteMuchWaitsForConfirmation(t *testing.T) {
	r := newRing(t)
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a", "b", "c", "d"), fixture.DeleteAtOnce)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	nothingIsDeleted := func() {
		r.Consistently(r.values).ShouldNot(ContainSubstring("-"))
		for _, c := range r.clusters {
			r.ExpectNoDeletion(c)
		}
	}

	r.Patch(r.Hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"env":"tset"}}}}`)
	r.AwaitReason(bundle, v1alpha1.WaitingForConfirmationReason, "3 of its 3 clusters")
	nothingIsDeleted()
	r.Patch(r.Hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"env":"test"}}}}`)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)

	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.AwaitReason(bundle, v1alpha1.WaitingForConfirmationReason, "would delete 3 of the 4 objects")
	nothingIsDeleted()
	r.Expect(r.values()).To(Equal("111"))
	r.CLI("rollout confirm app --yes")
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.Expect(r.values()).To(Equal("222"))
	r.Expect(r.Exists(r.servers[2], r.ConfigMap("d"))()).To(BeFalse())

	r.Patch(r.Hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"canary":"true"}}}}`)
	r.RunSuggestedCommand(bundle, v1alpha1.WaitingForConfirmationReason)
	r.Eventually(r.values).Should(Equal("2--"))
}

func TestAnAddonWaitsInEachClusterForWhatItDependsOn(t *testing.T) {
	r := newRing(t)
	app := r.Bundle("app", fixture.ConfigMaps("1", "a"), "dependsOn: [$ID-base]")
	r.AwaitReason(app, v1alpha1.ProgressingReason, "Waiting for slot "+r.ID+"-base, which has no add-on")

	base := r.Bundle("base", fixture.ConfigMaps("1", "base"), "slot: $ID-base", "dependsOn: [$ID]")
	for _, bundle := range []client.Object{app, base} {
		r.AwaitReason(bundle, v1alpha1.DependencyCycleReason, r.Expand("$ID → $ID-base"))
	}

	r.BundleWith("base", "sources: [{kind: ConfigMap, name: base}]", "slot: $ID-base", "clusterSelector: {matchLabels: {canary: 'true'}}")
	r.Eventually(r.values).Should(Equal("1--"))
	r.Consistently(r.values).Should(Equal("1--"))
	r.BundleWith("base", "sources: [{kind: ConfigMap, name: base}]", "slot: $ID-base")
	r.AwaitReason(app, v1alpha1.ReadyReason, "3 of 3")
}

func TestAChangeOfWinnerGoesThroughTheWavesAndCanBeRolledBack(t *testing.T) {
	r := newRing(t)
	r.AwaitReason(r.Bundle("old", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)
	neverReady := "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unbound}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}"
	rival := r.Bundle("new", fixture.ConfigMaps("2", "a")+neverReady, "priority: 1", "rollout: {timeout: 4s, onFailure: Rollback, waves: ["+canaryWave+"]}")
	r.AwaitReason(rival, v1alpha1.HaltedReason, "unbound")
	r.Eventually(r.values).Should(Equal("111"))
	r.Expect(slices.Concat(r.clusters[1].Writes(), r.clusters[2].Writes())).NotTo(ContainElement(ContainSubstring("unbound")))
	r.Source("new", fixture.ConfigMaps("2", "a"))
	r.Eventually(r.values).Should(Equal("222"))
}

func TestAStuckAddonHoldsRepairOnlyForAWhile(t *testing.T) {
	p := newPool(t, 1)
	policy, machine := p.enforce(), p.workers()[0]
	// No controller runs in this cluster, so a Deployment never gets ready.
	bundle := p.Bundle("app", fixture.Deployment(1, "web", "registry.invalid/web"), "clusterSelector: {}", fixture.IgnoreSickNodes)
	p.AwaitReason(bundle, v1alpha1.ProgressingReason, "Deployment")
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.WaitingForRolloutReason, "slot "+p.ID)
	p.Patch(p.Hub, policy, `{"spec":{"rolloutHold":"5s"}}`)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}
