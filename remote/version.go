package remote

import (
	"context"

	"github.com/fleetwright/fleetwright/internal/common/kubeversion"
)

// checkVersion reports a cluster whose Kubernetes is too old, and asks again at
// each probe until it is upgraded. The cluster stays connected: its health checks
// may be claimed, and then nothing else would repair it.
func (s *supervisor) checkVersion(ctx context.Context) {
	c := s.connection
	if c.versionSettled {
		return
	}
	found, err := kubeversion.Read(ctx, c.core.RESTClient())
	if err != nil {
		// A server that answers, but not with its version, is not asked again.
		c.versionSettled = !IsLinkError(err) && !c.tooOld.Load()
		return
	}
	tooOld := found.OlderThan(kubeversion.OldestWorkload)
	c.versionSettled = !tooOld
	reported := c.tooOld.Swap(tooOld)
	if tooOld && !reported {
		s.pool.log.Error(nil, "The cluster's Kubernetes is too old, so add-ons and repairs may fail there. Upgrade it",
			"Cluster", s.key, "found", found.String(), "needed", kubeversion.OldestWorkload+" or later")
	}
}
