package cli

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/action"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

const remediationKind = "Remediation"

func (p Program) repairCommand() *cobra.Command {
	return parentCommand("repair", "List incidents, and act on them",
		p.repairListCommand(),
		p.repairHistoryCommand(),
		p.repairApproveCommand(),
		p.repairResumeCommand(),
		p.repairNextCommand(),
		p.incidentCommand("unquarantine", "Put a host back in service, and stop counting its earlier repairs", unquarantine),
		p.incidentCommand("end",
			"End an incident and lift its cordon; a fault that is still there keeps the cordon, and opens a new incident", endIncident),
	)
}

// incidentCommand returns a command about one incident, which the user may also name by its Machine, its Node or its host.
func (p Program) incidentCommand(verb, short string, run func(ctx context.Context, s *session, name string) error) *cobra.Command {
	command := &cobra.Command{
		Use:   verb + " INCIDENT|MACHINE|NODE|HOST",
		Short: short,
		Args:  cobra.ExactArgs(1),
	}

	s := p.newSession(command, func(ctx context.Context, s *session, args []string) error {
		name := withoutKind(args[0])
		if name == "" {
			return errors.New("the name is empty")
		}
		return run(ctx, s, name)
	})
	command.ValidArgsFunction = s.completeOpenIncidents()
	return command
}

func endIncident(ctx context.Context, s *session, name string) error {
	incident, err := s.findOpenIncident(ctx, name)
	if err != nil {
		return err
	}
	return s.act(ctx, action.EndIncident{Incident: client.ObjectKeyFromObject(incident)})
}

func (p Program) repairApproveCommand() *cobra.Command {
	var step string
	command := p.incidentCommand("approve", "Approve the step that an incident waits for", func(ctx context.Context, s *session, name string) error {
		return s.approveStep(ctx, name, step)
	})
	command.Flags().StringVar(&step, "step", "", "A later step to approve in advance, such as Replace")
	return command
}

// approveStep approves the named step, or for "" the step that the incident waits for.
func (s *session) approveStep(ctx context.Context, name, step string) error {
	incident, err := s.findOpenIncident(ctx, name)
	if err != nil {
		return err
	}
	return s.act(ctx, action.ApproveStep{Incident: client.ObjectKeyFromObject(incident), Step: step})
}

func unquarantine(ctx context.Context, s *session, name string) error {
	hosts, err := s.findQuarantinedHosts(ctx, name)
	if err != nil {
		return err
	}
	if len(hosts) == 1 {
		return s.act(ctx, action.UnquarantineHost{Host: client.ObjectKeyFromObject(hosts[0])})
	}

	incident, err := s.findOpenIncident(ctx, name)
	if err != nil && !errors.Is(err, errNoIncident) {
		return err
	}
	if incident != nil && action.IsInQuarantine(incident) {
		return s.act(ctx, action.Unquarantine{Incident: client.ObjectKeyFromObject(incident)})
	}
	return errors.Errorf("%s names %d hosts that are in quarantine: kubectl get hostrecords -n %s shows them",
		name, len(hosts), s.source.Namespace)
}

// findQuarantinedHosts returns the hosts in quarantine that a name stands for.
// The name may be a HostRecord's, a host's ID, or the name of any incident, Machine or Node that the host has had.
func (s *session) findQuarantinedHosts(ctx context.Context, name string) ([]*v1alpha1.HostRecord, error) {
	var hosts v1alpha1.HostRecordList
	if err := s.hub.List(ctx, &hosts, client.InNamespace(s.source.Namespace)); err != nil {
		return nil, errors.WithStack(err)
	}
	incidents, err := s.allIncidents(ctx, name)
	if err != nil {
		return nil, err
	}

	hostIDs := sets.New(name)
	for _, incident := range incidents {
		hostIDs.Insert(incident.Spec.HostID)
	}

	var found []*v1alpha1.HostRecord
	for _, host := range state.Pointers(hosts.Items) {
		hadMachine := slices.ContainsFunc(host.Spec.Incidents, func(past v1alpha1.HostIncident) bool {
			return past.MachineName == name
		})
		isNamed := host.Name == name || hostIDs.Has(host.Spec.HostID) || hadMachine
		if isNamed && host.Spec.QuarantinedAt != nil {
			found = append(found, host)
		}
	}
	return found, nil
}

func (p Program) repairResumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [cluster/]NAME | policy/NAME",
		Short: "Resume the repairs that an open circuit breaker or a pool's failed replacements have stopped",
		Args:  cobra.RangeArgs(1, 2),
	}
	s := p.newSession(command, resumeRepairs)
	command.ValidArgsFunction = s.completeClusters()
	return command
}

func resumeRepairs(ctx context.Context, s *session, args []string) error {
	word, name := splitKind(args...)
	resume := action.ResumeRepairs{Target: client.ObjectKey{Namespace: s.source.Namespace, Name: name}}

	switch word {
	case "policy", "policies", "remediationpolicy", "remediationpolicies":
		resume.IsPolicy = true
	case "", "cluster", "clusters":
	default:
		// The word is not a kind, but a Cluster's namespace.
		resume.Target = s.objectKey(args[0])
	}
	return s.act(ctx, resume)
}
