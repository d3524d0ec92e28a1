package web

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// needRow is one thing that needs a person.
type needRow struct {
	State   status.State
	Since   *metav1.Time
	Subject link
	// Context says what the subject is, and where.
	Context string
	Buttons []button
}

func (s *snapshot) needRow(need status.Need) needRow {
	row := needRow{State: need.State, Since: need.Since}
	switch {
	case need.Stop != nil:
		return s.stopRow(need.Stop)
	case need.Incident != nil:
		spec := &need.Incident.Spec
		row.Subject = link{Text: cmp.Or(spec.NodeName, spec.MachineName), Path: incidentPath(need.Incident)}
		row.Context = "Node of " + s.clusterName(need.Incident.ClusterKey())
		row.Buttons = incidentAnswers(need.Incident)
	case need.Addon != nil:
		addon, _ := s.addon(need.Addon.Reference())
		row.Subject = link{Text: addon.GetName(), Path: addonPath(addon.Reference())}
		row.Context = addon.Kind.Name + " in " + addon.GetNamespace()
		row.Buttons = addonAnswers(addon)
	case need.Cluster != nil:
		row.Subject = s.clusterLink(need.Cluster.Key())
		row.Context = "Cluster"
	default:
		row.Subject = link{Text: need.Policy.Name, Path: "/repairs"}
		row.Context = "RemediationPolicy in " + need.Policy.Namespace
	}
	return row
}

func (s *snapshot) stopRow(stop *status.Stop) needRow {
	row := needRow{State: stop.State, Since: stop.Since, Buttons: stopButtons(stop)}
	scope := "Cluster"
	switch {
	case stop.Cluster.Name != "":
		row.Subject = s.clusterLink(stop.Cluster)
		scope = cmp.Or(stop.Pool, scope)
	case stop.FailureDomain != "":
		row.Subject = link{Text: stop.FailureDomain, Path: "/repairs"}
		scope = "Failure domain"
	default:
		row.Subject = link{Text: stop.Policy.Name, Path: "/repairs"}
		scope = "RemediationPolicy"
	}
	row.Context = fmt.Sprintf("%s, %s held", scope, count(len(stop.Incidents), "repair"))
	return row
}

// clusterName leaves out the namespace if all Clusters are in it.
func (s *snapshot) clusterName(key client.ObjectKey) string {
	// The Clusters are in the order of their namespaces.
	all := s.report.Clusters
	isOnlyNamespace := len(all) > 0 && all[0].Namespace == key.Namespace && all[len(all)-1].Namespace == key.Namespace
	if isOnlyNamespace {
		return key.Name
	}
	return key.String()
}

func (s *snapshot) clusterLink(key client.ObjectKey) link {
	return link{Text: s.clusterName(key), Path: clusterPath(key)}
}
