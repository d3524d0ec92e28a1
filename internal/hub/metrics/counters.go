// Package metrics has the manager's metrics of add-ons, policies and repairs. No metric has
// a series for each cluster, node or revision.
package metrics

import (
	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
)

// Counters count what the controllers have done.
type Counters struct {
	DriftRepairs, StepsStarted, IncidentsEnded *prometheus.CounterVec
	Renders, ChartRenders                      prometheus.Counter
}

// NewCounters returns counters that are not registered.
func NewCounters() Counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return Counters{
		DriftRepairs:   counter("fleetwright_drift_repairs_total", "Delivered objects that were restored, by the kind of add-on.", "kind"),
		StepsStarted:   counter("fleetwright_repair_steps_total", "Steps that were admitted.", "mode", "action"),
		IncidentsEnded: counter("fleetwright_incidents_ended_total", "Incidents that have ended.", "mode", "outcome"),
		Renders:        prometheus.NewCounter(prometheus.CounterOpts{Name: "fleetwright_renders_total", Help: "Renders of an add-on's objects, which clusters with the same inputs share."}),
		ChartRenders:   prometheus.NewCounter(prometheus.CounterOpts{Name: "fleetwright_chart_renders_total", Help: "Processes that were started to render a chart."}),
	}
}

// SetupWithManager registers the metrics.
func SetupWithManager(mgr ctrl.Manager, directory *slots.Directory) (Counters, error) {
	c := NewCounters()
	// Every series starts at 0, since a series that appears at 1 shows no increase.
	for _, kind := range directory.Kinds {
		c.DriftRepairs.WithLabelValues(kind.Name)
	}
	for _, mode := range []v1alpha1.RemediationMode{v1alpha1.ModeEnforce, v1alpha1.ModeObserve} {
		for _, action := range []v1alpha1.Action{
			v1alpha1.ActionCordon, v1alpha1.ActionWaitForPods, v1alpha1.ActionDrain, v1alpha1.ActionPowerCycle,
			v1alpha1.ActionExternal, v1alpha1.ActionReplace, v1alpha1.ActionQuarantine,
		} {
			c.StepsStarted.WithLabelValues(string(mode), string(action))
		}
		for _, outcome := range []v1alpha1.Outcome{
			v1alpha1.OutcomeRecovered, v1alpha1.OutcomeReplaced, v1alpha1.OutcomeReplacementFailed,
			v1alpha1.OutcomeMachineDeleted, v1alpha1.OutcomeReleased,
		} {
			c.IncidentsEnded.WithLabelValues(string(mode), string(outcome))
		}
	}

	fromCache := gauges{cache: mgr.GetCache(), directory: directory, elected: mgr.Elected()}
	for _, collector := range []prometheus.Collector{c.DriftRepairs, c.StepsStarted, c.IncidentsEnded, c.Renders, c.ChartRenders, fromCache} {
		if err := metrics.Registry.Register(collector); err != nil {
			return c, errors.Wrap(err, "registering metrics")
		}
	}
	return c, nil
}
