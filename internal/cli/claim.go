package cli

import (
	"context"
	stderrors "errors"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func (p Program) claim() *cobra.Command {
	var f clusterFlags
	command := &cobra.Command{
		Use: "claim [CLUSTER...]", Short: "Let delivery go on in a cluster that has another owner, or is ahead of this hub",
		Long: "Let delivery go on in a cluster that has another owner, or is ahead of this hub.\n" +
			"The cluster then gets what this hub says. Any other owner holds from then on.",
		Example: "  fleetwright claim prod-a\n  fleetwright claim -A    # after restoring the hub",
	}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		clusters, err := f.pick(ctx, s, args)
		if err != nil {
			return err
		}
		return s.claimClusters(ctx, clusters)
	})
	f.addTo(command, s)
	s.offerYes(command)
	return command
}

func (s *session) claimClusters(ctx context.Context, clusters []*clusterv1.Cluster) error {
	var contested []*clusterv1.Cluster
	var times []time.Time
	for _, cluster := range clusters {
		at, err := s.showContest(ctx, cluster)
		if err != nil {
			return err
		}
		if !at.IsZero() {
			contested, times = append(contested, cluster), append(times, at)
		}
	}
	if len(contested) == 0 {
		return errors.New("no Cluster here waits for a claim: none reports OwnedElsewhere or ClusterAhead")
	}
	if err := s.ask(ctx, "Give these clusters what this hub says, and delete what it does not have?"); err != nil {
		return err
	}
	outcomes, errs := []outcome{}, []error{}
	for i, cluster := range contested {
		err := s.annotate(ctx, cluster, v1alpha1.ClaimAnnotation, new(times[i].UTC().Format(metav1.RFC3339Micro)), false)
		errs = append(errs, err)
		if err == nil {
			outcomes = append(outcomes, outcomeOf(clusterv1.ClusterKind, cluster, "is claimed"))
		}
	}
	return stderrors.Join(append(errs, s.report(outcomes...))...)
}

// showContest prints what a Cluster's slots hold for, and returns the time that a
// claim must have. It takes that from the status, and not from this machine's clock.
func (s *session) showContest(ctx context.Context, cluster *clusterv1.Cluster) (latest time.Time, _ error) {
	var slots v1alpha1.ClusterAddonList
	if err := s.hub.List(ctx, &slots, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return latest, errors.WithStack(err)
	}
	for _, slot := range slots.Items {
		at := slot.Status.ContestedAt
		if at == nil {
			continue
		}
		state, _ := condition.Get(slot.Status.Conditions, slot.Status.ObservedGeneration)
		s.warn("Cluster %s, slot %s: %s", client.ObjectKeyFromObject(cluster), slot.Spec.Slot, state.Message)
		if at.After(latest) {
			latest = at.Time
		}
	}
	return latest, nil
}
