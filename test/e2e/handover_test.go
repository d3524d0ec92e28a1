package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const movedObjects = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: moved}, data: {value: a, only-a: a}}\n"

// split is two bundles, of which the first has objects that are to move to the second.
type split struct {
	*world
	cluster
	from     *v1alpha1.ManifestBundle
	original string
}

func newSplit(t *testing.T) *split {
	w, c := newAddonWorld(t)
	w.storageClass()
	s := &split{world: w, cluster: c, from: w.bundle("a", configMaps("1", "stays"), "slot: $ID-a")}
	w.awaitReady(s.from, v1alpha1.ReadyReason)
	w.edit(s.from, configMaps("1", "stays")+movedObjects+claim("data")+deployment(0, "web", "registry.invalid/web"))
	// An operator shares a field, and adds its own.
	w.install(settings("moved", "value: a, operators: kept"), "apply", "--server-side", "--field-manager=operator")
	s.original = s.identities()
	return s
}

func (s *split) identities() string { return s.uids("configmap/moved", "pvc/data", "deployment/web") }

func secondHalf() string {
	return configMaps("b", "moved") + claim("data") + deployment(0, "web", "registry.invalid/web")
}

func (s *split) expectHandedOver(to *v1alpha1.ManifestBundle) {
	s.t.Helper()
	s.awaitReady(to, v1alpha1.ReadyReason, "1 of 1")
	s.Expect(s.identities()).To(Equal(s.original))
	s.Expect(s.get("{.data}", "configmap/moved")).To(Equal(`{"operators":"kept","value":"b"}`))
	s.Expect(writesTo(s.cluster)).NotTo(ContainElement(MatchRegexp("DELETE .*/(moved|data|web)$")))
}

func TestAnObjectIsHandedOverWhenItsNewBundleChangesFirst(t *testing.T) {
	s := newSplit(t)
	to := s.bundle("b", secondHalf())
	s.awaitReady(to, v1alpha1.ClustersFailedReason, "in slot "+s.id+"-a", "handed over")

	s.source("a", configMaps("1", "stays"))
	s.expectHandedOver(to)
	s.Eventually(live(s.world, s.hub, s.from)).Should(HaveField("Status.Retained", BeEmpty()))
	s.awaitReady(s.from, v1alpha1.ReadyReason)
}

func TestAnObjectIsHandedOverWhenItsOldBundleChangesFirst(t *testing.T) {
	s := newSplit(t)
	s.source("a", configMaps("1", "stays"))
	s.awaitReady(s.from, v1alpha1.ProgressingReason, "unless another add-on takes it over")

	// The new bundle reaches the cluster only long after the old one is done.
	to := s.bundle("b", secondHalf(), "rollout: {waves: [{name: all, clusterSelector: {}, requireApproval: true}]}")
	s.awaitReady(s.from, v1alpha1.ReadyReason, "retained")
	s.say(to, v1alpha1.WaitingForApprovalReason)
	s.expectHandedOver(to)
}

func TestARenamedBundleTakesUpWhatTheOldOneLeaves(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"Orphan", "Delete"} {
		t.Run(policy, func(t *testing.T) {
			s := newSplit(t)
			s.patch(s.hub, s.from, `{"spec":{"removal":{"policy":"`+policy+`","gracePeriod":"0s"}}}`)
			to := s.bundle("renamed", secondHalf())
			s.awaitReady(to, v1alpha1.ClustersFailedReason, "in slot")

			s.must(s.hub.Delete(s.ctx, s.from))
			s.expectHandedOver(to)
			s.Eventually(func() string {
				return s.kubectl(s.hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].spec.slot}")
			}).Should(Equal(s.id))
		})
	}
}

func TestTwoBundlesCanSwapObjects(t *testing.T) {
	w, c := newAddonWorld(t)
	first, second := w.bundle("a", configMaps("a", "left"), "slot: $ID-a"), w.bundle("b", configMaps("b", "right"))
	w.awaitReady(first, v1alpha1.ReadyReason)
	w.awaitReady(second, v1alpha1.ReadyReason)

	w.source("a", configMaps("a", "right"))
	w.source("b", configMaps("b", "left"))
	w.Eventually(w.value("left")).Should(Equal("b"))
	w.Eventually(w.value("right")).Should(Equal("a"))
	w.awaitReady(first, v1alpha1.ReadyReason)
	w.awaitReady(second, v1alpha1.ReadyReason)
	expectNoDeletion(w, c)
}

func TestAMoveThatIsRevertedHalfWayDeletesNothing(t *testing.T) {
	const approval = "{waves: [{name: all, clusterSelector: {}, requireApproval: true}]}"
	s := newSplit(t)
	s.bundle("b", secondHalf(), "rollout: "+approval)
	s.source("a", configMaps("1", "stays"))
	s.awaitReady(s.from, v1alpha1.ReadyReason, "retained")

	// The revert of the first bundle waits for approval too.
	s.kubectl(s.hub, "patch", "-n=$ID", "manifestbundle/a", "--type=merge", "-p", "spec: {removal: {gracePeriod: 0s}, rollout: "+approval+"}")
	s.source("a", configMaps("2", "stays")+secondHalf())
	s.awaitReady(s.from, v1alpha1.WaitingForApprovalReason)
	s.source("b", configMaps("b", "other"))
	s.Eventually(func() string {
		// Drift brings the next pass forward.
		s.kubectl(addonServer, "delete", "-n=$ID", "--ignore-not-found", "configmap/stays")
		return s.kubectl(s.hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].status.retained[*].reason}")
	}).Should(ContainSubstring("slot " + s.id + "-a is to take it over"))

	s.say(s.from, v1alpha1.WaitingForApprovalReason)
	s.Eventually(s.value("stays")).Should(Equal("2"))
	s.Expect(s.identities()).To(Equal(s.original))
}

func TestAnUndoGoesOnPastAnObjectThatWasHandedOver(t *testing.T) {
	s := newSplit(t)
	to := s.bundle("b", secondHalf())
	s.source("a", configMaps("2", "stays"))
	s.expectHandedOver(to)
	s.awaitReady(s.from, v1alpha1.ReadyReason)

	s.fleetwright("rollout undo a")
	s.Eventually(s.value("stays")).Should(Equal("1"))
	s.Expect(s.value("moved")()).To(Equal("b"))
}

func TestAHandoverKeepsASecretsKeyThatAnOperatorShares(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {%s}}\n"
	w, _ := newAddonWorld(t)
	from := w.bundle("a", fmt.Sprintf(secret, "user: YQ==, old: YQ==, password: Yg=="), "slot: $ID-a")
	w.awaitReady(from, v1alpha1.ReadyReason)
	w.install(fmt.Sprintf(secret, "password: Yg=="), "apply", "--server-side", "--field-manager=operator")

	to := w.bundle("b", fmt.Sprintf(secret, "user: YQ=="))
	w.must(w.hub.Delete(w.ctx, from))
	w.awaitReady(to, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(w.get("{.data}", "secret/login")).To(Equal(`{"password":"Yg==","user":"YQ=="}`))
}
