package cli

import (
	"context"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/internal/cli/action"
)

func (p Program) rolloutCommand() *cobra.Command {
	return parentCommand("rollout", "Show and control an add-on's rollout",
		p.addonCommand("history", "List an add-on's revisions", showHistory),
		p.addonCommand("pause", "Pause an add-on's rollout; drift is still repaired", pauseRollout),
		p.addonCommand("resume", "Resume a paused add-on's rollout", resumeRollout),
		p.addonCommand("retry", "Try a failed change again", retryRollout),
		p.rolloutApproveCommand(),
		p.rolloutConfirmCommand(),
		p.rolloutUndoCommand(),
		p.rolloutPinCommand(),
	)
}

// addonCommand returns a command about one add-on that has no flags of its own.
func (p Program) addonCommand(verb, short string, run func(context.Context, *addonSession) error) *cobra.Command {
	command := &cobra.Command{Use: verb, Short: short}
	p.newAddonSession(command, run)
	return command
}

func pauseRollout(ctx context.Context, s *addonSession) error {
	return s.act(ctx, action.Pause{Addon: s.addon.Reference()})
}

func resumeRollout(ctx context.Context, s *addonSession) error {
	return s.act(ctx, action.Resume{Addon: s.addon.Reference()})
}

func retryRollout(ctx context.Context, s *addonSession) error {
	return s.act(ctx, action.Retry{Addon: s.addon.Reference()})
}

func (p Program) rolloutApproveCommand() *cobra.Command {
	command := &cobra.Command{Use: "approve", Short: "Approve the current revision for the next wave that requires approval"}

	var approve action.Approve
	p.newAddonSession(command, func(ctx context.Context, s *addonSession) error {
		approve.Addon = s.addon.Reference()
		return s.act(ctx, approve)
	})
	command.Flags().StringVar(&approve.Wave, "wave", "", "The wave to approve")
	command.Flags().BoolVar(&approve.AllWaves, "all-waves", false, "Approve every wave")
	command.Flags().StringVar(&approve.Revision, "revision", "", "Approve only if this is still the current revision")
	command.Flags().StringVar(&approve.Change, "change", "", "Approve only this revision, or this change of Clusters, as the add-on's message names it")
	command.MarkFlagsMutuallyExclusive("wave", "all-waves")
	return command
}

func (p Program) rolloutConfirmCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "confirm",
		Short: "Confirm the large prune, the removal, the skipped wave or the ignored gate that a rollout waits for, or delete a retained object",
	}

	var object, cluster string
	s := p.newAddonSession(command, func(ctx context.Context, s *addonSession) error {
		addon := s.addon.Reference()
		switch {
		case object != "":
			return s.act(ctx, action.DeleteRetained{Addon: addon, Object: object, Cluster: s.objectKey(cluster)})
		case cluster != "":
			return errors.New("--cluster goes with --delete")
		}
		return s.act(ctx, action.Confirm{Addon: addon})
	})
	s.addYesFlag(command)
	command.Flags().StringVar(&object, "delete", "", "A retained object to delete with its data, as KIND/NAME or KIND/NAMESPACE/NAME")
	command.Flags().StringVar(&cluster, "cluster", "", "Delete the object only in this Cluster; by default, in every Cluster that retains it")
	return command
}

func (p Program) rolloutUndoCommand() *cobra.Command {
	command := &cobra.Command{Use: "undo", Short: "Roll out an earlier revision through the waves, and ignore the spec until --clear"}

	var revision string
	var followsSpec bool
	p.newAddonSession(command, func(ctx context.Context, s *addonSession) error {
		if followsSpec {
			return s.act(ctx, action.FollowSpec{Addon: s.addon.Reference()})
		}
		return s.act(ctx, action.Undo{Addon: s.addon.Reference(), Revision: revision})
	})
	command.Flags().StringVar(&revision, "to-revision", "", "The revision to go back to; by default, the newest other revision that passed every wave")
	command.Flags().BoolVar(&followsSpec, "clear", false, "Follow the spec again")
	command.MarkFlagsMutuallyExclusive("to-revision", "clear")
	return command
}

func (p Program) rolloutPinCommand() *cobra.Command {
	command := &cobra.Command{Use: "pin", Short: "Keep an add-on's slot in one cluster as it is, or at a given revision"}

	var pin action.Pin
	var cluster string
	s := p.newAddonSession(command, func(ctx context.Context, s *addonSession) error {
		pin.Addon = s.addon.Reference()
		pin.Cluster = s.objectKey(cluster)
		return s.act(ctx, pin)
	})
	command.Flags().StringVar(&cluster, "cluster", "", "The Cluster, as NAME or NAMESPACE/NAME")
	command.Flags().StringVar(&pin.Revision, "revision", "", "The revision that the cluster gets at once, with no gates")
	command.Flags().BoolVar(&pin.Clear, "clear", false, "Let the cluster follow the add-on again")
	command.MarkFlagsMutuallyExclusive("revision", "clear")
	requireFlag(command, "cluster")
	completeFlag(command, "cluster", s.completeClusters())
	return command
}
