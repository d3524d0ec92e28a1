package cli

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/action"
)

func (p Program) repairNextCommand() *cobra.Command {
	var step string
	command := p.incidentCommand("next", "Give up an incident's current step, and go on to the next step", func(ctx context.Context, s *session, name string) error {
		return s.skipStep(ctx, name, step)
	})
	command.Flags().StringVar(&step, "step", "", "Give up the current step only if it is this one, such as Drain")
	return command
}

// skipStep gives up the named step, or for "" whichever step is the current one.
func (s *session) skipStep(ctx context.Context, name, step string) error {
	incident, err := s.findOpenIncident(ctx, name)
	if err != nil {
		return err
	}
	next := action.NextStep{Incident: client.ObjectKeyFromObject(incident)}
	if step == "" {
		return s.act(ctx, next)
	}
	return s.act(ctx, skipNamedStep{next: next, step: step})
}

// skipNamedStep refuses to skip any other step, which may be all that keeps a Machine from being replaced.
type skipNamedStep struct {
	next action.NextStep
	step string
}

// Plan implements action.Action.
func (s skipNamedStep) Plan(ctx context.Context, hub action.Hub) (*action.Plan, error) {
	plan, err := s.next.Plan(ctx, hub)
	if err != nil {
		return nil, err
	}
	incident, _ := plan.Subject.(*v1alpha1.Remediation)
	current := incident.Spec.Plan.Steps[0].Action
	if !strings.EqualFold(s.step, string(current)) {
		return nil, errors.Errorf("the current step of %s is %s and not %s, so nothing was skipped", incident.Name, current, s.step)
	}
	return plan, nil
}
