package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

func (p Program) repair() *cobra.Command {
	return group("repair", "Follow and answer incidents",
		p.listIncidents("list", "List the open incidents, and what each waits for", false),
		p.listIncidents("history", "List all incidents on record, or those of one Machine, Node or host", true),
		p.approveStep(), p.resumeRepairs(),
		p.answer("next", "Give up an incident's current step for the next", nextStep),
		p.answer("unquarantine", "Put a host back in service, and forgive its history", unquarantine),
		p.answer("end", "End an incident and lift its cordon; a fault that is still there keeps the cordon, and opens a new incident", func(ctx context.Context, s *session, name string) error {
			incident, err := s.openIncident(ctx, name)
			if err != nil {
				return err
			}
			return s.request(ctx, incident, v1alpha1.ReleaseAnnotation, new("true"), outcomeOf("Remediation", incident, "released"))
		}))
}

// incidents returns those that a name is about, or all for "", oldest first.
func (s *session) incidents(ctx context.Context, name string, ended bool) ([]v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	err := s.hub.List(ctx, &list, client.InNamespace(s.Namespace))
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.Remediation) int { return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time) })
	return slices.DeleteFunc(append([]v1alpha1.Remediation{}, list.Items...), func(incident v1alpha1.Remediation) bool {
		spec := &incident.Spec
		return spec.EndedAt != nil && !ended || name != "" && !slices.Contains([]string{incident.Name, spec.MachineName, spec.NodeName, spec.HostID}, name)
	}), errors.WithStack(err)
}

var errNoIncident = errors.New("fleetwright repair list shows those that are open")

func (s *session) openIncident(ctx context.Context, name string) (*v1alpha1.Remediation, error) {
	found, err := s.incidents(ctx, name, false)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errors.Wrapf(errNoIncident, "no open incident in namespace %s is about %s", s.Namespace, name)
	case len(found) > 1:
		return nil, errors.Errorf("several open incidents are about %s: name one, such as %s", name, found[0].Name)
	}
	return &found[0], nil
}

// withoutKind drops the kind that kubectl prints before a name. A host's ID may have slashes of its own.
func withoutKind(name string) string {
	if kind, rest := splitName([]string{name}); isKind(kind, "Remediation") || isKind(kind, "Machine") || isKind(kind, "Node") || isKind(kind, "HostRecord") {
		return rest
	}
	return name
}

func (p Program) listIncidents(verb, short string, ended bool) *cobra.Command {
	var cluster string
	command := &cobra.Command{Use: verb + " [NAME]", Short: short, Args: cobra.MaximumNArgs(1)}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		found, err := s.incidents(ctx, withoutKind(strings.Join(args, "")), ended)
		if err != nil {
			return err
		}
		list := v1alpha1.RemediationList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
		list.Items = slices.DeleteFunc(found, func(incident v1alpha1.Remediation) bool { return cluster != "" && incident.Spec.ClusterName != cluster })
		rows := [][]cell{cells("NAME", "CLUSTER", "NODE", "MODE", "CAUSE", "STEPS", "AGE", "STATE", "MESSAGE")}
		for i := range list.Items {
			list.Items[i].ManagedFields = nil
			list.Items[i].SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Remediation"))
			rows = append(rows, s.incidentRow(&list.Items[i]))
		}
		return s.emit(list, func() {
			if len(list.Items) == 0 {
				s.line("No incidents found.")
			} else {
				s.table(rows)
			}
		})
	})
	s.offerAllNamespaces(command)
	command.Flags().StringVar(&cluster, "cluster", "", "Only those of this Cluster")
	_ = command.RegisterFlagCompletionFunc("cluster", s.completeClusters()) // It exists.
	return command
}

func (s *session) incidentRow(incident *v1alpha1.Remediation) []cell {
	spec, said := &incident.Spec, state.StateOfIncident(incident)
	var causes, steps []string
	for _, cause := range spec.Causes {
		causes = append(causes, cause.Reason)
	}
	for _, step := range spec.Steps {
		steps = append(steps, string(step.Action))
	}
	state := cell{text: cmp.Or(string(spec.Outcome), said.Reason)}
	if condition.NeedsAPerson(state.text) {
		state.colour = red
	}
	return append(cells(s.qualify(incident.Namespace, incident.Name), spec.ClusterName, cmp.Or(spec.NodeName, spec.MachineName), string(spec.Mode),
		strings.Join(causes, ","), strings.Join(steps, ","), age(&spec.DetectedAt)), state, cell{text: said.Message})
}

// answer returns a command about one incident, which its Machine, its Node or its host may name too.
func (p Program) answer(verb, short string, run func(context.Context, *session, string) error) *cobra.Command {
	command := &cobra.Command{Use: verb + " INCIDENT|MACHINE|NODE|HOST", Short: short, Args: cobra.ExactArgs(1)}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		if name := withoutKind(args[0]); name != "" {
			return run(ctx, s, name)
		}
		return errors.New("the name is empty")
	})
	command.ValidArgsFunction = s.completer(func(ctx context.Context) (names []string) {
		open, _ := s.incidents(ctx, "", false)
		for _, incident := range open {
			names = append(names, incident.Name)
		}
		return names
	})
	return command
}

