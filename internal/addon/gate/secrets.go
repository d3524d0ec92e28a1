package gate

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Secrets names the Secrets that an add-on's gates read, sorted. They are in the add-on's namespace.
func Secrets(rollout *v1alpha1.Rollout) []string {
	var names []string
	for _, g := range rollout.Gates {
		if g.Webhook != nil {
			names = append(names, g.Webhook.SecretRef.Name)
		}
		if g.Prometheus != nil && g.Prometheus.SecretRef != nil {
			names = append(names, g.Prometheus.SecretRef.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
