package gate

import (
	"context"
	"encoding/json"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/job"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/remote"
)

// checkJob takes a gate's Job one step further, unless its outcome is on record.
func (p *trialPass) checkJob(ctx context.Context, g v1alpha1.Gate) (finding.Finding, error) {
	name := job.Name(p.clusterAddon.Spec.Slot, p.trial.ID, g)
	record := job.ReadRecord(p.clusterAddon, g.Name, name)
	if found, isFinished := record.Outcome(); isFinished {
		return found, nil
	}
	if record == nil && p.clusterAddon.Spec.Change == nil {
		return finding.Unknown("The gate was edited after the change had ended. Its Job runs at the next change"), nil
	}

	run, err := p.prepareJob(ctx, g)
	if err != nil {
		return finding.Finding{}, err
	}
	run.Record = record
	found, err := run.Step(ctx)

	var failed *job.RequestError
	if !errors.As(err, &failed) {
		return found, err
	}
	advice := "Check the gate's spec, and the cluster's API server"
	if apierrors.IsNotFound(err) && run.Record == nil {
		advice = "Create the namespace, or set the gate's job.namespace"
	}
	cause := readiness.Redactor{}.Quote(remote.Explain(failed.Cause))
	return finding.Unknown("%s: %s. %s", failed.Failure, cause, advice), nil
}

func (p *trialPass) prepareJob(ctx context.Context, g v1alpha1.Gate) (*job.Run, error) {
	if err := checkValid(g); err != nil {
		return nil, err
	}
	clients, err := p.clients()
	if err != nil {
		return nil, err
	}
	plan, err := p.loadPlan(ctx)
	if err != nil {
		return nil, err
	}
	desired, err := job.Build(p.clusterAddon.Spec.Slot, p.trial.ID, g, plan.Settings)
	if err != nil {
		return nil, err
	}

	pullSecrets := plan.Settings.Images.PullSecrets
	return &job.Run{
		Clients:     clients,
		Desired:     desired,
		PullSecrets: len(pullSecrets),
		PullSecret: func(ctx context.Context, index int) ([]byte, error) {
			return p.readPullSecret(ctx, pullSecrets[index].Name)
		},
		Redactor: readiness.Redactor{Confidential: plan.Confidential()},
		Now:      p.now,
		Proceed:  p.checkNotPaused,
		Save: func(ctx context.Context, record job.Record) error {
			return p.saveJobRecord(ctx, g.Name, record)
		},
	}, nil
}

func (p *trialPass) readPullSecret(ctx context.Context, name string) ([]byte, error) {
	data, err := p.reconciler.readSecret(ctx, p.clusterAddon.Spec.Addon, name)
	if err != nil {
		return nil, err
	}
	dockerConfig := data[corev1.DockerConfigJsonKey]
	if !json.Valid(dockerConfig) {
		return nil, blocked("Secret %s must hold JSON under the key %s", name, corev1.DockerConfigJsonKey)
	}
	return dockerConfig, nil
}
