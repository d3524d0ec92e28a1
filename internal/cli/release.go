package cli

import (
	"context"
	stderrors "errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/remote"
)

// handbackFlags are those that release and uninstall share.
type handbackFlags struct{ dryRun, skipUnhealthy bool }

func (f *handbackFlags) addTo(command *cobra.Command, s *session) {
	s.offerYes(command)
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "Only say what would happen")
	command.Flags().BoolVar(&f.skipUnhealthy, "skip-unhealthy", false, "Keep every unhealthy Machine from Cluster API, and not only those that Fleetwright was holding")
}

func (p Program) release() *cobra.Command {
	var picked clusterFlags
	var f handbackFlags
	var undo bool
	command := &cobra.Command{
		Use: "release CLUSTER...", Short: "Hand some Clusters' health checks back to Cluster API",
		Long: "Hand some Clusters' MachineHealthChecks back to Cluster API's own controller, and keep every policy off them until --undo.\n" +
			"It says what that controller would do next, and asks first. It needs no manager.",
		Example: "  fleetwright release prod-a\n  fleetwright release -A --dry-run",
	}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		clusters, err := picked.pick(ctx, s, args)
		if err != nil {
			return err
		} else if undo {
			return s.takeOverAgain(ctx, clusters)
		}
		plan := func() ([]*handback.Plan, error) { return s.planHandback(ctx, clusters, f) }
		plans, err := plan()
		if err != nil {
			return err
		}
		if err := s.emit(plans, func() { s.printPlans(plans) }); err != nil || f.dryRun {
			return err
		}
		if err := s.ask(ctx, "Hand these Clusters back?"); err != nil {
			return err
		}
		// The answer may have been long in coming.
		if !s.yes {
			if plans, err = plan(); err != nil {
				return err
			}
		}
		var errs []error
		for i, cluster := range clusters {
			// Or a manager would claim the health checks again.
			err := s.annotate(ctx, cluster, v1alpha1.HandedBackAnnotation, new("true"), false)
			if err == nil {
				err = plans[i].CarryOut(ctx, s.hub)
			}
			if errs = append(errs, err); err == nil && s.format == "" {
				s.line("cluster/%s handed back", cluster.Name)
			}
		}
		return stderrors.Join(errs...)
	})
	picked.addTo(command, s)
	f.addTo(command, s)
	command.Flags().BoolVar(&undo, "undo", false, "Let policies have the Clusters again")
	command.MarkFlagsMutuallyExclusive("undo", "dry-run")
	return command
}

func (s *session) takeOverAgain(ctx context.Context, clusters []*clusterv1.Cluster) error {
	var outcomes []outcome
	for _, cluster := range clusters {
		if err := s.annotate(ctx, cluster, v1alpha1.HandedBackAnnotation, nil, false); err != nil {
			return err
		}
		outcomes = append(outcomes, outcomeOf(clusterv1.ClusterKind, cluster, "is open to policies again"))
	}
	return s.report(outcomes...)
}

// planHandback returns one for each of these Clusters, in their order.
func (s *session) planHandback(ctx context.Context, clusters []*clusterv1.Cluster, f handbackFlags) ([]*handback.Plan, error) {
	source := s.Source
	if source.Namespace = clusters[0].Namespace; slices.ContainsFunc(clusters, func(c *clusterv1.Cluster) bool { return c.Namespace != source.Namespace }) {
		source.Namespace = ""
	}
	fleet, err := source.Load(ctx)
	if err != nil {
		return nil, err
	}
	byKey := map[client.ObjectKey]*status.Cluster{}
	for _, c := range fleet.Clusters {
		byKey[c.Key()] = c
	}
	plans := make([]*handback.Plan, len(clusters))
	var group errgroup.Group
	group.SetLimit(64)
	for i, cluster := range clusters {
		group.Go(func() error {
			if plans[i] = (&handback.Plan{Namespace: cluster.Namespace, Cluster: cluster.Name}); byKey[client.ObjectKeyFromObject(cluster)] != nil {
				plans[i] = s.planFor(ctx, byKey[client.ObjectKeyFromObject(cluster)], f)
			}
			return nil
		})
	}
	return plans, group.Wait()
}

func (s *session) planFor(ctx context.Context, c *status.Cluster, f handbackFlags) *handback.Plan {
	evidence := handback.Evidence{ClusterPolicy: c.ClusterPolicy, Machines: c.Machines, Now: time.Now(), SkipUnhealthy: f.skipUnhealthy}
	if c.Claimant() == "" {
		return handback.NewPlan(evidence)
	}
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	var nodes []*corev1.Node
	direct, err := remote.NewDirect(ctx, s.hub, c.Key(), 10*time.Second)
	if err == nil {
		nodes, err = direct.Nodes(ctx)
	}
	if err != nil {
		plan := handback.NewPlan(evidence)
		plan.Warnings = append(plan.Warnings, "Its Nodes cannot be read, so this goes by the Machines' condition NodeReady alone: "+err.Error())
		return plan
	}
	evidence.Nodes = map[string]*corev1.Node{}
	for _, node := range nodes {
		evidence.Nodes[node.Name] = node
	}
	return handback.NewPlan(evidence)
}

func (s *session) printPlans(plans []*handback.Plan) {
	var quiet int
	for _, plan := range plans {
		if len(plan.HealthChecks)+len(plan.Machines)+len(plan.Warnings) == 0 {
			quiet++
			continue
		}
		s.lineIn(bold, "Cluster %s/%s", plan.Namespace, plan.Cluster)
		if len(plan.HealthChecks) > 0 {
			s.line("  Health checks to hand back: %s", strings.Join(plan.HealthChecks, ", "))
		}
		for _, forecast := range plan.Machines {
			if forecast.Fate == handback.Skipped {
				s.lineIn(yellow, "  %s: %s. It gets %s, and stock leaves it alone until you remove that", forecast.Machine, forecast.Message, clusterv1.MachineSkipRemediationAnnotation)
			} else {
				s.lineIn(red, "  %s: %s", forecast.Machine, forecast.Message)
			}
		}
		if len(plan.Machines) == 0 {
			s.lineIn(green, "  Stock finds no Machine to repair")
		}
		for _, warning := range plan.Warnings {
			s.lineIn(yellow, "  %s", warning)
		}
	}
	if quiet > 0 {
		s.line("Clusters with no health check that is claimed: %d", quiet)
	}
}
