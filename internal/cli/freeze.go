package cli

import (
	"context"
	stderrors "errors"
	"slices"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// clusterFlags pick Clusters, besides their names.
type clusterFlags struct {
	selector string
	all      bool
}

func (f *clusterFlags) addTo(command *cobra.Command, s *session) {
	command.Flags().StringVarP(&f.selector, "selector", "l", "", "The Clusters with these labels")
	command.Flags().BoolVar(&f.all, "all", false, "Every Cluster in the namespace")
	s.offerAllNamespaces(command)
	command.ValidArgsFunction = s.completeClusters()
}

func (f *clusterFlags) areSet(s *session) bool { return f.all || f.selector != "" || s.allNamespaces }

func (f *clusterFlags) pick(ctx context.Context, s *session, names []string) (clusters []*clusterv1.Cluster, _ error) {
	if len(names) > 1 && isKind(names[0], clusterv1.ClusterKind) {
		names = names[1:]
	}
	if f.areSet(s) == (len(names) > 0) {
		return nil, errors.New("name some Clusters, or else pass --selector, --all or -A")
	}
	for _, name := range names {
		clusters = append(clusters, &clusterv1.Cluster{})
		if err := s.hub.Get(ctx, s.keyOf(name), clusters[len(clusters)-1]); err != nil {
			return nil, errors.WithStack(err)
		}
	}
	if len(names) > 0 {
		return clusters, nil
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return nil, errors.Wrap(err, "--selector")
	}
	var list clusterv1.ClusterList
	if err := s.hub.List(ctx, &list, client.InNamespace(s.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, errors.WithStack(err)
	} else if len(list.Items) == 0 {
		return nil, errors.New("no Cluster is selected")
	}
	for i := range list.Items {
		clusters = append(clusters, &list.Items[i])
	}
	return clusters, nil
}

func (p Program) freeze(freeze bool) *cobra.Command {
	var f clusterFlags
	var scope string
	command := &cobra.Command{Use: "unfreeze [CLUSTER...]", Short: "Lift the freeze of some Clusters or, with none, that of the hub"}
	if freeze {
		command.Use, command.Short = "freeze [CLUSTER...]", "Stop delivery and repair in some Clusters or, with none, on the whole hub"
		command.Example = "  fleetwright freeze\n  fleetwright freeze prod-a --scope repair"
	}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		scopes := map[string][]pause.Scope{"all": {pause.Delivery, pause.Repair}, "delivery": {pause.Delivery}, "repair": {pause.Repair}}[scope]
		if scopes == nil {
			return errors.Errorf("--scope is %q: use delivery, repair or all", scope)
		}
		hub, err := reconcile.GetNamespace(ctx, s.hub, s.ManagerNamespace)
		kind, objects := "Namespace", []client.Object{hub}
		switch {
		case len(args) > 0 || f.areSet(s):
			var clusters []*clusterv1.Cluster
			clusters, err = f.pick(ctx, s, args)
			kind, objects = clusterv1.ClusterKind, nil
			for _, cluster := range clusters {
				objects = append(objects, cluster)
			}
			if still := status.Frozen(hub); !freeze && len(still) > 0 {
				s.warn("The whole hub is frozen for %s. To lift that, name no Cluster", joinScopes(still))
			}
		case command.Flags().Changed("namespace") && s.Namespace != s.ManagerNamespace:
			err = errors.New("with no Cluster this is about the whole hub: drop --namespace, or add --all for that namespace's Clusters")
		case !freeze:
			s.warnOfFrozenClusters(ctx)
		}
		if err != nil {
			return err
		}
		// In an emergency, one Cluster that cannot be written must not spare the rest.
		outcomes, errs := []outcome{}, []error{}
		for _, object := range objects {
			result, err := s.setFreeze(ctx, object, scopes, freeze)
			if errs = append(errs, err); err == nil {
				outcomes = append(outcomes, outcomeOf(kind, object, "%s", result))
			}
		}
		if slices.Contains(scopes, pause.Repair) {
			errs = append(errs, s.settleStandbys(ctx, objects, freeze))
		}
		return stderrors.Join(append(errs, s.report(outcomes...))...)
	})
	f.addTo(command, s)
	command.Flags().StringVar(&scope, "scope", "all", "delivery, repair or all")
	_ = command.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{"delivery", "repair", "all"}, cobra.ShellCompDirectiveNoFileComp)) // It exists.
	return command
}

func (s *session) warnOfFrozenClusters(ctx context.Context) {
	var list clusterv1.ClusterList
	_ = s.hub.List(ctx, &list) // It is only for a warning.
	frozen := slices.DeleteFunc(list.Items, func(cluster clusterv1.Cluster) bool { return len(status.Frozen(&cluster)) == 0 })
	if len(frozen) > 0 {
		s.warn("Clusters with a freeze of their own keep it: %d, such as %s/%s. To lift those too: fleetwright unfreeze -A", len(frozen), frozen[0].Namespace, frozen[0].Name)
	}
}

// setFreeze leaves the other scope as it is.
func (s *session) setFreeze(ctx context.Context, object client.Object, scopes []pause.Scope, freeze bool) (result string, _ error) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		frozen := slices.DeleteFunc(status.Frozen(object), func(scope pause.Scope) bool { return slices.Contains(scopes, scope) })
		if freeze {
			frozen = append(frozen, scopes...)
		}
		value := new("all")
		if result = "is frozen for " + joinScopes(frozen); len(frozen) == 0 {
			value, result = nil, "is not frozen"
		} else if len(frozen) == 1 {
			value = new(string(frozen[0]))
		}
		return s.annotate(ctx, object, v1alpha1.FreezeAnnotation, value, true)
	})
	if object.GetNamespace() == "" {
		result = "stands for the whole hub, which " + result
	}
	return result, err
}
