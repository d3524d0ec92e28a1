package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestAChangedVariableGoesThroughTheWaves(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	setZone := func(zone string) {
		for _, c := range f.clusters {
			f.Patch(f.Hub, c.Cluster, `{"spec":{"topology":{"classRef":{"name":"any"},"version":"v1.34.3",
				"variables":[{"name":"network","value":{"zone":"`+zone+`"}}]}}}`)
		}
	}
	setZone("1")
	bundle := f.Bundle("app", fixture.ConfigMaps("{{ .Cluster.Variables.network.zone }}", "a"), "template: true", "rollout: {waves: ["+soakedWave+"]}")
	f.AwaitReason(bundle, v1alpha1.SoakingReason)
	f.Clock.Advance(time.Hour)
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
	f.Expect(f.values()).To(Equal("111"))

	setZone("2")
	f.AwaitReason(bundle, v1alpha1.SoakingReason)
	f.Consistently(f.values).Should(Equal("211"))
}
