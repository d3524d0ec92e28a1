// Package objects builds the Kubernetes objects that several kinds of add-on share: pod
// templates, RBAC, ServiceMonitors and the collector.
package objects
