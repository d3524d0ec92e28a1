package health

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Ended incidents are kept this long, and this many for each Cluster.
const (
	retention     = 7 * 24 * time.Hour
	keptIncidents = 500
)

// explainedWithin is how long the repair controller is given to say how an incident has ended.
const explainedWithin = 5 * time.Second

// incidents are a Cluster's Remediations. They are shared with the cache.
type incidents struct {
	// open and lastSequence are by subject.
	open         map[string]*v1alpha1.Remediation
	lastSequence map[string]int32
	// ended are newest first.
	ended []*v1alpha1.Remediation
}

func (r *Reconciler) incidentsOf(ctx context.Context, charge *state.ClusterPolicy) (*incidents, error) {
	var list v1alpha1.RemediationList
	if err := r.ListOf(ctx, client.ObjectKeyFromObject(charge.Cluster), &list); err != nil {
		return nil, err
	}
	all := &incidents{open: map[string]*v1alpha1.Remediation{}, lastSequence: map[string]int32{}}
	for _, incident := range state.Pointers(list.Items) {
		subject := incident.Spec.Subject()
		all.lastSequence[subject] = max(all.lastSequence[subject], incident.Spec.Sequence)
		switch {
		case reconcile.IsLeftOver(incident, charge.Cluster):
		case incident.Spec.EndedAt == nil:
			all.open[subject] = incident
		default:
			all.ended = append(all.ended, incident)
		}
	}
	slices.SortFunc(all.ended, func(a, b *v1alpha1.Remediation) int { return b.Spec.EndedAt.Compare(a.Spec.EndedAt.Time) })
	return all, nil
}

func (p *pass) open(ctx context.Context, f *diagnosis.Finding) error {
	host, err := state.HostRecord(ctx, p.Client, p.Cluster.Namespace, f.HostID)
	if err != nil {
		return err
	}
	// The rule's steps are the cache's, and the answer would be decoded into them.
	return p.create(ctx, f.Open(p.Policy, p.incidents.lastSequence[f.Key()]+1, host).DeepCopy())
}

func (p *pass) create(ctx context.Context, incident *v1alpha1.Remediation) error {
	incident.OwnerReferences = []metav1.OwnerReference{reconcile.OwnedBy(p.Cluster)}
	incident.Spec.NamespaceUID = p.Namespace.UID
	if p.Enforcing() {
		incident.Finalizers = []string{v1alpha1.Finalizer}
	}
	if err := p.Client.Create(ctx, incident); err != nil {
		return errors.Wrap(err, "creating its Remediation")
	}
	spec := &incident.Spec
	ctrl.LoggerFrom(ctx).Info("Opened an incident", "Machine", spec.MachineName, "Node", spec.NodeName, "Remediation", incident.Name, "mode", spec.Mode, "cause", spec.Causes[0].Message)
	return nil
}

// chargeReplacements puts on the ledger what the standby began before an incident could be opened:
// a deleted Node and the annotation remediate-machine have no timeout to lengthen. It needs no workload cluster.
func (p *pass) chargeReplacements(ctx context.Context) error {
	var errs []error
	for _, f := range p.findings {
		if !p.Enforcing() || !f.IsBeingReplaced() || p.IsLeftToClusterAPI(f) {
			continue
		}
		isOnRecord := p.incidents.open[f.Key()] != nil || slices.ContainsFunc(p.incidents.ended, func(ended *v1alpha1.Remediation) bool {
			return ended.Spec.Subject() == f.Key() && ended.Spec.Mode == v1alpha1.ModeEnforce && !ended.Spec.EndedAt.Before(f.DeletingSince())
		})
		stillCounts := p.Now.Sub(f.DeletingSince().Time) < time.Hour
		if !isOnRecord && stillCounts {
			errs = append(errs, errors.Wrap(p.create(ctx, f.OpenCharged(p.Policy, p.incidents.lastSequence[f.Key()]+1)), f.Key()))
		}
	}
	return kerrors.NewAggregate(errs)
}

// pruneIncidents deletes old incidents, and gives the rest back the condition
// that a move or a crash has cost them.
func (p *pass) pruneIncidents(ctx context.Context) error {
	var errs []error
	for i, incident := range p.incidents.ended {
		expiry := incident.Spec.EndedAt.Add(retention)
		if i >= keptIncidents {
			expiry = incident.Spec.EndedAt.Add(budget.Memory)
		}
		switch state := state.StateOfIncident(incident); {
		case incident.DeletionTimestamp != nil:
		case expiry.After(p.Now):
			p.Wake(expiry)
			// Repair is about to say more of one that has only just ended.
			if settled := incident.Spec.EndedAt.Add(explainedWithin); state.Status != metav1.ConditionFalse && settled.After(p.Now) {
				p.Wake(settled)
			} else if state.Status != metav1.ConditionFalse {
				errs = append(errs, p.Explain(ctx, incident, string(incident.Spec.Outcome), "The incident has ended"))
			}
		case !p.stopsAPool(incident):
			errs = append(errs, errors.Wrapf(client.IgnoreNotFound(p.Client.Delete(ctx, incident)), "deleting Remediation %s", incident.Name))
		}
	}
	return kerrors.NewAggregate(errs)
}

// stopsAPool reports whether an ended incident may be why an open one waits.
func (p *pass) stopsAPool(ended *v1alpha1.Remediation) bool {
	return ended.Spec.Outcome == v1alpha1.OutcomeReplacementFailed && slices.ContainsFunc(p.Open, func(open *v1alpha1.Remediation) bool {
		return open.Spec.Pool == ended.Spec.Pool && state.StateOfIncident(open).Reason == v1alpha1.ReplacementsStoppedReason
	})
}
