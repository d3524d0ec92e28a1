package budget

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
)

// breakers announces them as they open and close.
type breakers struct {
	events events.EventRecorder
	gauge  *prometheus.GaugeVec
	open   map[budget.Scope]budget.Breaker
}

func newBreakers(recorder events.EventRecorder) breakers {
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "fleetwright_repair_breaker_open", Help: "1 for each cluster, failure domain or policy in which so many nodes have failed that repairs hold.",
	}, []string{"policy_namespace", "policy", "mode", "scope", "name"})
	return breakers{events: recorder, gauge: gauge}
}

func labelsOf(scope budget.Scope, breaker budget.Breaker) []string {
	return []string{breaker.Policy.Namespace, breaker.Policy.Name, string(scope.Mode), string(scope.Level), scope.Name}
}

func (b *breakers) update(ctx context.Context, open map[budget.Scope]budget.Breaker, policies map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy) {
	for scope, breaker := range b.open {
		if open[scope].Policy == breaker.Policy {
			continue
		}
		b.gauge.DeleteLabelValues(labelsOf(scope, breaker)...)
		if policy := policies[breaker.Policy]; policy != nil {
			b.events.Eventf(policy, nil, corev1.EventTypeNormal, "BreakerClosed", "Resume "+actionFor(scope), "Repairs go on in %s", scope)
		}
	}
	for scope, breaker := range open {
		if b.open[scope].Policy == breaker.Policy {
			continue
		}
		b.gauge.WithLabelValues(labelsOf(scope, breaker)...).Set(1)
		ctrl.LoggerFrom(ctx).Info("A breaker has opened", "scope", scope.String(), "mode", scope.Mode, "failing", breaker.Failing, "nodes", breaker.Nodes)
		holds := map[v1alpha1.RemediationMode]string{v1alpha1.ModeEnforce: "hold", v1alpha1.ModeObserve: "would hold"}[scope.Mode]
		b.events.Eventf(policies[breaker.Policy], nil, corev1.EventTypeWarning, v1alpha1.BreakerOpenReason, "Hold "+actionFor(scope),
			"%d of the %d nodes in %s have failed together, so repairs there %s", breaker.Failing, breaker.Nodes, scope, holds)
	}
	b.open = open
}

// actionFor differs between scopes, or the recorder would take their events for one series.
func actionFor(scope budget.Scope) string { return fmt.Sprintf("%.100s", scope) }
