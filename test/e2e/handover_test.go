package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const movedObjects = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: moved}, data: {value: a, only-a: a}}\n"

// split is two bundles, of which the first has objects that are to move to the second.
type split struct {
	*scenario
	cluster
	from     *v1alpha1.ManifestBundle
	original string
}

func newSplit(t *testing.T) *split {
	w, c := newAddonScenario(t)
	w.storageClass()
	s := &split{scenario: w, cluster: c, from: w.Bundle("a", fixture.ConfigMaps("1", "stays"), "slot: $ID-a")}
	w.AwaitReason(s.from, v1alpha1.ReadyReason)
	w.EditBundle(s.from, fixture.ConfigMaps("1", "stays")+movedObjects+claim("data")+fixture.Deployment(0, "web", "registry.invalid/web"))
	// An operator shares a field, and adds its own.
	w.KubectlInstall(settings("moved", "value: a, operators: kept"), "apply", "--server-side", "--field-manager=operator")
	s.original = s.identities()
	return s
}

func (s *split) identities() string { return s.UIDs("configmap/moved", "pvc/data", "deployment/web") }

func secondHalf() string {
	return fixture.ConfigMaps("b", "moved") + claim("data") + fixture.Deployment(0, "web", "registry.invalid/web")
}

func (s *split) expectHandedOver(to *v1alpha1.ManifestBundle) {
	s.T.Helper()
	s.AwaitReason(to, v1alpha1.ReadyReason, "1 of 1")
	s.Expect(s.identities()).To(Equal(s.original))
	s.Expect(s.JSONPath("{.data}", "configmap/moved")).To(Equal(`{"operators":"kept","value":"b"}`))
	s.Expect(s.cluster.Writes()).NotTo(ContainElement(MatchRegexp("DELETE .*/(moved|data|web)$")))
}

func TestAnObjectIsHandedOverWhenItsNewBundleChangesFirst(t *testing.T) {
	s := newSplit(t)
	to := s.Bundle("b", secondHalf())
	s.AwaitReason(to, v1alpha1.ClustersFailedReason, "in slot "+s.ID+"-a", "handed over")

	s.Source("a", fixture.ConfigMaps("1", "stays"))
	s.expectHandedOver(to)
	s.Eventually(fixture.Live(s.Fixture, s.Hub, s.from)).Should(HaveField("Status.Retained", BeEmpty()))
	s.AwaitReason(s.from, v1alpha1.ReadyReason)
}

func TestAnObjectIsHandedOverWhenItsOldBundleChangesFirst(t *testing.T) {
	s := newSplit(t)
	s.Source("a", fixture.ConfigMaps("1", "stays"))
	s.AwaitReason(s.from, v1alpha1.ProgressingReason, "unless another add-on takes it over")

	// The new bundle reaches the cluster only long after the old one is done.
	to := s.Bundle("b", secondHalf(), "rollout: {waves: [{name: all, clusterSelector: {}, requireApproval: true}]}")
	s.AwaitReason(s.from, v1alpha1.ReadyReason, "retained")
	s.RunSuggestedCommand(to, v1alpha1.WaitingForApprovalReason)
	s.expectHandedOver(to)
}

func TestARenamedBundleTakesUpWhatTheOldOneLeaves(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"Orphan", "Delete"} {
		t.Run(policy, func(t *testing.T) {
			s := newSplit(t)
			s.Patch(s.Hub, s.from, `{"spec":{"removal":{"policy":"`+policy+`","gracePeriod":"0s"}}}`)
			to := s.Bundle("renamed", secondHalf())
			s.AwaitReason(to, v1alpha1.ClustersFailedReason, "in slot")

			s.Must(s.Hub.Delete(s.Ctx, s.from))
			s.expectHandedOver(to)
			s.Eventually(func() string {
				return s.Kubectl(s.Hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].spec.slot}")
			}).Should(Equal(s.ID))
		})
	}
}

func TestTwoBundlesCanSwapObjects(t *testing.T) {
	w, c := newAddonScenario(t)
	first, second := w.Bundle("a", fixture.ConfigMaps("a", "left"), "slot: $ID-a"), w.Bundle("b", fixture.ConfigMaps("b", "right"))
	w.AwaitReason(first, v1alpha1.ReadyReason)
	w.AwaitReason(second, v1alpha1.ReadyReason)

	w.Source("a", fixture.ConfigMaps("a", "right"))
	w.Source("b", fixture.ConfigMaps("b", "left"))
	w.Eventually(w.Value("left")).Should(Equal("b"))
	w.Eventually(w.Value("right")).Should(Equal("a"))
	w.AwaitReason(first, v1alpha1.ReadyReason)
	w.AwaitReason(second, v1alpha1.ReadyReason)
	w.ExpectNoDeletion(c)
}

func TestAMoveThatIsRevertedHalfWayDeletesNothing(t *testing.T) {
	const approval = "{waves: [{name: all, clusterSelector: {}, requireApproval: true}]}"
	s := newSplit(t)
	s.Bundle("b", secondHalf(), "rollout: "+approval)
	s.Source("a", fixture.ConfigMaps("1", "stays"))
	s.AwaitReason(s.from, v1alpha1.ReadyReason, "retained")

	// The revert of the first bundle waits for approval too.
	s.Kubectl(s.Hub, "patch", "-n=$ID", "manifestbundle/a", "--type=merge", "-p", "spec: {removal: {gracePeriod: 0s}, rollout: "+approval+"}")
	s.Source("a", fixture.ConfigMaps("2", "stays")+secondHalf())
	s.AwaitReason(s.from, v1alpha1.WaitingForApprovalReason)
	s.Source("b", fixture.ConfigMaps("b", "other"))
	s.Eventually(func() string {
		// Drift brings the next pass forward.
		s.Kubectl(addonServer, "delete", "-n=$ID", "--ignore-not-found", "configmap/stays")
		return s.Kubectl(s.Hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].status.retained[*].reason}")
	}).Should(ContainSubstring("slot " + s.ID + "-a is to take it over"))

	s.RunSuggestedCommand(s.from, v1alpha1.WaitingForApprovalReason)
	s.Eventually(s.Value("stays")).Should(Equal("2"))
	s.Expect(s.identities()).To(Equal(s.original))
}

func TestAnUndoGoesOnPastAnObjectThatWasHandedOver(t *testing.T) {
	s := newSplit(t)
	to := s.Bundle("b", secondHalf())
	s.Source("a", fixture.ConfigMaps("2", "stays"))
	s.expectHandedOver(to)
	s.AwaitReason(s.from, v1alpha1.ReadyReason)

	s.CLI("rollout undo a")
	s.Eventually(s.Value("stays")).Should(Equal("1"))
	s.Expect(s.Value("moved")()).To(Equal("b"))
}

func TestAHandoverKeepsASecretsKeyThatAnOperatorShares(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {%s}}\n"
	w, _ := newAddonScenario(t)
	from := w.Bundle("a", fmt.Sprintf(secret, "user: YQ==, old: YQ==, password: Yg=="), "slot: $ID-a")
	w.AwaitReason(from, v1alpha1.ReadyReason)
	w.KubectlInstall(fmt.Sprintf(secret, "password: Yg=="), "apply", "--server-side", "--field-manager=operator")

	to := w.Bundle("b", fmt.Sprintf(secret, "user: YQ=="))
	w.Must(w.Hub.Delete(w.Ctx, from))
	w.AwaitReason(to, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(w.JSONPath("{.data}", "secret/login")).To(Equal(`{"password":"Yg==","user":"YQ=="}`))
}
