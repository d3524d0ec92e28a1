package notifier_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

// newFleet has the Clusters a, which is the canary, and b.
func newFleet(t *testing.T) (*receiver, fixture.WorkloadCluster) {
	t.Helper()
	t.Parallel()
	f := suite.NewTest(t, inprocess.Options{Addons: true})
	canary := f.ReadyCluster("a", suite.APIServer(t, "nodes"))
	f.LabelCluster(canary, "canary", "true")
	f.ReadyCluster("b", suite.APIServer(t, "b"))
	return newReceiver(f, "hook", "format: JSON"), canary
}

func TestARevisionThatIsRolledBackIsOneMessage(t *testing.T) {
	r, canary := newFleet(t)
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a"), "template: true",
		"rollout: {timeout: 2m, onFailure: Rollback, waves: ["+fixture.CanaryWave+"]}")
	awaitValue := func(value string) {
		r.Eventually(func() string { return r.ValuesIn([]fixture.WorkloadCluster{canary}, "a") }).Should(Equal(value))
		r.AwaitReason(bundle, v1alpha1.ReadyReason)
	}
	failCanary := func() {
		r.AwaitReason(r.ClusterAddon(canary), v1alpha1.RenderFailedReason)
		r.Clock.Advance(2 * time.Minute)
		r.AwaitReason(bundle, v1alpha1.RolledBackReason)
	}

	r.Step("a first install and an update send nothing", func() {
		awaitValue("1")
		r.Source("app", fixture.ConfigMaps("2", "a"))
		awaitValue("2")
		r.Expect(r.requests()).To(BeEmpty())
	})

	r.Step("a failure and its rollback", func() {
		r.Source("app", fixture.ConfigMaps("{{ .Cluster.Labels.missing }}", "a"))
		failCanary()
		r.awaitStory("RolloutFailed Firing")
		r.Expect(r.notices()[0]).To(And(
			HaveField("Object", v1alpha1.TopicObject{Kind: "ManifestBundle", Namespace: r.ID, Name: "app"}),
			HaveField("Change", r.StatusOf(bundle).Revision),
			HaveField("Cluster", r.ID+"/a"),
			HaveField("Detail", ContainSubstring(r.StatusOf(bundle).Rollout.Failure.Evidence)),
		))
	})

	r.Step("a restart, and a retry that fails again, send nothing", func() {
		r.RestartControllers()
		r.CLI("rollout retry app")
		failCanary()
		r.Consistently(r.requests).Should(HaveLen(1))
	})

	r.Step("a good revision is the recovery", func() {
		r.Source("app", fixture.ConfigMaps("3", "a"))
		awaitValue("3")
		r.awaitStory("RolloutFailed Firing", "RolloutFailed Resolved")
	})
}

func TestAConfirmationIsAnnounced(t *testing.T) {
	r, _ := newFleet(t)
	bundle := r.Bundle("app", fixture.ConfigMaps("1", "a", "b", "c", "d"), fixture.DeleteAtOnce)
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.Source("app", fixture.ConfigMaps("2", "a"))
	r.awaitStory("ConfirmationNeeded Firing")
	r.Expect(r.notices()[0].Detail).To(ContainSubstring(v1alpha1.ConfirmAnnotation))

	r.CLI("rollout confirm app --yes")
	r.AwaitReason(bundle, v1alpha1.ReadyReason)
	r.awaitClear()
	r.Clock.Advance(time.Minute)
	r.awaitStory("ConfirmationNeeded Firing", "ConfirmationNeeded Resolved")
}
