package cli

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	return s.act(ctx, action.NextStep{Incident: client.ObjectKeyFromObject(incident), Step: step})
}
