package cli

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
)

func (p Program) status() *cobra.Command {
	var watch bool
	var selector string
	command := &cobra.Command{Use: "status", Short: "Show clusters by add-ons, with connections, unhealthy machines and the budget left", Args: cobra.NoArgs}
	p.session(command, func(ctx context.Context, s *session, _ []string) error {
		wanted, err := labels.Parse(selector)
		if err != nil {
			return errors.Wrap(err, "--selector")
		}
		if watch {
			return s.watchStatus(ctx, wanted)
		}
		status, err := s.readStatus(ctx, wanted)
		if err != nil {
			return err
		}
		return s.emit(status, func() { s.printStatus(status) })
	}).offerAllNamespaces(command)
	command.Flags().BoolVarP(&watch, "watch", "w", false, "Show it again whenever it changes")
	command.Flags().StringVarP(&selector, "selector", "l", "", "Show only the Clusters with these labels")
	return command
}

func (s *session) readStatus(ctx context.Context, wanted labels.Selector) (status.Status, error) {
	fleet, err := s.Load(ctx)
	if err != nil {
		return status.Status{}, err
	}
	status := fleet.Status()
	rows := status.Clusters[:0]
	for i, row := range status.Clusters {
		if wanted.Matches(labels.Set(fleet.Clusters[i].Cluster.Labels)) {
			rows = append(rows, row)
		}
	}
	status.Clusters = rows
	return status, nil
}

func (s *session) watchStatus(ctx context.Context, wanted labels.Selector) error {
	var last *status.Status
	for {
		started := time.Now()
		report, err := s.readStatus(ctx, wanted)
		if report.Manager.State == status.Running {
			report.Manager.LastSeen = nil // It changes all the time.
		}
		switch {
		case ctx.Err() != nil:
			// Ctrl-C is the usual end, and no error.
		case err != nil && last == nil:
			return err
		case err != nil:
			s.warn("What is shown may be out of date: %s", err)
			last = &status.Status{}
		case last == nil || !reflect.DeepEqual(*last, report):
			if last = &report; s.terminal && s.format == "" {
				_, _ = fmt.Fprint(s.out, "\x1b[H\x1b[2J")
			} else if s.format != "json" {
				s.line("--- # %s", started.Format(time.TimeOnly))
			}
			if err := s.emit(report, func() { s.printStatus(report) }); err != nil {
				return err
			}
		}
		// A large hub is asked less often.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(time.Second, 4*time.Since(started))):
		}
	}
}

func (s *session) printManager(manager status.Manager) {
	switch {
	case manager.State == status.Unknown:
		s.lineIn(yellow, "You may not read the manager's Lease, so the age of what follows is not known.")
	case manager.State == status.NotRunning && manager.LastSeen == nil:
		s.lineIn(red, "No manager is running in namespace %s, so what follows may be out of date.", s.ManagerNamespace)
	case manager.State == status.NotRunning:
		s.lineIn(red, "No manager is running. What follows is from %s ago, when one last was.", age(manager.LastSeen))
	}
}

func (s *session) printStatus(report status.Status) {
	s.printManager(report.Manager)
	if len(report.Frozen) > 0 {
		s.lineIn(yellow, "Fleetwright is frozen for %s on the whole hub. To lift that: fleetwright unfreeze", joinScopes(report.Frozen))
	}
	switch {
	case len(report.Clusters) == 0 && s.Namespace != "":
		s.line("No Clusters match in namespace %s. Check any --selector, or pass -A for all namespaces.", s.Namespace)
	case len(report.Clusters) == 0:
		s.line("No Clusters match.")
	default:
		s.printClusters(report.Clusters)
	}
	var notes []string
	note := func(name string, state status.State) {
		if state.Reason != v1alpha1.ReadyReason && (state.Phase != "Ready" || state.Reason == v1alpha1.NoClustersSelectedReason) {
			notes = append(notes, name+": "+state.Message)
		}
	}
	rows := [][]cell{cells("ADD-ON", "SLOT", "REVISION", "WAVE", "UPDATED", "READY", "STATE")}
	for _, a := range report.Addons {
		name, of := s.qualify(a.Namespace, strings.ToLower(a.Kind)+"/"+a.Name), a.Clusters.Selected-a.Clusters.Superseded
		rows = append(rows, append(cells(name, a.Slot, a.Revision, a.Rollout.Wave, fmt.Sprint(a.Rollout.Updated, "/", of), fmt.Sprint(a.Clusters.Ready, "/", of)), stateCell(a.State)))
		note(name, a.State)
	}
	s.section(rows)
	rows = [][]cell{cells("POLICY", "MODE", "CLUSTERS", "INCIDENTS", "TOTAL-BUDGET-LEFT", "STATE")}
	for _, policy := range report.Policies {
		name := s.qualify(policy.Namespace, policy.Name)
		rows = append(rows, append(cells(name, string(policy.Mode), fmt.Sprint(policy.Clusters), fmt.Sprint(policy.OpenIncidents)), budgetCell(policy.BudgetLeft), stateCell(policy.State)))
		note("remediationpolicy/"+name, policy.State)
	}
	s.section(rows)
	for _, text := range notes {
		s.line("\n%s", text)
	}
}

func (s *session) section(rows [][]cell) {
	if len(rows) > 1 {
		s.line("")
		s.table(rows)
	}
}

func (s *session) printClusters(clusters []status.ClusterStatus) {
	all := map[string]status.SlotStatus{}
	for _, cluster := range clusters {
		maps.Copy(all, cluster.Slots)
	}
	slots := slices.Sorted(maps.Keys(all))
	rows := [][]cell{cells(append([]string{"CLUSTER", "CONNECTION", "UNHEALTHY", "REPAIR", "BUDGET-LEFT"}, slots...)...)}
	for _, c := range clusters {
		unhealthy, repair := cell{text: fmt.Sprint(len(c.Unhealthy), "/", c.Machines)}, cell{text: c.Repair}
		if len(c.Unhealthy) > 0 {
			unhealthy.colour = red
		}
		if slices.Contains(c.Frozen, pause.Repair) && c.Repair != status.Stock {
			repair = cell{v1alpha1.FrozenReason, yellow}
		}
		row := []cell{{text: s.qualify(c.Namespace, c.Name)}, stateCell(c.Connection), unhealthy, repair, budgetCell(c.BudgetLeft)}
		for _, slot := range slots {
			row = append(row, stateCell(c.Slots[slot].State))
		}
		rows = append(rows, row)
	}
	s.table(rows)
}

func (s *session) qualify(namespace, name string) string {
	if namespace == s.Namespace {
		return name
	}
	return namespace + "/" + name
}

func stateCell(state status.State) cell { return cell{state.Reason, colourOf(state.Phase)} }

func budgetCell(left *budget.Left) cell {
	if left == nil {
		return cell{}
	}
	c := cell{text: fmt.Sprintf("%d now, %d/h", left.Concurrent, left.PerHour)}
	if min(left.Concurrent, left.PerHour) == 0 {
		c.colour = yellow
	}
	return c
}

func joinScopes(scopes []pause.Scope) string {
	if len(scopes) == 1 {
		return string(scopes[0])
	}
	return "delivery and repair"
}
