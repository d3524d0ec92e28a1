package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// listOptions serves both repair list and repair history.
type listOptions struct {
	includeEnded bool
	cluster      string
}

func (p Program) repairListCommand() *cobra.Command {
	return p.incidentListCommand("list", "List the open incidents, and what each waits for", &listOptions{})
}

func (p Program) repairHistoryCommand() *cobra.Command {
	const short = "List open and ended incidents, of all nodes or of one Machine, Node or host"
	return p.incidentListCommand("history", short, &listOptions{includeEnded: true})
}

func (p Program) incidentListCommand(verb, short string, options *listOptions) *cobra.Command {
	command := &cobra.Command{
		Use:   verb + " [NAME]",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
	}

	s := p.newSession(command, options.run)
	s.addAllNamespacesFlag(command)
	command.Flags().StringVar(&options.cluster, "cluster", "", "List only the incidents of this Cluster")
	completeFlag(command, "cluster", s.completeClusters())
	return command
}

func (o *listOptions) run(ctx context.Context, s *session, args []string) error {
	var name string
	if len(args) > 0 {
		name = withoutKind(args[0])
	}
	find := s.openIncidents
	if o.includeEnded {
		find = s.allIncidents
	}
	incidents, err := find(ctx, name)
	if err != nil {
		return err
	}

	incidents = slices.DeleteFunc(incidents, func(incident v1alpha1.Remediation) bool {
		return o.cluster != "" && incident.Spec.ClusterName != o.cluster
	})
	for i := range incidents {
		incidents[i].ManagedFields = nil
		incidents[i].SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(remediationKind))
	}

	list := v1alpha1.RemediationList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: incidents}
	return s.out.print(list, func() { s.printIncidents(incidents) })
}

func (s *session) printIncidents(incidents []v1alpha1.Remediation) {
	if len(incidents) == 0 {
		s.out.line("No incidents found.")
		return
	}

	t := newTable("NAME", "CLUSTER", "NODE", "MODE", "CAUSE", "STEPS", "AGE", "STATE", "MESSAGE")
	for i := range incidents {
		t.addRow(s.incidentRow(&incidents[i])...)
	}
	s.out.printTable(t)
}

func (s *session) incidentRow(incident *v1alpha1.Remediation) []cell {
	spec := &incident.Spec

	var causes []string
	for _, cause := range spec.Causes {
		causes = append(causes, cause.Reason)
	}
	var actions []string
	for _, step := range spec.Steps {
		actions = append(actions, string(step.Action))
	}

	progress := state.IncidentCondition(incident)
	reason := cell{text: cmp.Or(string(spec.Outcome), progress.Reason)}
	if condition.NeedsAPerson(reason.text) {
		reason.colour = red
	}

	return []cell{
		{text: s.displayName(incident.Namespace, incident.Name)},
		{text: spec.ClusterName},
		{text: cmp.Or(spec.NodeName, spec.MachineName)},
		{text: string(spec.Mode)},
		{text: strings.Join(causes, ",")},
		{text: strings.Join(actions, ",")},
		{text: age(&spec.DetectedAt)},
		reason,
		{text: progress.Message},
	}
}
