package delivery_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestHandover(t *testing.T) {
	t.Parallel()

	t.Run("hands an object over when its new bundle changes first", func(t *testing.T) {
		s := newSplit(t)
		to := s.Bundle("b", movedObjects())
		s.AwaitReason(to, v1alpha1.ClustersFailedReason, "in slot "+s.ID+"-a", "handed over")

		s.Source("a", fixture.ConfigMaps("1", "stays"))
		s.expectHandedOver(to)
		s.Eventually(fixture.Live(s.Fixture, s.Hub, s.from)).Should(HaveField("Status.Retained", BeEmpty()))
		s.AwaitReason(s.from, v1alpha1.ReadyReason)
	})

	t.Run("hands an object over when its old bundle changes first", func(t *testing.T) {
		s := newSplit(t)
		s.Source("a", fixture.ConfigMaps("1", "stays"))
		s.AwaitReason(s.from, v1alpha1.ProgressingReason, "unless another add-on takes it over")

		// The new bundle reaches the cluster only long after the old one is done.
		to := s.Bundle("b", movedObjects(), "rollout: {waves: [{name: all, clusterSelector: {}, requireApproval: true}]}")
		s.AwaitReason(s.from, v1alpha1.ReadyReason, "retained")
		s.RunSuggestedCommand(to, v1alpha1.WaitingForApprovalReason)
		s.expectHandedOver(to)
	})

	t.Run("lets a renamed bundle take up what the old bundle leaves", func(t *testing.T) {
		for _, policy := range []string{"Orphan", "Delete"} {
			t.Run(policy, func(t *testing.T) {
				s := newSplit(t)
				s.Patch(s.Hub, s.from, `{"spec":{"removal":{"policy":"`+policy+`","gracePeriod":"0s"}}}`)
				to := s.Bundle("renamed", movedObjects())
				s.AwaitReason(to, v1alpha1.ClustersFailedReason, "in slot")

				s.Must(s.Hub.Delete(s.Ctx, s.from))
				s.expectHandedOver(to)
				s.Eventually(func() string {
					return s.Kubectl(s.Hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].spec.slot}")
				}).Should(Equal(s.ID))
			})
		}
	})

	t.Run("lets two bundles swap objects", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		first := f.Bundle("a", fixture.ConfigMaps("a", "left"), "slot: $ID-a")
		second := f.Bundle("b", fixture.ConfigMaps("b", "right"))
		f.AwaitReason(first, v1alpha1.ReadyReason)
		f.AwaitReason(second, v1alpha1.ReadyReason)

		f.Source("a", fixture.ConfigMaps("a", "right"))
		f.Source("b", fixture.ConfigMaps("b", "left"))
		f.Eventually(f.Value("left")).Should(Equal("b"))
		f.Eventually(f.Value("right")).Should(Equal("a"))
		f.AwaitReason(first, v1alpha1.ReadyReason)
		f.AwaitReason(second, v1alpha1.ReadyReason)
		f.ExpectNoDeletion(c)
	})

	t.Run("deletes nothing when a move is reverted half way", func(t *testing.T) {
		const approval = "{waves: [{name: all, clusterSelector: {}, requireApproval: true}]}"
		s := newSplit(t)
		s.Bundle("b", movedObjects(), "rollout: "+approval)
		s.Source("a", fixture.ConfigMaps("1", "stays"))
		s.AwaitReason(s.from, v1alpha1.ReadyReason, "retained")

		// The revert of the first bundle waits for approval too.
		s.Kubectl(s.Hub, "patch", "-n=$ID", "manifestbundle/a", "--type=merge", "-p", "spec: {removal: {gracePeriod: 0s}, rollout: "+approval+"}")
		s.Source("a", fixture.ConfigMaps("2", "stays")+movedObjects())
		s.AwaitReason(s.from, v1alpha1.WaitingForApprovalReason)
		s.Source("b", fixture.ConfigMaps("b", "other"))
		s.Eventually(func() string {
			// Drift brings the next pass forward.
			s.Kubectl(s.Workload, "delete", "-n=$ID", "--ignore-not-found", "configmap/stays")
			return s.Kubectl(s.Hub, "get", "clusteraddons", "-n=$ID", "-o=jsonpath={.items[*].status.retained[*].reason}")
		}).Should(ContainSubstring("slot " + s.ID + "-a is to take it over"))

		s.RunSuggestedCommand(s.from, v1alpha1.WaitingForApprovalReason)
		s.Eventually(s.Value("stays")).Should(Equal("2"))
		s.Expect(s.movedUIDs()).To(Equal(s.originalUIDs))
	})

	t.Run("undoes a revision past an object that was handed over", func(t *testing.T) {
		s := newSplit(t)
		to := s.Bundle("b", movedObjects())
		s.Source("a", fixture.ConfigMaps("2", "stays"))
		s.expectHandedOver(to)
		s.AwaitReason(s.from, v1alpha1.ReadyReason)

		s.CLI("rollout undo a")
		s.Eventually(s.Value("stays")).Should(Equal("1"))
		s.Expect(s.Value("moved")()).To(Equal("b"))
	})

	t.Run("keeps a Secret's key that an operator shares", func(t *testing.T) {
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {%s}}\n"
		f, _ := newTestWithCluster(t)
		from := f.Bundle("a", fmt.Sprintf(secret, "user: YQ==, old: YQ==, password: Yg=="), "slot: $ID-a")
		f.AwaitReason(from, v1alpha1.ReadyReason)
		f.KubectlInstall(fmt.Sprintf(secret, "password: Yg=="), "apply", "--server-side", "--field-manager=operator")

		to := f.Bundle("b", fmt.Sprintf(secret, "user: YQ=="))
		f.Must(f.Hub.Delete(f.Ctx, from))
		f.AwaitReason(to, v1alpha1.ReadyReason, "1 of 1")
		f.Expect(f.JSONPath("{.data}", "secret/login")).To(Equal(`{"password":"Yg==","user":"YQ=="}`))
	})
}

