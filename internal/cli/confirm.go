package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

func (p Program) confirm() *cobra.Command {
	var object, cluster string
	short := "Confirm the large prune, the removal or the skipped wave that a rollout waits for, or delete a retained object"
	command, s := p.steer("confirm", short, func(ctx context.Context, s *steering) error {
		switch {
		case object != "":
			return confirmDeletion(ctx, s, object, cluster)
		case cluster != "":
			return errors.New("--cluster goes with --delete")
		}
		return confirmRollout(ctx, s)
	})
	s.offerYes(command)
	command.Flags().StringVar(&object, "delete", "", "A retained object to delete with its data, as KIND/NAME or KIND/NAMESPACE/NAME")
	command.Flags().StringVar(&cluster, "cluster", "", "The only Cluster in which to delete it; without it, all that retain it")
	return command
}

var askedFor = regexp.MustCompile(regexp.QuoteMeta(v1alpha1.ConfirmAnnotation) + `=(\S+)$`)

// confirmRollout takes the word from the status, since only the manager knows which clusters a removal is about.
func confirmRollout(ctx context.Context, s *steering) error {
	state, _ := condition.Get(s.addon.GetAddonStatus().Conditions, s.addon.GetGeneration())
	match := askedFor.FindStringSubmatch(state.Message)
	if match == nil {
		return errors.New("the add-on waits for no confirmation")
	}
	s.warn("%s", state.Message)
	if err := s.ask(ctx, "Confirm this?"); err != nil {
		return err
	}
	return s.say(ctx, v1alpha1.ConfirmAnnotation, &match[1], "confirmed: %s", match[1])
}

// confirmDeletion names retained objects by their UIDs, so it covers no object that is retained later.
func confirmDeletion(ctx context.Context, s *steering, name, cluster string) error {
	var slots v1alpha1.ClusterAddonList
	if err := s.hub.List(ctx, &slots, reconcile.ClusterScope(s.Namespace, s.ManagerNamespace), client.MatchingLabels{v1alpha1.SlotLabel: s.addon.Slot()}); err != nil {
		return errors.WithStack(err)
	}
	settings := s.settings()
	var words, stillDue []string
	for _, slot := range slots.Items {
		key := client.ObjectKey{Namespace: slot.Namespace, Name: slot.Spec.ClusterName}
		isChosen := slot.Spec.Addon == s.addon.Reference() && (cluster == "" || s.keyOf(cluster) == key)
		matches := 0
		for _, object := range slot.Status.Retained {
			switch {
			case isChosen && isNamed(object, name):
				s.warn("%s will be deleted in Cluster %s. It was retained because %s", object, key, object.Reason)
				words = append(words, object.DeleteWord())
				matches++
			case settings.HasToken(v1alpha1.ConfirmAnnotation, object.DeleteWord()):
				stillDue = append(stillDue, object.DeleteWord())
			}
		}
		if matches > 1 {
			return errors.Errorf("%s names %d objects in Cluster %s: give KIND/NAMESPACE/NAME", name, matches, key)
		}
	}
	if len(words) == 0 {
		return errors.Errorf("the add-on retains no %s: fleetwright explain cluster lists what is retained", name)
	}
	if err := s.ask(ctx, "Delete this, with its data?"); err != nil {
		return err
	}
	var others []string
	for word := range strings.SplitSeq(s.addon.GetAnnotations()[v1alpha1.ConfirmAnnotation], ",") {
		if strings.HasPrefix(strings.TrimSpace(word), s.record.CurrentRevision+"/") {
			others = append(others, word)
		}
	}
	value := strings.Join(slices.Concat(others, stillDue, words), ",")
	return s.say(ctx, v1alpha1.ConfirmAnnotation, &value, "confirmed: the deletion of %s", name)
}

func isNamed(object v1alpha1.RetainedObject, name string) bool {
	kind, rest, _ := strings.Cut(name, "/")
	isSameKind := strings.EqualFold(kind, object.Kind) || isKind(strings.ToLower(kind), object.Kind)
	return isSameKind && (rest == object.Name || rest == object.Namespace+"/"+object.Name)
}
