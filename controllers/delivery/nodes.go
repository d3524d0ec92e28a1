package delivery

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/render"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies,verbs=list;watch

// needsNodes reports whether the pass must know the cluster's Nodes.
func (p *pass) needsNodes(ctx context.Context, plan *render.Plan) bool {
	judgesNodes := p.clusterAddon.Spec.Change != nil || len(p.clusterAddon.Status.ExcusedNodes) > 0
	return plan.Needs.Nodes || judgesNodes || p.reconciler.isOnHub(ctx, client.ObjectKeyFromObject(p.cluster))
}

// takeBaseline returns how the nodes were before the present change, or nil if there is no change.
func (p *pass) takeBaseline(stored *gate.Baseline) *gate.Baseline {
	change := p.clusterAddon.Spec.Change
	if change == nil {
		return nil
	}
	return gate.TakeBaseline(p.link.Connection.Nodes.List(), change, stored)
}

// reportNodes is called after the objects have been judged, so that the report is no older than their readiness.
func (p *pass) reportNodes(ctx context.Context, baseline *gate.Baseline, ownCondition corev1.NodeConditionType) error {
	if baseline == nil {
		return nil
	}
	signals, err := p.repairSignals(ctx)
	if err != nil {
		return err
	}
	check := gate.NodeCheck{
		Nodes:    p.link.Connection.Nodes.List(),
		Baseline: baseline,
		Rollout:  &p.addon().GetAddonSpec().Rollout,
		Signals:  signals,
		Own:      ownCondition,
		Log:      p.clusterAddon.Status.Sickness,
		Now:      p.reconciler.Clock.Now(),
	}
	p.nodes, p.sickness = check.Report()
	return nil
}

// repairSignals returns the Node conditions that are named by any policy that could select the Cluster.
func (p *pass) repairSignals(ctx context.Context) ([]corev1.NodeConditionType, error) {
	signals := sets.New[corev1.NodeConditionType]()
	for namespace := range sets.New(p.cluster.Namespace, p.reconciler.Directory.ManagerNamespace) {
		var policies v1alpha1.RemediationPolicyList
		if err := p.reconciler.Client.List(ctx, &policies, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, errors.Wrap(err, "listing RemediationPolicies")
		}
		for i := range policies.Items {
			for _, rule := range policies.Items[i].Spec.Rules {
				signals.Insert(rule.When.Conditions...)
			}
		}
	}
	return signals.UnsortedList(), nil
}