// bundleSplit is a bundle with objects that are to move to a second bundle.
type bundleSplit struct {
	*inprocess.Test
	cluster fixture.WorkloadCluster
	from    *v1alpha1.ManifestBundle
	// originalUIDs is what movedUIDs returned before the move.
	originalUIDs string
}

func newSplit(t *testing.T) *bundleSplit {
	t.Helper()
	f, c := newTestWithCluster(t)
	createStorageClass(f)
	from := f.Bundle("a", fixture.ConfigMaps("1", "stays"), "slot: $ID-a")
	f.AwaitReason(from, v1alpha1.ReadyReason)

	moved := configMapWithData("moved", "value: a, only-a: a") + claim("data") + fixture.Deployment(0, "web", webImage)
	f.EditBundle(from, fixture.ConfigMaps("1", "stays")+moved)
	// An operator shares one field, and adds a field of its own.
	f.KubectlInstall(configMapWithData("moved", "value: a, operators: kept"), "apply", "--server-side", "--field-manager=operator")

	s := &bundleSplit{Test: f, cluster: c, from: from}
	s.originalUIDs = s.movedUIDs()
	return s
}

// movedObjects returns the objects that move, as the second bundle has them.
func movedObjects() string {
	return fixture.ConfigMaps("b", "moved") + claim("data") + fixture.Deployment(0, "web", webImage)
}

func (s *bundleSplit) movedUIDs() string {
	return s.UIDs("configmap/moved", "pvc/data", "deployment/web")
}

func (s *bundleSplit) expectHandedOver(to *v1alpha1.ManifestBundle) {
	s.T.Helper()
	s.AwaitReason(to, v1alpha1.ReadyReason, "1 of 1")
	s.Expect(s.movedUIDs()).To(Equal(s.originalUIDs))
	s.Expect(s.JSONPath("{.data}", "configmap/moved")).To(Equal(`{"operators":"kept","value":"b"}`))
	s.Expect(s.cluster.Writes()).NotTo(ContainElement(MatchRegexp("DELETE .*/(moved|data|web)$")))
}
