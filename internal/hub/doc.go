// Package hub holds what the manager needs on the management cluster, apart from the controllers.
//
// inputs, reconcile, fair, egress and shard are below everything that talks to the hub: they import only api
// and common. manager, metrics, notify, status and validation may also import addon, remediation and remote.
// Of cli, only cli/install may be imported, for the embedded CRDs.
package hub
