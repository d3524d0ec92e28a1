package health

// This file creates and deletes a Cluster's Remediations.

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

const (
	// retention is how long an ended incident is kept.
	retention = 7 * 24 * time.Hour
	// retainedPerCluster is how many ended incidents are kept so long. Older ones stay only while the budget needs them.
	retainedPerCluster = 500
	// finalStatusDelay is how long the repair controller is given to write how an incident has ended.
	finalStatusDelay = 5 * time.Second
)

// incidents are a Cluster's Remediations. They are shared with the cache.
type incidents struct {
	// open and lastSequence are keyed by the incident's subject, which is the finding's key.
	open         map[string]*v1alpha1.Remediation
	lastSequence map[string]int32
	// ended has the newest incident first.
	ended []*v1alpha1.Remediation
}

func loadIncidents(ctx context.Context, hub *state.Hub, cluster *clusterv1.Cluster) (*incidents, error) {
	listed, err := hub.Incidents(ctx, client.ObjectKeyFromObject(cluster))
	if err != nil {
		return nil, err
	}

	loaded := &incidents{open: map[string]*v1alpha1.Remediation{}, lastSequence: map[string]int32{}}
	for _, incident := range listed {
		// An incident of an earlier Cluster of this name still uses up its sequence number.
		subject := incident.Spec.Subject()
		loaded.lastSequence[subject] = max(loaded.lastSequence[subject], incident.Spec.Sequence)
		if reconcile.IsLeftOver(incident, cluster) {
			continue
		}
		if incident.Spec.EndedAt == nil {
			loaded.open[subject] = incident
		} else {
			loaded.ended = append(loaded.ended, incident)
		}
	}
	slices.SortFunc(loaded.ended, func(a, b *v1alpha1.Remediation) int {
		return b.Spec.EndedAt.Compare(a.Spec.EndedAt.Time)
	})
	return loaded, nil
}

// openFor returns a node's open incident, or nil.
func (i *incidents) openFor(finding *diagnosis.Finding) *v1alpha1.Remediation {
	return i.open[finding.Key()]
}

// isEnforcedOn reports whether a node has an open incident in Enforce mode.
func (i *incidents) isEnforcedOn(finding *diagnosis.Finding) bool {
	incident := i.openFor(finding)
	return incident != nil && incident.Spec.Mode == v1alpha1.ModeEnforce
}

func (i *incidents) nextSequence(finding *diagnosis.Finding) int32 {
	return i.lastSequence[finding.Key()] + 1
}

// coversDeletionOf reports whether an incident has charged, or will charge, the deletion of a Machine to the budget.
func (i *incidents) coversDeletionOf(finding *diagnosis.Finding) bool {
	if i.openFor(finding) != nil {
		return true
	}
	return slices.ContainsFunc(i.ended, func(incident *v1alpha1.Remediation) bool {
		spec := &incident.Spec
		return spec.Subject() == finding.Key() && spec.Mode == v1alpha1.ModeEnforce && !spec.EndedAt.Before(finding.DeletingSince())
	})
}

func (p *pass) openIncident(ctx context.Context, finding *diagnosis.Finding) error {
	host, err := state.HostRecord(ctx, p.hub.Client, p.cluster.Namespace, finding.HostID)
	if err != nil {
		return err
	}
	incident := finding.NewIncident(p.clusterPolicy.Policy, p.incidents.nextSequence(finding), host)
	// The plan shares its steps with the cached policy, and the API server's answer would be decoded into them.
	return p.createIncident(ctx, incident.DeepCopy())
}

func (p *pass) createIncident(ctx context.Context, incident *v1alpha1.Remediation) error {
	incident.OwnerReferences = []metav1.OwnerReference{reconcile.OwnedBy(p.cluster)}
	incident.Spec.NamespaceUID = p.clusterPolicy.Namespace.UID
	if p.clusterPolicy.Enforcing() {
		incident.Finalizers = []string{v1alpha1.Finalizer}
	}
	if err := p.hub.Client.Create(ctx, incident); err != nil {
		return errors.Wrap(err, "creating its Remediation")
	}

	ctrl.LoggerFrom(ctx).Info("Opened an incident",
		"Machine", incident.Spec.MachineName,
		"Node", incident.Spec.NodeName,
		"Remediation", incident.Name,
		"mode", incident.Spec.Mode,
		"cause", incident.Spec.Causes[0].Message)
	return nil
}

// chargeReplacements opens an incident for each replacement that the standby began first, so that
// the budget counts it. The standby can be first because a deleted Node and the annotation
// remediate-machine have no timeout to lengthen. This needs no workload cluster.
func (p *pass) chargeReplacements(ctx context.Context) error {
	if !p.clusterPolicy.Enforcing() {
		return nil
	}
	var errs []error
	for _, finding := range p.findings {
		if !finding.IsBeingReplaced() || p.clusterPolicy.IsLeftToClusterAPI(finding) || p.incidents.coversDeletionOf(finding) {
			continue
		}
		incident := finding.NewChargedIncident(p.clusterPolicy.Policy, p.incidents.nextSequence(finding))
		stillCounts := budget.CountsUntil(incident).After(p.view.Now)
		if stillCounts {
			err := p.createIncident(ctx, incident)
			errs = append(errs, errors.Wrap(err, finding.Key()))
		}
	}
	return kerrors.NewAggregate(errs)
}

// pruneIncidents deletes old incidents, and restores the status of the other ended incidents.
func (p *pass) pruneIncidents(ctx context.Context) error {
	var errs []error
	for i, incident := range p.incidents.ended {
		if incident.DeletionTimestamp != nil {
			continue
		}
		expiry := incident.Spec.EndedAt.Add(retention)
		if i >= retainedPerCluster {
			expiry = incident.Spec.EndedAt.Add(budget.Lookback)
		}

		if expiry.After(p.view.Now) {
			p.view.WakeAt(expiry)
			errs = append(errs, p.restoreFinalStatus(ctx, incident))
		} else if !p.stopsReplacements(incident) {
			err := p.hub.Client.Delete(ctx, incident)
			errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "deleting Remediation %s", incident.Name))
		}
	}
	return kerrors.NewAggregate(errs)
}

// restoreFinalStatus gives an ended incident the condition that a move or a crash has cost it.
func (p *pass) restoreFinalStatus(ctx context.Context, incident *v1alpha1.Remediation) error {
	if state.IncidentCondition(incident).Status == metav1.ConditionFalse {
		return nil
	}
	// If the incident has only just ended, the repair controller is about to write a fuller message.
	dueAt := incident.Spec.EndedAt.Add(finalStatusDelay)
	if dueAt.After(p.view.Now) {
		p.view.WakeAt(dueAt)
		return nil
	}
	status := state.IncidentStatus{Reason: string(incident.Spec.Outcome), Message: "The incident has ended"}
	return p.hub.WriteIncidentStatus(ctx, incident, status)
}

// stopsReplacements reports whether an ended incident may be why an open incident of its pool waits.
func (p *pass) stopsReplacements(ended *v1alpha1.Remediation) bool {
	if ended.Spec.Outcome != v1alpha1.OutcomeReplacementFailed {
		return false
	}
	return slices.ContainsFunc(p.clusterPolicy.OpenIncidents, func(open *v1alpha1.Remediation) bool {
		return open.Spec.Pool == ended.Spec.Pool && state.HeldBy(open) == v1alpha1.HeldByFailedReplacements
	})
}
