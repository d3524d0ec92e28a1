package gate

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/prometheus"
	"github.com/fleetwright/fleetwright/internal/addon/gate/promql"
	"github.com/fleetwright/fleetwright/remote"
)

const defaultQueryDelay = 30 * time.Second

// checkPrometheus queries once the delay is over. A good result passes only once settle is over too.
func (p *trialPass) checkPrometheus(ctx context.Context, g v1alpha1.Gate, previous *v1alpha1.GateResult) (finding.Finding, error) {
	delay := g.Prometheus.Delay.Or(defaultQueryDelay)
	firstQueryAt := p.trial.ReadyAt.Add(delay)
	passAt := p.trial.ReadyAt.Add(max(delay, gate.Settle(p.rollout, p.clusterAddon)))
	if p.clusterAddon.Spec.Change == nil && finding.IsAtWork(previous) {
		passAt = previous.DueAt.Time
	}

	atWork := finding.AtWork(passAt, "Querying Prometheus from %s after the add-on was ready", delay)
	if p.now.Before(firstQueryAt) {
		atWork.CheckAt = firstQueryAt
		return atWork, nil
	}
	found, err := p.query(ctx, g)
	if found.Verdict == v1alpha1.VerdictPass && p.now.Before(passAt) {
		return atWork, nil
	}
	return found, err
}

func (p *trialPass) query(ctx context.Context, g v1alpha1.Gate) (finding.Finding, error) {
	if err := checkValid(g); err != nil {
		return finding.Finding{}, err
	}
	bounds, _ := promql.ParseBounds(g.Prometheus, nil)
	cluster := promql.Cluster{Name: p.cluster.Name, Namespace: p.cluster.Namespace, Labels: p.heldCluster().Labels}
	query, err := promql.Expand(g.Prometheus.Query, cluster)
	if err != nil {
		return finding.Finding{}, blocked("The query cannot be filled in: %s. Label the Cluster, or edit the query", err)
	}
	server, err := p.findPrometheus(ctx, g.Prometheus)
	if err != nil {
		return finding.Finding{}, err
	}
	return server.Check(ctx, query, bounds), nil
}

// checkValid is for a gate that has not passed the admission webhook.
func checkValid(g v1alpha1.Gate) error {
	errs := gate.Validate(&v1alpha1.Rollout{Gates: []v1alpha1.Gate{g}}, field.NewPath("spec", "rollout"))
	if len(errs) > 0 {
		return blocked("The gate is not valid: %s. Edit the add-on", errs[0].ErrorBody())
	}
	return nil
}

func (p *trialPass) findPrometheus(ctx context.Context, g *v1alpha1.PrometheusGate) (prometheus.Server, error) {
	if g.Service != nil {
		connection, err := p.connection()
		if err != nil {
			return prometheus.Server{}, err
		}
		apiServer := prometheus.APIServer{Host: connection.Config.Host, Client: connection.HTTPClient, Explain: remote.Explain}
		return prometheus.InCluster(g.Service, apiServer), nil
	}

	r := p.reconciler
	if g.SecretRef == nil {
		return prometheus.AtURL(g.URL, nil, r.Egress)
	}
	secret, err := r.readSecret(ctx, p.clusterAddon.Spec.Addon, g.SecretRef.Name)
	if err != nil {
		return prometheus.Server{}, err
	}
	server, err := prometheus.AtURL(g.URL, secret, r.Egress)
	if err != nil {
		return prometheus.Server{}, blocked("Secret %s cannot be used: %s", g.SecretRef.Name, err)
	}
	return server, nil
}
