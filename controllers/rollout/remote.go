package rollout

// This file has rollout's part in Git, OCI and HTTP sources.

import (
	"context"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/source/poll"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// pollRemoteSources sets p.remote, and returns what the poller was told of the add-on.
func (p *pass) pollRemoteSources(ctx context.Context, spec *render.Spec) (poll.Subject, error) {
	subject := poll.Subject{
		Addon:    p.ref,
		Sources:  spec.Remote,
		Refresh:  p.addon.GetAnnotations()[v1alpha1.RefreshAnnotation],
		Reported: p.addon.GetAddonStatus().Sources,
	}
	var err error
	if len(spec.Remote) > 0 {
		subject.Current, err = p.Revisions.LoadIfUsable(ctx, p.ref, p.record.Spec.CurrentRevision)
		if err != nil {
			return poll.Subject{}, err
		}
	}
	p.remote, err = p.poller.Poll(ctx, subject)
	p.wake(p.remote.DueAt)
	return subject, err
}

// describeRemoteSources says what the current revision holds of each remote source.
func (p *pass) describeRemoteSources(ctx context.Context) ([]v1alpha1.SourceStatus, error) {
	reported := p.addon.GetAddonStatus().Sources
	hasNone := p.remote.Fingerprint == "" && len(reported) == 0
	if hasNone {
		return nil, nil
	}
	current, err := p.Revisions.LoadIfUsable(ctx, p.ref, p.record.Spec.CurrentRevision)
	if current == nil {
		return reported, err
	}

	var statuses []v1alpha1.SourceStatus
	for _, source := range current.Sources {
		if source.Origin == nil {
			continue
		}
		status := v1alpha1.SourceStatus{Source: source.String(), Version: source.Origin.Version, Digest: source.Origin.Digest}
		if problem := p.remote.Problems[source.SourceReference]; problem != nil {
			status.Reason = problem.Reason
			status.Message = condition.Clip(problem.Message)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}
