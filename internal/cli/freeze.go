package cli

import (
	"context"
	stderrors "errors"
	"slices"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// freezeOptions serves both freeze and unfreeze.
type freezeOptions struct {
	// freeze is false for unfreeze.
	freeze   bool
	clusters clusterFlags
	scope    string
	command  *cobra.Command
}

func (p Program) freezeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "freeze [CLUSTER...]",
		Short:   "Stop delivery and repair in some Clusters, or on the whole hub if none is named",
		Example: "  fleetwright freeze\n  fleetwright freeze prod-a --scope repair",
	}
	options := &freezeOptions{freeze: true}
	options.bind(p, command)
	return command
}

func (p Program) unfreezeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "unfreeze [CLUSTER...]",
		Short: "Lift the freeze of some Clusters, or the freeze of the hub if none is named",
	}
	options := &freezeOptions{freeze: false}
	options.bind(p, command)
	return command
}

// bind gives a command its flags, and makes it run with these options.
func (o *freezeOptions) bind(p Program, command *cobra.Command) {
	o.command = command
	s := p.newSession(command, o.run)
	o.clusters.addTo(command, s)
	command.Flags().StringVar(&o.scope, "scope", "all", "What to act on: delivery, repair or all")
	completeFlag(command, "scope", completeWords("delivery", "repair", "all"))
}

func parseScope(flag string) ([]pause.Scope, error) {
	switch flag {
	case "all":
		return []pause.Scope{pause.Delivery, pause.Repair}, nil
	case "delivery":
		return []pause.Scope{pause.Delivery}, nil
	case "repair":
		return []pause.Scope{pause.Repair}, nil
	}
	return nil, errors.Errorf("--scope is %q: use delivery, repair or all", flag)
}

func (o *freezeOptions) run(ctx context.Context, s *session, args []string) error {
	scopes, err := parseScope(o.scope)
	if err != nil {
		return err
	}

	var targets []client.Object
	if len(args) > 0 || o.clusters.areSet(s) {
		targets, err = o.clusterTargets(ctx, s, args)
	} else {
		targets, err = o.hubTarget(ctx, s)
	}
	if err != nil {
		return err
	}

	// In an emergency, one Cluster that cannot be written must not keep the rest from being frozen.
	outcomes := []outcome{}
	var errs []error
	for _, target := range targets {
		frozen, err := s.setFreeze(ctx, target, scopes, o.freeze)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		outcomes = append(outcomes, freezeOutcome(target, frozen))
	}

	if slices.Contains(scopes, pause.Repair) {
		errs = append(errs, s.updateStandbys(ctx, targets, o.freeze))
	}
	errs = append(errs, s.out.printOutcomes(outcomes...))
	return stderrors.Join(errs...)
}

// clusterTargets returns the selected Clusters.
func (o *freezeOptions) clusterTargets(ctx context.Context, s *session, args []string) ([]client.Object, error) {
	if !o.freeze {
		s.warnOfFrozenHub(ctx)
	}

	clusters, err := o.clusters.selectClusters(ctx, s, args)
	if err != nil {
		return nil, err
	}
	var targets []client.Object
	for _, cluster := range clusters {
		targets = append(targets, cluster)
	}
	return targets, nil
}

// hubTarget returns the manager's Namespace, which stands for the whole hub.
func (o *freezeOptions) hubTarget(ctx context.Context, s *session) ([]client.Object, error) {
	namesOtherNamespace := o.command.Flags().Changed("namespace") && s.source.Namespace != s.source.ManagerNamespace
	if namesOtherNamespace {
		return nil, errors.New("with no Cluster this is about the whole hub: drop --namespace, or add --all for that namespace's Clusters")
	}
	if !o.freeze {
		s.warnOfFrozenClusters(ctx)
	}

	hub, err := s.hubNamespace(ctx)
	if err != nil {
		return nil, err
	}
	return []client.Object{hub}, nil
}

func (s *session) warnOfFrozenHub(ctx context.Context) {
	hub, _ := s.hubNamespace(ctx) // A tenant may not be able to read it, and it is only for a warning.
	frozen := status.Frozen(hub)
	if len(frozen) > 0 {
		s.out.warn("The whole hub is frozen for %s. To lift that, name no Cluster", describeScopes(frozen))
	}
}

func (s *session) warnOfFrozenClusters(ctx context.Context) {
	var list clusterv1.ClusterList
	_ = s.hub.List(ctx, &list) // It is only for a warning.

	frozen := slices.DeleteFunc(list.Items, func(cluster clusterv1.Cluster) bool {
		return len(status.Frozen(&cluster)) == 0
	})
	if len(frozen) > 0 {
		s.out.warn("Clusters with a freeze of their own keep it: %d, such as %s/%s. To lift those too: fleetwright unfreeze -A",
			len(frozen), frozen[0].Namespace, frozen[0].Name)
	}
}

// setFreeze freezes or unfreezes some scopes of an object, and leaves any other scope as it is.
// It returns the scopes that are frozen afterwards.
func (s *session) setFreeze(ctx context.Context, object client.Object, scopes []pause.Scope, freeze bool) ([]pause.Scope, error) {
	var frozen []pause.Scope
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}

		frozen = slices.DeleteFunc(status.Frozen(object), func(scope pause.Scope) bool {
			return slices.Contains(scopes, scope)
		})
		if freeze {
			frozen = append(frozen, scopes...)
		}
		return s.annotateAtVersion(ctx, object, object.GetResourceVersion(), v1alpha1.FreezeAnnotation, freezeValue(frozen))
	})
	return frozen, err
}

// freezeValue returns the value of the freeze annotation, or nil if nothing is frozen.
func freezeValue(frozen []pause.Scope) *string {
	switch len(frozen) {
	case 0:
		return nil
	case 1:
		return new(string(frozen[0]))
	}
	return new("all")
}

// freezeOutcome says what is frozen on a Cluster, or on the manager's Namespace.
func freezeOutcome(object client.Object, frozen []pause.Scope) outcome {
	result := "is not frozen"
	if len(frozen) > 0 {
		result = "is frozen for " + describeScopes(frozen)
	}

	if _, isHub := object.(*corev1.Namespace); isHub {
		return newOutcome("Namespace", object, "(the whole hub) "+result)
	}
	return newOutcome(clusterv1.ClusterKind, object, result)
}

// describeScopes words a list of one or both scopes.
func describeScopes(scopes []pause.Scope) string {
	if len(scopes) == 1 {
		return string(scopes[0])
	}
	return "delivery and repair"
}
