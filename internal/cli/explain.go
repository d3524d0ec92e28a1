package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

func (p Program) explain() *cobra.Command {
	command := &cobra.Command{
		Use: "explain cluster|machine NAME", Short: "Say why a Cluster or a Machine is as it is, what it waits for, and what to do", Args: cobra.RangeArgs(1, 2),
		Example: "  fleetwright explain cluster prod-a\n  fleetwright explain machine/prod-a-workers-x7k2p    # or its Node's name",
	}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		kind, name := splitName(args)
		if !isKind(kind, "Cluster") && !isKind(kind, "Machine") {
			return errors.New("say what to explain: cluster NAME or machine NAME")
		}
		key := s.keyOf(name)
		s.Namespace = key.Namespace
		fleet, err := s.Load(ctx)
		if err != nil {
			return err
		}
		var explanation *status.Explanation
		if isKind(kind, "Machine") {
			explanation, err = s.explainMachine(ctx, fleet, key.Name)
		} else if i := slices.IndexFunc(fleet.Clusters, func(c *status.Cluster) bool { return c.Key() == key }); i >= 0 {
			explanation = fleet.ExplainCluster(fleet.Clusters[i])
		} else {
			err = errors.Errorf("namespace %s has no Cluster %s", key.Namespace, key.Name)
		}
		if err != nil {
			return err
		}
		return s.emit(explanation, func() { s.printExplanation(explanation) })
	})
	command.ValidArgsFunction = func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return []string{"cluster", "machine"}, cobra.ShellCompDirectiveNoFileComp
		} else if isKind(args[0], "Machine") {
			return s.completeKind(clusterv1.GroupVersion, "Machine")(command, args, prefix)
		}
		return s.completeClusters()(command, args, prefix)
	}
	return command
}

func (s *session) explainMachine(ctx context.Context, fleet *status.Fleet, name string) (*status.Explanation, error) {
	var hosts v1alpha1.HostRecordList
	if err := s.hub.List(ctx, &hosts, client.InNamespace(s.Namespace)); err != nil {
		return nil, errors.WithStack(err)
	}
	var byNode []string
	var found *status.Explanation
	for _, c := range fleet.Clusters {
		if slices.ContainsFunc(c.Machines, func(machine *clusterv1.Machine) bool { return machine.Name == name }) ||
			slices.ContainsFunc(fleet.Incidents, func(incident *v1alpha1.Remediation) bool {
				return incident.Spec.MachineName == name && incident.Spec.ClusterName == c.Cluster.Name
			}) {
			return fleet.ExplainMachine(c, name, hosts.Items), nil
		}
		for _, machine := range c.Machines {
			if machine.Status.NodeRef.Name == name {
				byNode, found = append(byNode, machine.Name), fleet.ExplainMachine(c, machine.Name, hosts.Items)
			}
		}
	}
	if len(byNode) > 1 {
		return nil, errors.Errorf("several Machines have a Node %s: %s", name, strings.Join(byNode, ", "))
	} else if found == nil {
		return nil, errors.Errorf("namespace %s has no Machine %s, and no record of one", s.Namespace, name)
	}
	return found, nil
}

func (s *session) printExplanation(e *status.Explanation) {
	s.lineIn(bold, "%s %s/%s", e.Kind, e.Namespace, e.Name)
	s.printManager(e.Manager)
	if e.Manager.State == status.Running {
		s.line("The manager keeps this up to date, and was last heard from %s ago.", age(e.Manager.LastSeen))
	}
	if e.ClusterLastSeen != nil {
		s.lineIn(yellow, "The cluster last answered %s ago. Nothing known of it is newer.", age(e.ClusterLastSeen))
	}
	for _, finding := range e.Findings {
		var since string
		if finding.Since != nil {
			since = ", for " + age(finding.Since)
		}
		_, _ = fmt.Fprintf(s.out, "\n%s: %s%s\n", s.paint(bold, finding.About), s.paint(colourOf(finding.Phase), finding.Reason), since)
		for _, text := range append([]string{finding.Message}, finding.Details...) {
			if text != "" {
				s.line("  %s", strings.ReplaceAll(text, "\n", "\n  "))
			}
		}
	}
}
