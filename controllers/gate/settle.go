package gate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/pods"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/remote"
)

// checkSettle compares the add-on's pods with the baseline, which it takes at its first look.
func (p *trialPass) checkSettle(ctx context.Context) (finding.Finding, error) {
	livePods, err := p.listPods(ctx)
	if err != nil {
		return finding.Finding{}, err
	}
	nodes := p.link.Connection.Nodes
	if !nodes.Fresh() {
		return finding.Unknown("The cluster's Nodes cannot be watched: %s", nodes.Problem()), nil
	}
	if p.trial.Baseline == nil {
		p.trial.Baseline = pods.NewBaseline(livePods, nodes.List(), p.clusterAddon.Status.ExcusedNodes, p.now)
	}

	crashes := pods.Crashes(p.trial.Baseline, livePods, nodes.List())
	if len(crashes) > 0 {
		return p.describeCrashes(ctx, crashes), nil
	}

	settle := gate.Settle(p.rollout, p.clusterAddon)
	endsAt := p.trial.Baseline.TakenAt.Add(settle)
	if p.now.Before(endsAt) {
		return finding.AtWork(endsAt, "Watching for %s that no pod crashes or restarts", settle), nil
	}
	return finding.Pass("No pod has crashed or restarted in %s", settle), nil
}

func (p *trialPass) listPods(ctx context.Context) ([]corev1.Pod, error) {
	clients, err := p.clients()
	if err != nil {
		return nil, err
	}
	status := &p.clusterAddon.Status
	if status.RunsPods && len(status.Workloads) == 0 && !isReady(p.clusterAddon) {
		return nil, blocked("The add-on's workloads are not known: see the ClusterAddon's Ready condition")
	}

	var all []corev1.Pod
	for _, workload := range status.Workloads {
		found, err := readiness.ListPods(ctx, clients, workload)
		// Delivery reports a workload that is gone, and puts it back.
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, blocked("The pods of %s %s/%s cannot be listed: %s. Check the cluster's API server, and the rights of its kubeconfig",
				workload.Kind, workload.Namespace, workload.Name, remote.Explain(err))
		}
		all = append(all, found...)
	}
	if !status.RunsPods {
		return all, nil
	}

	bare, err := readiness.ListBarePods(ctx, clients, p.clusterAddon.Spec.Slot)
	if err != nil {
		return nil, blocked("The add-on's Pods cannot be listed: %s. Check the cluster's API server, and the rights of its kubeconfig", remote.Explain(err))
	}
	return append(all, bare...), nil
}

func (p *trialPass) describeCrashes(ctx context.Context, crashes []pods.Crash) finding.Finding {
	plan, err := p.loadPlan(ctx)
	redactor := readiness.Redactor{Confidential: err != nil || plan.Confidential()}
	first := crashes[0].Describe(redactor)
	if len(crashes) == 1 {
		return finding.Fail("A pod crashed after the add-on was ready. %s", first)
	}
	return finding.Fail("%d pods crashed after the add-on was ready. %s", len(crashes), first)
}
