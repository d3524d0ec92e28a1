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

func (p Program) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "explain cluster|machine NAME",
		Short:   "Explain the state of a Cluster or a Machine, what it waits for, and what to do",
		Example: "  fleetwright explain cluster prod-a\n  fleetwright explain machine/prod-a-workers-x7k2p    # or its Node's name",
		Args:    cobra.RangeArgs(1, 2),
	}

	s := p.newSession(command, runExplain)
	command.ValidArgsFunction = func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var complete cobra.CompletionFunc
		switch {
		case len(args) == 0:
			complete = completeWords("cluster", "machine")
		case isKind(args[0], "Machine"):
			complete = s.completeKind(clusterv1.GroupVersion.WithKind("Machine"))
		default:
			complete = s.completeClusters()
		}
		return complete(command, args, prefix)
	}
	return command
}

func runExplain(ctx context.Context, s *session, args []string) error {
	kind, name := splitKind(args...)
	if !isKind(kind, "Cluster") && !isKind(kind, "Machine") {
		return errors.New("say what to explain: cluster NAME or machine NAME")
	}

	key := s.objectKey(name)
	s.source.Namespace = key.Namespace
	fleet, err := s.source.Load(ctx)
	if err != nil {
		return err
	}

	var explanation *status.Explanation
	if isKind(kind, "Machine") {
		explanation, err = s.explainMachine(ctx, fleet, key.Name)
	} else {
		explanation, err = explainCluster(fleet, key)
	}
	if err != nil {
		return err
	}
	return s.out.print(explanation, func() { s.printExplanation(explanation) })
}

func explainCluster(fleet *status.Fleet, key client.ObjectKey) (*status.Explanation, error) {
	for _, cluster := range fleet.Clusters {
		if cluster.Key() == key {
			return fleet.ExplainCluster(cluster), nil
		}
	}
	return nil, errors.Errorf("namespace %s has no Cluster %s", key.Namespace, key.Name)
}

// explainMachine explains the Machine with this name, which may be gone, or else the Machine whose Node has the name.
func (s *session) explainMachine(ctx context.Context, fleet *status.Fleet, name string) (*status.Explanation, error) {
	var hosts v1alpha1.HostRecordList
	if err := s.hub.List(ctx, &hosts, client.InNamespace(s.source.Namespace)); err != nil {
		return nil, errors.WithStack(err)
	}

	for _, cluster := range fleet.Clusters {
		hasIncident := slices.ContainsFunc(fleet.Incidents, func(incident *v1alpha1.Remediation) bool {
			return incident.Spec.MachineName == name && incident.Spec.ClusterName == cluster.Key().Name
		})
		if hasIncident || cluster.Machine(name) != nil {
			return fleet.ExplainMachine(cluster, name, hosts.Items), nil
		}
	}

	var machineNames []string
	var clusterOfNode *status.Cluster
	for _, cluster := range fleet.Clusters {
		for _, machine := range cluster.Machines {
			if machine.Status.NodeRef.Name == name {
				machineNames = append(machineNames, machine.Name)
				clusterOfNode = cluster
			}
		}
	}
	switch len(machineNames) {
	case 0:
		return nil, errors.Errorf("namespace %s has no Machine %s, and no record of one", s.source.Namespace, name)
	case 1:
		return fleet.ExplainMachine(clusterOfNode, machineNames[0], hosts.Items), nil
	}
	return nil, errors.Errorf("several Machines have a Node %s: %s", name, strings.Join(machineNames, ", "))
}

func (s *session) printExplanation(e *status.Explanation) {
	s.out.colouredLine(bold, "%s %s/%s", e.Kind, e.Namespace, e.Name)
	s.printManagerWarning(e.Manager)
	if e.Manager.State == status.Running {
		s.out.line("The manager keeps this up to date, and was last heard from %s ago.", age(e.Manager.LastSeen))
	}
	if e.ClusterLastSeen != nil {
		s.out.colouredLine(yellow, "The cluster last answered %s ago. Nothing known of it is newer.", age(e.ClusterLastSeen))
	}
	for _, finding := range e.Findings {
		s.out.printFinding(finding)
	}
}

func (p *printer) printFinding(finding status.Finding) {
	heading := p.paint(bold, finding.About) + ": " + p.paint(phaseColour(finding.Phase), finding.Reason)
	if finding.Since != nil {
		heading += ", for " + age(finding.Since)
	}
	_, _ = fmt.Fprintf(p.stdout, "\n%s\n", heading)

	paragraphs := append([]string{finding.Message}, finding.Details...)
	for _, text := range paragraphs {
		if text != "" {
			p.line("  %s", strings.ReplaceAll(text, "\n", "\n  "))
		}
	}
}
