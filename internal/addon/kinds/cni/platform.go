package cni

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fleetwright/fleetwright/internal/addon"
)

const openShiftCRD = "clusterversions.config.openshift.io"

// platform holds the settings that differ between Kubernetes distributions.
type platform struct {
	binDirectory    string
	configDirectory string
	priorityClass   string
	isOpenShift     bool
}

// detectPlatform finds a cluster's distribution. It also works without any Node,
// since the first node may be waiting for its plugins.
func detectPlatform(facts addon.Facts) platform {
	p := platform{binDirectory: "/opt/cni/bin", configDirectory: "/etc/cni/net.d", priorityClass: "system-node-critical"}
	versions := []string{facts.View.Cluster.Version}
	for _, node := range facts.Nodes {
		versions = append(versions, node.Status.NodeInfo.KubeletVersion)
	}

	anyVersionContains := func(mark string) bool {
		return slices.ContainsFunc(versions, func(v string) bool { return strings.Contains(v, mark) })
	}

	anyNodeHasLabel := func(key string) bool {
		return slices.ContainsFunc(facts.Nodes, func(node *corev1.Node) bool { return metav1.HasLabel(node.ObjectMeta, key) })
	}

	isOpenShift := facts.CRDs.Has(openShiftCRD) || anyNodeHasLabel("node.openshift.io/os_id")
	hasGKENode := anyNodeHasLabel("cloud.google.com/gke-nodepool") || anyNodeHasLabel("cloud.google.com/gke-os-distribution")
	switch {
	case isOpenShift:
		p.binDirectory = "/var/lib/cni/bin"
		p.configDirectory = "/etc/kubernetes/cni/net.d"
		p.isOpenShift = true
	case anyVersionContains("+k3s"):
		p.binDirectory = "/var/lib/rancher/k3s/data/cni"
		p.configDirectory = "/var/lib/rancher/k3s/agent/etc/cni/net.d"
		if slices.ContainsFunc(versions, isOldK3s) {
			p.binDirectory = "/var/lib/rancher/k3s/data/current/bin"
		}
	case anyVersionContains("-gke.") || hasGKENode:
		p.binDirectory = "/home/kubernetes/bin"
		p.priorityClass = ""
	}

	return p
}

// isOldK3s reports whether a version is of k3s before the releases of October 2024, which gave plugins a fixed directory.
func isOldK3s(text string) bool {
	parsed, err := version.ParseGeneric(text)
	if err != nil || !strings.Contains(text, "+k3s") {
		return false
	}
	firstPatchByMinor := map[uint]uint{28: 15, 29: 10, 30: 6, 31: 2}
	return parsed.Minor() < 28 || parsed.Patch() < firstPatchByMinor[parsed.Minor()]
}
