// Package names derives object names. Stored objects are found by them, so the
// results must never change between releases.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	maxSlot  = 48
	maxLabel = 63
	// maxStem leaves room for a suffix within the 253 characters of a name.
	maxStem = 200
)

// DefaultSlot is the slot of an add-on whose kind has no fixed one.
func DefaultSlot(kind, name string) string {
	slot := strings.ToLower(kind) + "-" + name
	if len(slot) <= maxSlot && !strings.Contains(slot, ".") {
		return slot
	}
	return cut(strings.ReplaceAll(slot, ".", "-"), maxSlot-9) + "-" + hash(kind, name)
}

// ClusterAddon names the ClusterAddon of a slot in a cluster.
func ClusterAddon(cluster, slot string) string {
	return cluster + "-" + slot + "-" + hash(cluster, slot)
}

// AddonRollout names the AddonRollout of an add-on.
func AddonRollout(addon v1alpha1.AddonReference) string {
	return bounded(strings.ToLower(addon.Kind) + "-" + addon.Name)
}

// RevisionPart names one of the Secrets that store a revision.
func RevisionPart(addon v1alpha1.AddonReference, revision string, part int) string {
	return "fleetwright-" + AddonRollout(addon) + "-" + revision + "-" + strconv.Itoa(part)
}

// Remediation names a Machine's nth incident. A second attempt to open the
// same incident thus collides with the first.
func Remediation(cluster, machine string, sequence int32) string {
	return cut(machine, maxStem) + "-" + hash(cluster, machine, strconv.Itoa(int(sequence)))
}

// KeptRemediation names the copy of a deleted Remediation that keeps its place in the budget.
func KeptRemediation(subject, uid string) string { return cut(subject, maxStem) + "-kept-" + hash(uid) }

const standbyInfix = "-standby-"

// Standby names the standby of a MachineHealthCheck.
func Standby(check string) string {
	stem := bounded(check)
	return stem + standbyInfix + hash(stem)
}

// IsStandby reports whether Standby has made a name.
func IsStandby(name string) bool {
	end := strings.LastIndex(name, standbyInfix)
	return end > 0 && name == Standby(name[:end])
}

// HostRecord names a host's record. Its hash is long: a collision would quarantine the wrong host.
func HostRecord(hostID string) string {
	sum := sha256.Sum256([]byte(hostID))
	return "host-" + hex.EncodeToString(sum[:10])
}

// Inventory names a slot's inventory Secret in the workload cluster.
func Inventory(slot string) string { return "fleetwright-inventory-" + slot }

// OwnerRecord names the ConfigMap that says which Cluster owns a workload cluster. It has
// the server's identity in it, so a backup that is restored into another cluster brings no owner.
func OwnerRecord(serverID string) string { return "fleetwright-owner-" + serverID }

// FieldManager is the name under which a slot's objects are applied.
func FieldManager(slot string) string { return "fleetwright-" + slot }

// Token names the Secret that holds a slot's generated token.
func Token(slot string) string { return slot + "-token" }

// NodeProfileLabel is the label that names a Node's profile for a slot's agent.
func NodeProfileLabel(slot string) string { return v1alpha1.NodeProfileLabelPrefix + slot }

// Collector names a slot's collector, and its Lease.
func Collector(slot string) string { return slot + "-collector" }

// ConditionMemory is the annotation in which a slot's collector remembers a Node.
func ConditionMemory(slot string) string { return v1alpha1.ConditionMemoryPrefix + slot }

// NodeMetricsConfig names a slot's config for a Node.
func NodeMetricsConfig(slot, node string) string { return bounded(slot + "-" + node) }

// SensorCredentials names a slot's copy of a Secret. One of the Cluster's own
// namespace can have the name of one of the add-on's.
func SensorCredentials(slot, secret string, ofHost bool) string {
	if ofHost {
		return bounded(slot + "-host-" + secret)
	}
	return bounded(slot + "-login-" + secret)
}

// COS ends the name of a DaemonSet for GKE's Container-Optimized OS.
const COS = "gke-cos"

// AgentDaemonSet names an agent's DaemonSet for a profile, which may be "". The
// name is also a label's value, and must differ for every profile and provider.
func AgentDaemonSet(base, profile string, cos bool) string {
	name := base
	if profile != "" {
		name += "-" + profile
	}
	if cos {
		name += "-" + COS
	}
	if len(name) <= maxLabel && !strings.HasSuffix(profile, COS) {
		return name
	}
	return cut(name, maxLabel-9) + "-" + hash(base, profile, strconv.FormatBool(cos))
}

// PullSecret names a slot's copy of an image pull Secret.
func PullSecret(slot, secret string) string { return bounded(slot + "-pull-" + secret) }

func bounded(name string) string {
	if len(name) <= maxStem {
		return name
	}
	return cut(name, maxStem-9) + "-" + hash(name)
}

func cut(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "-.")
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	return hex.EncodeToString(sum[:4])
}
