package cli

// This file finds incidents by any of their names.

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// errNoIncident is wrapped by the error for a name that no open incident has. Its text is the advice that ends the message.
var errNoIncident = errors.New("fleetwright repair list shows those that are open")

// allIncidents returns the open and ended incidents that a name stands for, or all for "", oldest first.
// The name may be the incident's own, its Machine's, its Node's or its host's ID.
func (s *session) allIncidents(ctx context.Context, name string) ([]v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	if err := s.hub.List(ctx, &list, client.InNamespace(s.source.Namespace)); err != nil {
		return nil, errors.WithStack(err)
	}

	// An empty list is printed as [], and not as null.
	found := []v1alpha1.Remediation{}
	for _, incident := range list.Items {
		aliases := []string{incident.Name, incident.Spec.MachineName, incident.Spec.NodeName, incident.Spec.HostID}
		if name == "" || slices.Contains(aliases, name) {
			found = append(found, incident)
		}
	}

	slices.SortStableFunc(found, func(a, b v1alpha1.Remediation) int {
		return a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time)
	})
	return found, nil
}

// openIncidents is allIncidents without the incidents that have ended.
func (s *session) openIncidents(ctx context.Context, name string) ([]v1alpha1.Remediation, error) {
	all, err := s.allIncidents(ctx, name)
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(all, func(incident v1alpha1.Remediation) bool {
		return incident.Spec.EndedAt != nil
	})
	return open, nil
}

// findOpenIncident returns the one open incident that a name stands for.
func (s *session) findOpenIncident(ctx context.Context, name string) (*v1alpha1.Remediation, error) {
	found, err := s.openIncidents(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errors.Wrapf(errNoIncident, "no open incident in namespace %s is about %s", s.source.Namespace, name)
	case len(found) > 1:
		return nil, errors.Errorf("several open incidents are about %s: name one, such as %s", name, found[0].Name)
	}
	return &found[0], nil
}

// withoutKind drops the kind that kubectl prints before a name. It drops no other prefix, since a host's ID may have slashes.
func withoutKind(arg string) string {
	word, name := splitKind(arg)
	for _, kind := range []string{remediationKind, "Machine", "Node", "HostRecord"} {
		if isKind(word, kind) {
			return name
		}
	}
	return arg
}
