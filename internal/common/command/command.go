// Package command writes the fleetwright commands that messages tell a person to run. Each
// names its namespace, so it can be pasted from a notification as it is.
package command

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Rollout returns "fleetwright rollout VERB" for an add-on.
func Rollout(verb string, addon v1alpha1.AddonReference, flags ...string) string {
	name := strings.ToLower(addon.Kind) + "/" + addon.Name
	return line("rollout "+verb, addon.Namespace, name, flags...)
}

// ApproveWave approves a wave for one change, and fails if another change has taken its place.
func ApproveWave(addon v1alpha1.AddonReference, change, wave string) string {
	return Rollout("approve", addon, "--change", change, "--wave", wave)
}

// DeleteRetained deletes an object that an add-on retains in one Cluster.
func DeleteRetained(addon v1alpha1.AddonReference, cluster types.NamespacedName, object v1alpha1.RetainedObject) string {
	name := path.Join(object.Kind, object.Namespace, object.Name)
	return Rollout("confirm", addon, "--cluster", clusterArgument(cluster), "--delete", name)
}

// clusterArgument returns NAMESPACE/NAME, with the kind before it if the namespace would be read as the kind.
func clusterArgument(cluster types.NamespacedName) string {
	if cluster.Namespace == "cluster" || cluster.Namespace == "clusters" {
		return "cluster/" + cluster.String()
	}
	return cluster.String()
}

// HowToUnpin tells a person how to lift a Cluster's pin. The words fit before "to let it follow".
func HowToUnpin(addon v1alpha1.AddonReference, cluster types.NamespacedName, slot string) string {
	run := "run " + Rollout("pin", addon, "--cluster", clusterArgument(cluster), "--clear")
	if addon.Namespace == cluster.Namespace {
		return run
	}
	// The command reads the add-on, which a tenant may not.
	return fmt.Sprintf("remove the Cluster's annotation %s%s, or %s", v1alpha1.PinAnnotationPrefix, slot, run)
}

// Repair returns "fleetwright repair VERB" for an incident.
func Repair(verb string, incident *v1alpha1.Remediation, flags ...string) string {
	return line("repair "+verb, incident.Namespace, incident.Name, flags...)
}

// ApproveStep approves one action of an incident, and no other.
func ApproveStep(incident *v1alpha1.Remediation, action v1alpha1.Action) string {
	return Repair("approve", incident, "--step", string(action))
}

// SkipStep gives up one action of an incident, and fails if the incident has gone on to another.
func SkipStep(incident *v1alpha1.Remediation, action v1alpha1.Action) string {
	return Repair("next", incident, "--step", string(action))
}

// ResumeCluster resumes a Cluster's repairs.
func ResumeCluster(cluster types.NamespacedName) string {
	return line("repair resume", cluster.Namespace, "cluster/"+cluster.Name)
}

// ResumePolicy resumes the repairs in all of a policy's clusters.
func ResumePolicy(policy v1alpha1.PolicyReference) string {
	return line("repair resume", policy.Namespace, "policy/"+policy.Name)
}

// Cluster returns a command that takes the name of a Cluster, such as unfreeze or release.
func Cluster(verb string, cluster types.NamespacedName, flags ...string) string {
	return line(verb, cluster.Namespace, cluster.Name, flags...)
}

// UnfreezeHub lifts one scope of the freeze of all clusters.
func UnfreezeHub(scope string) string {
	return "fleetwright unfreeze --scope " + scope
}

func line(verb, namespace, name string, flags ...string) string {
	words := []string{"fleetwright", verb, "-n", namespace, name}
	return strings.Join(append(words, flags...), " ")
}
