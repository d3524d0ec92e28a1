package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/pause"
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
	return s.annotateAddon(ctx, v1alpha1.PausedAnnotation, new("true"), "paused")
}

func resumeRollout(ctx context.Context, s *addonSession) error {
	if s.addon.GetAddonSpec().Suspend {
		s.out.warn("It stays suspended until its spec.suspend is false, which this command does not edit")
	}
	return s.annotateAddon(ctx, v1alpha1.PausedAnnotation, nil, "resumed")
}

func retryRollout(ctx context.Context, s *addonSession) error {
	progress := s.rollout.FailedProgress()
	if progress == nil {
		return errors.New("the current revision has not failed")
	}
	token := fmt.Sprintf("%s/%d", progress.ChangeName(), progress.Retries+1)
	return s.annotateAddon(ctx, v1alpha1.RetryAnnotation, &token, "retried: "+describeChange(progress.ChangeName(), s.rollout.CurrentRevision))
}

// describeChange tells a revision from a change of Clusters or of credentials.
func describeChange(change, revision string) string {
	if change == revision {
		return "revision " + revision
	}
	return "change " + change
}

type approveOptions struct {
	wave     string
	allWaves bool
	revision string
}

func (p Program) rolloutApproveCommand() *cobra.Command {
	command := &cobra.Command{Use: "approve", Short: "Approve the current revision for the next wave that requires approval"}

	var options approveOptions
	p.newAddonSession(command, options.run)
	command.Flags().StringVar(&options.wave, "wave", "", "The wave to approve")
	command.Flags().BoolVar(&options.allWaves, "all-waves", false, "Approve every wave")
	command.Flags().StringVar(&options.revision, "revision", "", "Approve only if this is still the current revision")
	command.MarkFlagsMutuallyExclusive("wave", "all-waves")
	return command
}

func (o *approveOptions) run(ctx context.Context, s *addonSession) error {
	current := s.rollout.CurrentRevision
	if current == "" || !strings.HasPrefix(current, o.revision) {
		return errors.Errorf("the current revision is %s, so nothing was approved", cmp.Or(current, "yet to be made"))
	}

	// A change of Clusters has approvals of its own, and may concern only a later wave.
	change := current
	awaitedChange, awaitedWave, _ := strings.Cut(s.addon.GetAddonStatus().Rollout.AwaitedApproval, "/")
	if strings.HasPrefix(awaitedChange, current+"-") {
		change = awaitedChange
		o.wave = cmp.Or(o.wave, awaitedWave)
	}

	settings := s.settings()
	wave, err := o.waveToApprove(settings, change)
	if err != nil {
		return err
	}
	approved := "approved: " + describeChange(change, current)
	if o.allWaves {
		return s.annotateAddon(ctx, v1alpha1.ApproveAnnotation, &change, approved+", in every wave")
	}
	tokens := settings.WithToken(v1alpha1.ApproveAnnotation, change+"/"+wave)
	return s.annotateAddon(ctx, v1alpha1.ApproveAnnotation, &tokens, approved+", in wave "+wave)
}

// waveToApprove returns the wave that --wave names, or else the first wave that still needs approval for a revision.
func (o *approveOptions) waveToApprove(settings *waves.Settings, revision string) (string, error) {
	for _, wave := range settings.Waves {
		if !wave.RequireApproval {
			continue
		}
		isApproved := settings.HasToken(v1alpha1.ApproveAnnotation, revision, revision+"/"+wave.Name)
		isNextInLine := o.wave == "" && !isApproved
		if wave.Name == o.wave || isNextInLine {
			return wave.Name, nil
		}
	}

	if o.wave != "" {
		return "", errors.Errorf("the add-on has no wave %s with requireApproval", o.wave)
	}
	return "", errors.Errorf("no wave of revision %s needs approval", revision)
}

type undoOptions struct {
	toRevision string
	clear      bool
}

func (p Program) rolloutUndoCommand() *cobra.Command {
	command := &cobra.Command{Use: "undo", Short: "Roll out an earlier revision through the waves, and ignore the spec until --clear"}

	var options undoOptions
	p.newAddonSession(command, options.run)
	command.Flags().StringVar(&options.toRevision, "to-revision", "", "The revision to go back to; by default, the newest other revision that passed every wave")
	command.Flags().BoolVar(&options.clear, "clear", false, "Follow the spec again")
	command.MarkFlagsMutuallyExclusive("to-revision", "clear")
	return command
}

func (o *undoOptions) run(ctx context.Context, s *addonSession) error {
	if o.clear {
		return s.annotateAddon(ctx, v1alpha1.UseRevisionAnnotation, nil, "follows its spec again")
	}
	howToResume := pause.Suspension(s.addon.Addon)
	if howToResume != "" {
		return errors.Errorf("the add-on is paused or suspended, and would not move: %s first", howToResume)
	}

	revision, err := o.target(s)
	if err != nil {
		return err
	}
	result := "goes back to revision " + revision + ". Its spec is set aside until you run this with --clear"
	return s.annotateAddon(ctx, v1alpha1.UseRevisionAnnotation, &revision, result)
}

// target returns the revision to go back to.
func (o *undoOptions) target(s *addonSession) (string, error) {
	if o.toRevision != "" {
		return s.findRevision(o.toRevision)
	}

	current := s.rollout.CurrentRevision
	lastGood := s.rollout.LastGoodRevision
	if lastGood != "" && lastGood != current {
		return lastGood, nil
	}

	// After an undo, the newest other revision is the very revision that was undone.
	if s.addon.GetAnnotations()[v1alpha1.UseRevisionAnnotation] != "" {
		return "", errors.New("it has gone back already: name a revision with --to-revision, or return to the spec with --clear")
	}
	for _, record := range slices.Backward(s.rollout.History) {
		if record.Passed && record.Revision != current {
			return record.Revision, nil
		}
	}
	return "", errors.New("no earlier revision of the add-on has passed every wave: to go to one that has not, name it with --to-revision")
}

type pinOptions struct {
	cluster  string
	revision string
	clear    bool
}

func (p Program) rolloutPinCommand() *cobra.Command {
	command := &cobra.Command{Use: "pin", Short: "Keep an add-on's slot in one cluster as it is, or at a given revision"}

	var options pinOptions
	s := p.newAddonSession(command, options.run)
	command.Flags().StringVar(&options.cluster, "cluster", "", "The Cluster, as NAME or NAMESPACE/NAME")
	command.Flags().StringVar(&options.revision, "revision", "", "The revision that the cluster gets at once, with no gates")
	command.Flags().BoolVar(&options.clear, "clear", false, "Let the cluster follow the add-on again")
	command.MarkFlagsMutuallyExclusive("revision", "clear")
	requireFlag(command, "cluster")
	completeFlag(command, "cluster", s.completeClusters())
	return command
}

func (o *pinOptions) run(ctx context.Context, s *addonSession) error {
	cluster := &clusterv1.Cluster{}
	if err := s.hub.Get(ctx, s.objectKey(o.cluster), cluster); err != nil {
		return errors.WithStack(err)
	}

	slot := s.addon.Slot()
	var value *string
	var result string
	switch {
	case o.clear:
		result = "no longer pins slot " + slot
	case o.revision != "":
		revision, err := s.findRevision(o.revision)
		if err != nil {
			return err
		}
		value = &revision
		result = "pins slot " + slot + " to revision " + revision
	default:
		value = new("hold")
		result = "holds slot " + slot + " as it is"
	}
	return s.request(ctx, cluster, v1alpha1.PinAnnotationPrefix+slot, value, newOutcome(clusterv1.ClusterKind, cluster, result))
}
