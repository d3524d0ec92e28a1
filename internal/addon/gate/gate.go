// Package gate makes the results by which a rollout passes, fails or holds. Every gate gives a
// v1alpha1.GateResult. This package is pure. The packages below it ask clusters and endpoints.
package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// DefaultSettle leaves Kubernetes the 50 seconds that it needs to notice a silent node.
const DefaultSettle = 90 * time.Second

// Settle returns how long a cluster is watched once its present change is ready.
func Settle(rollout *v1alpha1.Rollout, clusterAddon *v1alpha1.ClusterAddon) time.Duration {
	change := clusterAddon.Spec.Change
	if change == nil || change.Trial != v1alpha1.TrialUpdate {
		return 0
	}
	hasQuery := slices.ContainsFunc(rollout.Gates, func(g v1alpha1.Gate) bool { return g.Prometheus != nil && !g.ObserveOnly })
	if clusterAddon.Status.RunsPods || hasQuery {
		return rollout.Settle.Or(DefaultSettle)
	}
	return rollout.Settle.Or(0)
}

// OfTrial returns the gates whose results belong in a ClusterAddon's status.trial. The built-in
// gate settle comes first, and has only its name.
func OfTrial(rollout *v1alpha1.Rollout, clusterAddon *v1alpha1.ClusterAddon) []v1alpha1.Gate {
	change := clusterAddon.Spec.Change
	if change == nil || change.Trial == "" {
		return nil
	}
	var gates []v1alpha1.Gate
	if Settle(rollout, clusterAddon) > 0 {
		gates = append(gates, v1alpha1.Gate{Name: v1alpha1.SettleGate})
	}
	for _, g := range rollout.Gates {
		if g.Webhook == nil {
			gates = append(gates, g)
		}
	}
	return gates
}

// TrialID identifies a ClusterAddon's present change, which must be set. It survives a move.
func TrialID(spec *v1alpha1.ClusterAddonSpec) string {
	var credentialsAt int64
	if spec.CredentialsAt != nil {
		credentialsAt = spec.CredentialsAt.UnixMicro()
	}
	text := fmt.Appendln(nil, spec.Addon, spec.Revision, spec.Change.StartedAt.Unix(), credentialsAt, spec.Inputs.Hash())
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}