func (p Program) approveStep() *cobra.Command {
	var wanted string
	command := p.answer("approve", "Approve the step that an incident waits for", func(ctx context.Context, s *session, name string) error {
		incident, err := s.openIncident(ctx, name)
		if err != nil {
			return err
		}
		steps, said := incident.Spec.Plan.Steps, state.StateOfIncident(incident)
		i := slices.IndexFunc(steps, func(step v1alpha1.RepairStep) bool {
			return wanted == "" || strings.EqualFold(wanted, string(step.Action))
		})
		// A control plane that is too small asks for approval too.
		if wanted == "" && said.Reason != v1alpha1.WaitingForApprovalReason && !strings.Contains(said.Message, v1alpha1.ApproveAnnotation) {
			return errors.Errorf("%s is %s, and waits for no approval: to approve a later step, name it with --step", incident.Name, said.Reason)
		} else if i < 0 {
			return errors.Errorf("%s has no step %s ahead", incident.Name, wanted)
		}
		approved := incident.Annotations[v1alpha1.ApproveAnnotation]
		if !incident.Approves(steps[i].Action) {
			approved = strings.TrimPrefix(approved+","+string(steps[i].Action), ",")
		}
		return s.request(ctx, incident, v1alpha1.ApproveAnnotation, &approved, outcomeOf("Remediation", incident, "approved: %s", steps[i].Action))
	})
	command.Flags().StringVar(&wanted, "step", "", "A step to approve ahead of its time, such as Replace")
	return command
}

func nextStep(ctx context.Context, s *session, name string) error {
	incident, err := s.openIncident(ctx, name)
	if err != nil {
		return err
	}
	if err := steps.CheckNext(&incident.Spec); err != nil {
		return errors.Errorf("%s has no next step, since %s: to end it, run fleetwright repair end", incident.Name, err)
	}
	current, next := incident.Spec.Plan.Steps[0].Action, incident.Spec.Plan.Steps[1].Action
	return s.request(ctx, incident, v1alpha1.NextAnnotation, new(string(current)), outcomeOf("Remediation", incident, "gives up %s for %s", current, next))
}

func unquarantine(ctx context.Context, s *session, name string) error {
	var hosts v1alpha1.HostRecordList
	if err := s.hub.List(ctx, &hosts, client.InNamespace(s.Namespace)); err != nil {
		return errors.WithStack(err)
	}
	known, err := s.incidents(ctx, name, true)
	if err != nil {
		return err
	}
	held := slices.DeleteFunc(hosts.Items, func(host v1alpha1.HostRecord) bool {
		return host.Spec.QuarantinedAt == nil || host.Name != name && host.Spec.HostID != name &&
			!slices.ContainsFunc(known, func(incident v1alpha1.Remediation) bool { return incident.Spec.HostID == host.Spec.HostID }) &&
			!slices.ContainsFunc(host.Spec.Incidents, func(past v1alpha1.HostIncident) bool { return past.MachineName == name })
	})
	if len(held) == 1 {
		name = held[0].Spec.HostID
	}
	switch incident, err := s.openIncident(ctx, name); {
	case err == nil && (len(held) == 1 || state.StateOfIncident(incident).Reason == v1alpha1.QuarantinedReason):
		return s.request(ctx, incident, v1alpha1.ReleaseAnnotation, new("true"), outcomeOf("Remediation", incident, "released from quarantine"))
	case err != nil && !errors.Is(err, errNoIncident):
		return err
	case len(held) != 1:
		return errors.Errorf("%s names %d hosts that are in quarantine: kubectl get hostrecords -n %s shows them", name, len(held), s.Namespace)
	}
	// A host with no Machine has no incident to release.
	held[0].Spec.QuarantinedAt, held[0].Spec.ReleasedAt = nil, new(metav1.Now())
	if err := s.hub.Update(ctx, &held[0]); err != nil {
		return errors.WithStack(err)
	}
	return s.report(outcomeOf("HostRecord", &held[0], "released from quarantine"))
}

func (p Program) resumeRepairs() *cobra.Command {
	command := &cobra.Command{Use: "resume [cluster/]NAME | policy/NAME", Short: "Let repairs go on behind an open breaker, or in a pool that has stopped", Args: cobra.RangeArgs(1, 2)}
	s := p.session(command, func(ctx context.Context, s *session, args []string) error {
		var object client.Object = &clusterv1.Cluster{}
		kind, name := splitName(args)
		key := client.ObjectKey{Namespace: s.Namespace, Name: name}
		switch {
		case slices.Contains([]string{"policy", "policies", "remediationpolicy", "remediationpolicies"}, kind):
			kind, object = "RemediationPolicy", &v1alpha1.RemediationPolicy{}
		case kind == "" || isKind(kind, clusterv1.ClusterKind):
			kind = clusterv1.ClusterKind
		default:
			kind, key = clusterv1.ClusterKind, s.keyOf(args[0])
		}
		if err := s.hub.Get(ctx, key, object); err != nil {
			return errors.WithStack(err)
		}
		// Rounded up, so that it covers a failure of this very second.
		now := time.Now().Add(time.Second).UTC().Format(time.RFC3339)
		return s.request(ctx, object, v1alpha1.ResumeAnnotation, &now, outcomeOf(kind, object, "resumed: failures until now no longer hold its repairs"))
	})
	command.ValidArgsFunction = s.completeClusters()
	return command
}
