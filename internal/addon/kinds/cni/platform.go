package cni

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fleetwright/fleetwright/internal/addon"
)

const openShiftCRD = "clusterversions.config.openshift.io"

// platform is what differs between distributions.
type platform struct {
	binDirectory, configDirectory string
	priorityClass                 string
	isOpenShift                   bool
}

// detect needs no Node, since the first may be waiting for its plugins.
func detect(facts addon.Facts) platform {
	p := platform{binDirectory: "/opt/cni/bin", configDirectory: "/etc/cni/net.d", priorityClass: "system-node-critical"}
	versions := []string{facts.View.Cluster.Version}
	for _, node := range facts.Nodes {
		versions = append(versions, node.Status.NodeInfo.KubeletVersion)
	}
	runs := func(mark string) bool {
		return slices.ContainsFunc(versions, func(v string) bool { return strings.Contains(v, mark) })
	}
	labelled := func(key string) bool {
		return slices.ContainsFunc(facts.Nodes, func(node *corev1.Node) bool { _, has := node.Labels[key]; return has })
	}
	switch {
	case facts.CRDs.Has(openShiftCRD), labelled("node.openshift.io/os_id"):
		p.binDirectory, p.configDirectory, p.isOpenShift = "/var/lib/cni/bin", "/etc/kubernetes/cni/net.d", true
	case runs("+k3s"):
		p.binDirectory, p.configDirectory = "/var/lib/rancher/k3s/data/cni", "/var/lib/rancher/k3s/agent/etc/cni/net.d"
		if slices.ContainsFunc(versions, isOldK3s) {
			p.binDirectory = "/var/lib/rancher/k3s/data/current/bin"
		}
	case runs("-gke."), labelled("cloud.google.com/gke-nodepool"), labelled("cloud.google.com/gke-os-distribution"):
		p.binDirectory, p.priorityClass = "/home/kubernetes/bin", ""
	}
	return p
}

// isOldK3s is true before the releases of October 2024, which gave plugins a fixed directory.
func isOldK3s(text string) bool {
	parsed, err := version.ParseGeneric(text)
	if err != nil || !strings.Contains(text, "+k3s") {
		return false
	}
	return parsed.Minor() < 28 || parsed.Patch() < map[uint]uint{28: 15, 29: 10, 30: 6, 31: 2}[parsed.Minor()]
}
