// Package addon is the contract between the generic controllers and the kinds of add-on. A kind
// is a Kind and a Renderer.
//
// The folder has everything on the way from an add-on's spec to the objects in a workload cluster,
// apart from the controllers. It may import api, common, hardware, spoke, remote/informer, and
// hub's inputs, reconcile, fair and egress. It must not import remediation.
//
// This package and kinds, objects, template, render and waves are pure: they import no client.
package addon
