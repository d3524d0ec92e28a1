package remote

import (
	"context"

	"github.com/fleetwright/fleetwright/internal/common/kubeversion"
)

// checkVersion reports a cluster whose Kubernetes is too old, and asks again at
// each probe until it is upgraded. The cluster stays connected: Fleetwright may
// run its MachineHealthChecks, and then nothing else would repair it.
func (s *supervisor) checkVersion(ctx context.Context) {
	c := s.connection
	if c.versionChecked {
		return
	}

	found, err := kubeversion.Read(ctx, c.core.RESTClient())
	if err != nil {
		// A server that answers, but not with its version, is not asked again.
		c.versionChecked = !IsLinkError(err) && !c.tooOld.Load()
		return
	}

	tooOld := found.OlderThan(kubeversion.OldestWorkload)
	c.versionChecked = !tooOld
	alreadyReported := c.tooOld.Swap(tooOld)
	if tooOld && !alreadyReported {
		s.pool.log.Error(nil, "The cluster's Kubernetes is too old, so add-ons and repairs may fail there. Upgrade it",
			"Cluster", s.key, "found", found.String(), "needed", kubeversion.OldestWorkload+" or later")
	}
}
