package repair

// This file reads from the API servers, just before an action, everything that could forbid it.
// Whatever differs from the caches gives steps.ErrStale.

import (
	"context"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

func (a *actuator) Recheck(ctx context.Context) (*diagnosis.Finding, error) {
	checks := []func(context.Context) error{
		a.recheckIncident,
		a.recheckNotPaused,
		a.recheckPolicy,
		a.recheckHealthChecks,
	}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}

	subject, err := a.liveSubject(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.recheckQuarantine(ctx); err != nil {
		return nil, err
	}
	finding, err := a.Rejudge(ctx, subject)
	if err != nil {
		return nil, err
	}
	a.finding = finding
	return finding, nil
}

func (a *actuator) Rejudge(ctx context.Context, subject diagnosis.Subject) (*diagnosis.Finding, error) {
	if a.workload.linkFailure != nil {
		return nil, a.workload.linkFailure
	}
	finding, err := a.view.EvaluateLive(ctx, subject)
	if err != nil {
		return nil, a.workload.failure("read the Node", err)
	}
	return finding, nil
}

// recheckIncident matters because a step that the cache still shows may have been withdrawn,
// and its slot given to another incident.
func (a *actuator) recheckIncident(ctx context.Context) error {
	var live v1alpha1.Remediation
	if err := a.hub.Live.Get(ctx, client.ObjectKeyFromObject(a.saved), &live); err != nil {
		return staleIfGone(err)
	}
	if live.UID != a.saved.UID || live.Generation != a.saved.Generation {
		return steps.ErrStale
	}
	return nil
}

func (a *actuator) recheckNotPaused(ctx context.Context) error {
	err := reconcile.CheckNotPaused(ctx, a.hub.Live, pause.Repair, a.cluster, a.hub.ManagerNamespace)
	var hold *pause.Hold
	if errors.As(err, &hold) {
		return steps.ErrStale
	}
	return err
}

func (a *actuator) recheckPolicy(ctx context.Context) error {
	var live v1alpha1.RemediationPolicy
	if err := a.hub.Live.Get(ctx, client.ObjectKeyFromObject(a.policy), &live); err != nil {
		return staleIfGone(err)
	}
	if live.Generation != a.policy.Generation {
		return steps.ErrStale
	}
	return nil
}

func (a *actuator) recheckHealthChecks(ctx context.Context) error {
	for _, cached := range a.finding.Checks {
		var live clusterv1.MachineHealthCheck
		if err := a.hub.Live.Get(ctx, client.ObjectKeyFromObject(cached), &live); err != nil {
			return staleIfGone(err)
		}
		if live.Generation != cached.Generation || capi.ClaimStateOf(&live) != capi.ClaimStateOf(cached) {
			return steps.ErrStale
		}
	}
	return nil
}

func (a *actuator) recheckQuarantine(ctx context.Context) error {
	if !a.finding.Has(v1alpha1.QuarantineCause) {
		return nil
	}
	host, err := state.HostRecord(ctx, a.hub.Live, a.cluster.Namespace, a.finding.HostID)
	if err != nil {
		return err
	}
	if host == nil || host.QuarantinedAt == nil {
		return steps.ErrStale
	}
	return nil
}

// liveSubject returns the finding's subject with its Machine, or else its pool, as the API server has it.
func (a *actuator) liveSubject(ctx context.Context) (diagnosis.Subject, error) {
	subject := a.finding.Subject
	if subject.Machine == nil {
		pool := &clusterv1.MachinePool{}
		if err := a.readSameObject(ctx, subject.MachinePool, pool); err != nil {
			return subject, err
		}
		subject.MachinePool = pool
		return subject, nil
	}

	machine := &clusterv1.Machine{}
	if err := a.readSameObject(ctx, subject.Machine, machine); err != nil {
		return subject, err
	}
	if machine.Status.NodeRef.Name != subject.NodeName {
		return subject, steps.ErrStale
	}
	subject.Machine = machine
	return subject, nil
}

// readSameObject reads the live version of a cached object. Another object of the same name does not count.
func (a *actuator) readSameObject(ctx context.Context, cached, live client.Object) error {
	if err := a.hub.Live.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return staleIfGone(err)
	}
	if live.GetUID() != cached.GetUID() {
		return steps.ErrStale
	}
	return nil
}
