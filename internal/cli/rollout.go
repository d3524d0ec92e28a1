package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// steering is a session about one add-on. It only ever writes annotations, which GitOps leaves alone.
type steering struct {
	*session
	addon  status.Addon
	record v1alpha1.AddonRolloutSpec
}

func (p Program) steer(verb, short string, run func(context.Context, *steering) error) (*cobra.Command, *session) {
	command := &cobra.Command{Use: verb + " [KIND/]NAME", Short: short, Args: cobra.RangeArgs(1, 2)}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		addon, err := s.findAddon(ctx, args)
		if err != nil {
			return err
		}
		var record v1alpha1.AddonRollout
		if err := s.hub.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: names.AddonRollout(addon.Reference())}, &record); client.IgnoreNotFound(err) != nil {
			return errors.WithStack(err)
		}
		return run(ctx, &steering{s, addon, record.Spec})
	})
	command.ValidArgsFunction = s.completeAddons()
	return command, s
}

func (s *session) findAddon(ctx context.Context, args []string) (status.Addon, error) {
	kind, name := splitName(args)
	all, err := s.Addons(ctx, s.Namespace)
	found := slices.DeleteFunc(all, func(addon status.Addon) bool {
		return addon.GetName() != name || kind != "" && !isKind(kind, addon.Kind.Name)
	})
	switch {
	case err != nil:
		return status.Addon{}, err
	case len(found) == 0:
		return status.Addon{}, errors.Errorf("namespace %s has no add-on %s: fleetwright status lists them", s.Namespace, strings.Join(args, "/"))
	case len(found) > 1:
		return status.Addon{}, errors.Errorf("several add-ons are named %s: give the kind too, as in %s/%[1]s", name, strings.ToLower(found[0].Kind.Name))
	}
	return found[0], nil
}

func (p Program) rollout() *cobra.Command {
	history, _ := p.steer("history", "List an add-on's revisions", showHistory)
	retry, _ := p.steer("retry", "Try a failed revision again", retryRollout)
	pause, _ := p.steer("pause", "Hold an add-on as it is; drift is still repaired", func(ctx context.Context, s *steering) error {
		return s.say(ctx, v1alpha1.PausedAnnotation, new("true"), "paused")
	})
	resume, _ := p.steer("resume", "Let a paused add-on go on", func(ctx context.Context, s *steering) error {
		if s.addon.GetAddonSpec().Suspend {
			s.warn("It stays suspended until its spec.suspend is false, which this command does not edit")
		}
		return s.say(ctx, v1alpha1.PausedAnnotation, nil, "resumed")
	})
	return group("rollout", "Follow and steer an add-on's rollout", history, pause, resume, p.approveWave(), p.confirm(), retry, p.undo(), p.pin())
}

func (s *steering) say(ctx context.Context, annotation string, value *string, format string, args ...any) error {
	if hub, err := reconcile.GetNamespace(ctx, s.hub, s.ManagerNamespace); err == nil && pause.Freezes(hub, pause.Delivery) {
		s.warn("Delivery is frozen on the whole hub, so no cluster changes until: fleetwright unfreeze --scope delivery")
	}
	return s.request(ctx, s.addon.Addon, annotation, value, outcomeOf(s.addon.Kind.Name, s.addon.Addon, format, args...))
}

func (s *steering) settings() *waves.Settings {
	return waves.NewSettings(s.addon.GetAddonSpec().Rollout, s.addon.Reference(), s.addon.GetAnnotations())
}

// revision accepts the start of one, as Git does.
func (s *steering) revision(start string) (string, error) {
	found := slices.DeleteFunc(slices.Clone(s.record.History), func(old v1alpha1.RevisionRecord) bool { return !strings.HasPrefix(old.Revision, start) })
	if len(found) != 1 {
		return "", errors.Errorf("%q names %d of the add-on's revisions: fleetwright rollout history lists them", start, len(found))
	}
	return found[0].Revision, nil
}

type revisionRow struct {
	Revision    string      `json:"revision"`
	ActivatedAt metav1.Time `json:"activatedAt"`
	Clusters    int         `json:"clusters"`
	Current     bool        `json:"current,omitempty"`
	LastGood    bool        `json:"lastGood,omitempty"`
	Passed      bool        `json:"passed,omitempty"`
	// Failure is kept only of the current revision.
	Failure *v1alpha1.RolloutFailure `json:"failure,omitempty"`
}

func showHistory(ctx context.Context, s *steering) error {
	var slots v1alpha1.ClusterAddonList
	if err := s.hub.List(ctx, &slots, reconcile.ClusterScope(s.Namespace, s.ManagerNamespace), client.MatchingLabels{v1alpha1.SlotLabel: s.addon.Slot()}); err != nil {
		return errors.WithStack(err)
	}
	history, rows := []revisionRow{}, [][]cell{cells("REVISION", "AGE", "CLUSTERS", "NOTES")}
	for _, old := range s.record.History {
		row := revisionRow{Revision: old.Revision, ActivatedAt: old.ActivatedAt, Current: old.Revision == s.record.CurrentRevision, LastGood: old.Revision == s.record.LastGoodRevision, Passed: old.Passed}
		for _, slot := range slots.Items {
			if slot.Spec.Addon == s.addon.Reference() && slot.Status.AppliedRevision == old.Revision {
				row.Clusters++
			}
		}
		var notes []string
		if row.Current {
			notes = append(notes, "current")
		}
		if row.LastGood {
			notes = append(notes, "last good")
		} else if row.Passed {
			notes = append(notes, "passed")
		}
		if progress := s.record.Progress; progress != nil && progress.Revision == old.Revision && progress.Failure != nil {
			row.Failure, notes = progress.Failure, append(notes, "failed in "+progress.Failure.Cluster+": "+progress.Failure.Evidence)
		}
		history, rows = append(history, row), append(rows, cells(row.Revision, age(&row.ActivatedAt), fmt.Sprint(row.Clusters), strings.Join(notes, ", ")))
	}
	return s.emit(history, func() { s.table(rows) })
}

