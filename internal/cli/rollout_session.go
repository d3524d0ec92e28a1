package cli

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// addonSession is a session about one add-on. It writes only annotations, which GitOps tools leave alone.
type addonSession struct {
	*session
	addon status.Addon
	// rollout is the spec of the add-on's AddonRollout. It is empty if there is none yet.
	rollout v1alpha1.AddonRolloutSpec
}

// newAddonSession makes a command take an add-on as its argument, and load the add-on before it calls run.
func (p Program) newAddonSession(command *cobra.Command, run func(context.Context, *addonSession) error) *session {
	command.Use += " [KIND/]NAME"
	command.Args = cobra.RangeArgs(1, 2)

	s := p.newSession(command, func(ctx context.Context, s *session, args []string) error {
		found, err := s.findAddon(ctx, args)
		if err != nil {
			return err
		}

		var rollout v1alpha1.AddonRollout
		key := client.ObjectKey{Namespace: s.source.Namespace, Name: names.AddonRollout(found.Reference())}
		err = s.hub.Get(ctx, key, &rollout)
		if client.IgnoreNotFound(err) != nil {
			return errors.WithStack(err)
		}
		return run(ctx, &addonSession{session: s, addon: found, rollout: rollout.Spec})
	})
	command.ValidArgsFunction = s.completeAddons()
	return s
}

// findAddon returns the one add-on that KIND NAME, KIND/NAME or NAME stands for.
func (s *session) findAddon(ctx context.Context, args []string) (status.Addon, error) {
	all, err := s.source.Addons(ctx, s.source.Namespace)
	if err != nil {
		return status.Addon{}, err
	}

	kind, name := splitKind(args...)
	var found []status.Addon
	for _, candidate := range all {
		isOfKind := kind == "" || isKind(kind, candidate.Kind.Name)
		if isOfKind && candidate.GetName() == name {
			found = append(found, candidate)
		}
	}

	switch len(found) {
	case 0:
		return status.Addon{}, errors.Errorf("namespace %s has no add-on %s: fleetwright status lists them",
			s.source.Namespace, strings.Join(args, "/"))
	case 1:
		return found[0], nil
	}
	return status.Addon{}, errors.Errorf("several add-ons are named %s: give the kind too, as in %s/%s",
		name, strings.ToLower(found[0].Kind.Name), name)
}

// annotateAddon sets an annotation for the manager to act on, or removes it for nil, and prints the result.
func (s *addonSession) annotateAddon(ctx context.Context, key string, value *string, result string) error {
	hub, err := s.hubNamespace(ctx)
	if err == nil && pause.Freezes(hub, pause.Delivery) {
		s.out.warn("Delivery is frozen on the whole hub, so no cluster changes until: fleetwright unfreeze --scope delivery")
	}
	return s.request(ctx, s.addon.Addon, key, value, newOutcome(s.addon.Kind.Name, s.addon.Addon, result))
}

// settings returns the add-on's waves, with the approvals and confirmations in its annotations.
func (s *addonSession) settings() *waves.Settings {
	return waves.NewSettings(s.addon.GetAddonSpec().Rollout, s.addon.Reference(), s.addon.GetAnnotations())
}

// listSlots returns the ClusterAddons of the add-on's slot in all the Clusters that it can reach. Other add-ons may fill some of them.
func (s *addonSession) listSlots(ctx context.Context) ([]v1alpha1.ClusterAddon, error) {
	var slots v1alpha1.ClusterAddonList
	reach := reconcile.ClusterScope(s.source.Namespace, s.source.ManagerNamespace)
	err := s.hub.List(ctx, &slots, reach, client.MatchingLabels{v1alpha1.SlotLabel: s.addon.Slot()})
	return slots.Items, errors.WithStack(err)
}

// findRevision returns the one revision in the add-on's history that starts with a prefix, as Git does for commits.
func (s *addonSession) findRevision(prefix string) (string, error) {
	var found []string
	for _, record := range s.rollout.History {
		if strings.HasPrefix(record.Revision, prefix) {
			found = append(found, record.Revision)
		}
	}
	if len(found) != 1 {
		return "", errors.Errorf("%q names %d of the add-on's revisions: fleetwright rollout history lists them", prefix, len(found))
	}
	return found[0], nil
}
