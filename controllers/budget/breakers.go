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

// breakerReporter reports breakers in events and in a metric, as they open and close.
type breakerReporter struct {
	events events.EventRecorder
	gauge  *prometheus.GaugeVec
	// open has the breakers that were open in the last round.
	open map[budget.Scope]budget.Breaker
}

func newBreakerReporter(recorder events.EventRecorder) *breakerReporter {
	options := prometheus.GaugeOpts{
		Name: "fleetwright_repair_breaker_open",
		Help: "1 for each cluster, failure domain or policy in which so many nodes have failed that repairs hold.",
	}
	labelNames := []string{"policy_namespace", "policy", "mode", "scope", "name"}
	return &breakerReporter{events: recorder, gauge: prometheus.NewGaugeVec(options, labelNames)}
}

func labelValues(scope budget.Scope, breaker budget.Breaker) []string {
	return []string{breaker.Policy.Namespace, breaker.Policy.Name, string(scope.Mode), string(scope.Level), scope.Name}
}

// update takes the breakers that are open now, and reports what has changed since the last round.
func (b *breakerReporter) update(ctx context.Context, open map[budget.Scope]budget.Breaker, policies map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy) {
	for scope, breaker := range b.open {
		isStillOpen := open[scope].Policy == breaker.Policy
		if !isStillOpen {
			b.reportClosed(scope, breaker, policies[breaker.Policy])
		}
	}
	for scope, breaker := range open {
		wasOpen := b.open[scope].Policy == breaker.Policy
		if !wasOpen {
			b.reportOpened(ctx, scope, breaker, policies[breaker.Policy])
		}
	}
	b.open = open
}

// reportClosed takes a nil policy if the policy is gone.
func (b *breakerReporter) reportClosed(scope budget.Scope, breaker budget.Breaker, policy *v1alpha1.RemediationPolicy) {
	b.gauge.DeleteLabelValues(labelValues(scope, breaker)...)
	if policy != nil {
		b.events.Eventf(policy, nil, corev1.EventTypeNormal, "BreakerClosed", eventAction("Resume", scope), "Repairs go on in %s", scope)
	}
}

func (b *breakerReporter) reportOpened(ctx context.Context, scope budget.Scope, breaker budget.Breaker, policy *v1alpha1.RemediationPolicy) {
	b.gauge.WithLabelValues(labelValues(scope, breaker)...).Set(1)
	ctrl.LoggerFrom(ctx).Info("A breaker has opened", "scope", scope.String(), "mode", scope.Mode, "failing", breaker.Failing, "nodes", breaker.Nodes)

	effect := "hold"
	if scope.Mode == v1alpha1.ModeObserve {
		effect = "would hold"
	}
	b.events.Eventf(policy, nil, corev1.EventTypeWarning, v1alpha1.BreakerOpenReason, eventAction("Hold", scope),
		"%d of the %d nodes in %s have failed together, so repairs there %s", breaker.Failing, breaker.Nodes, scope, effect)
}

// eventAction names the scope, or the recorder would merge the events of different scopes into one series.
func eventAction(verb string, scope budget.Scope) string {
	return fmt.Sprintf("%s %.100s", verb, scope)
}