func (p Program) approveWave() *cobra.Command {
	var wave, revision string
	var all bool
	command, _ := p.steer("approve", "Approve the next wave that needs it, for the current revision", func(ctx context.Context, s *steering) error {
		current, settings := s.record.CurrentRevision, s.settings()
		if current == "" || !strings.HasPrefix(current, revision) {
			return errors.Errorf("the current revision is %s, so nothing was approved", cmp.Or(current, "yet to be made"))
		}
		next := slices.IndexFunc(settings.Waves, func(w v1alpha1.Wave) bool {
			return w.RequireApproval && (w.Name == wave || wave == "" && !settings.HasToken(v1alpha1.ApproveAnnotation, current, current+"/"+w.Name))
		})
		switch {
		case next < 0 && wave != "":
			return errors.Errorf("the add-on has no wave %s with requireApproval", wave)
		case next < 0:
			return errors.Errorf("no wave of revision %s needs approval", current)
		case all:
			return s.say(ctx, v1alpha1.ApproveAnnotation, &current, "approved: revision %s, in every wave", current)
		}
		name := settings.Waves[next].Name
		return s.say(ctx, v1alpha1.ApproveAnnotation, new(settings.WithToken(v1alpha1.ApproveAnnotation, current+"/"+name)), "approved: revision %s, in wave %s", current, name)
	})
	command.Flags().StringVar(&wave, "wave", "", "The wave to approve")
	command.Flags().BoolVar(&all, "all-waves", false, "Approve every wave")
	command.Flags().StringVar(&revision, "revision", "", "Approve only if this is still the current revision")
	command.MarkFlagsMutuallyExclusive("wave", "all-waves")
	return command
}

func retryRollout(ctx context.Context, s *steering) error {
	progress := s.record.Progress
	if progress == nil || progress.Failure == nil {
		return errors.New("the current revision has not failed")
	}
	return s.say(ctx, v1alpha1.RetryAnnotation, new(fmt.Sprint(progress.Revision, "/", progress.Retries+1)), "retried: revision %s", progress.Revision)
}

func (p Program) undo() *cobra.Command {
	var to string
	var toSpec bool
	command, _ := p.steer("undo", "Go back to an earlier revision, through the waves, and set the spec aside", func(ctx context.Context, s *steering) (err error) {
		if toSpec {
			return s.say(ctx, v1alpha1.UseRevisionAnnotation, nil, "follows its spec again")
		} else if suspension := pause.Suspension(s.addon.Addon); suspension != "" {
			return errors.Errorf("the add-on is paused or suspended, and would not move: %s first", suspension)
		}
		earlier := slices.DeleteFunc(slices.Clone(s.record.History), func(old v1alpha1.RevisionRecord) bool { return !old.Passed || old.Revision == s.record.CurrentRevision })
		switch {
		case to != "":
			to, err = s.revision(to)
		case s.record.LastGoodRevision != "" && s.record.LastGoodRevision != s.record.CurrentRevision:
			to = s.record.LastGoodRevision
		case s.addon.GetAnnotations()[v1alpha1.UseRevisionAnnotation] != "":
			// The one before is the very one that was undone.
			err = errors.New("it has gone back already: name a revision with --to-revision, or return to the spec with --clear")
		case len(earlier) > 0:
			to = earlier[len(earlier)-1].Revision
		default:
			err = errors.New("no earlier revision of the add-on has passed every wave: to go to one that has not, name it with --to-revision")
		}
		if err != nil {
			return err
		}
		return s.say(ctx, v1alpha1.UseRevisionAnnotation, &to, "goes back to revision %s. Its spec is set aside until you run this with --clear", to)
	})
	command.Flags().StringVar(&to, "to-revision", "", "The revision; without it, the newest other one that passed every wave")
	command.Flags().BoolVar(&toSpec, "clear", false, "Follow the spec again")
	command.MarkFlagsMutuallyExclusive("to-revision", "clear")
	return command
}

func (p Program) pin() *cobra.Command {
	var name, revision string
	var unpin bool
	command, s := p.steer("pin", "Hold an add-on's slot in one cluster, or give it a revision there", func(ctx context.Context, s *steering) (err error) {
		cluster, value := &clusterv1.Cluster{}, new("hold")
		if err := s.hub.Get(ctx, s.keyOf(name), cluster); err != nil {
			return errors.WithStack(err)
		}
		result := "holds slot " + s.addon.Slot() + " as it is"
		if unpin {
			value, result = nil, "no longer pins slot "+s.addon.Slot()
		} else if revision != "" {
			if *value, err = s.revision(revision); err != nil {
				return err
			}
			result = "pins slot " + s.addon.Slot() + " to revision " + *value
		}
		return s.request(ctx, cluster, v1alpha1.PinAnnotationPrefix+s.addon.Slot(), value, outcomeOf(clusterv1.ClusterKind, cluster, "%s", result))
	})
	command.Flags().StringVar(&name, "cluster", "", "The Cluster, as NAME or NAMESPACE/NAME")
	command.Flags().StringVar(&revision, "revision", "", "The revision to give it at once, with no gates")
	command.Flags().BoolVar(&unpin, "clear", false, "Let the cluster follow the add-on again")
	command.MarkFlagsMutuallyExclusive("revision", "clear")
	_ = command.MarkFlagRequired("cluster") // It exists.
	_ = command.RegisterFlagCompletionFunc("cluster", s.completeClusters())
	return command
}
