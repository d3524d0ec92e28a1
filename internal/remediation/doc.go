// Package remediation holds everything on the way from an unhealthy Node to a repaired Machine,
// apart from the controllers.
//
// It may import api, common, hardware, remote, and hub's inputs, reconcile, fair and shard. It must
// not import addon. mhc, diagnosis, budget, steps and drain are pure: they decide, and import no client.
package remediation
