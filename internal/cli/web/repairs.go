package web

import (
	"cmp"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

const (
	incidentsPerPage      = 20
	hostsPerPage          = 20
	busyClustersPerPolicy = 10
	repairsPerHost        = 5
)

type repairsContent struct {
	// Cluster is NAMESPACE/NAME if the page is about one Cluster.
	Cluster string
	Stops   []needRow
	Budgets []budgetCard

	Open       []incidentCard
	OpenPager  pager
	Ended      []incidentCard
	EndedPager pager
	Hosts      []hostRow
	HostsPager pager
}

func (repairsContent) templateName() string { return "repairs" }

type budgetCard struct {
	status.PolicyBudget
	// ID names its element, and the parameter that has its page.
	ID    string
	Shown []usageRow
	Pager pager
}

type usageRow struct {
	status.ClusterBudget
	Link link
}

type incidentCard struct {
	*v1alpha1.Remediation
	Node     link
	Cluster  link
	State    status.State
	Timeline []status.Moment
	Buttons  []button
}

type hostRow struct {
	*v1alpha1.HostRecord
	// Latest are the newest repairs, the newest first.
	Latest  []hostRepair
	Earlier int
	Buttons []button
}

type hostRepair struct {
	v1alpha1.HostIncident
	// Machine leads to the incident, if that is still on record.
	Machine link
}

func repairsPage(s *snapshot, r *http.Request) page {
	content := repairsContent{Cluster: r.URL.Query().Get("cluster")}
	covers := func(cluster client.ObjectKey) bool {
		return content.Cluster == "" || content.Cluster == cluster.String()
	}
	coversIncident := func(incident *v1alpha1.Remediation) bool { return covers(incident.ClusterKey()) }

	for _, stop := range s.fleet.Stops() {
		if slices.ContainsFunc(stop.Clusters.UnsortedList(), covers) {
			content.Stops = append(content.Stops, s.stopRow(stop))
		}
	}
	for _, policy := range s.fleet.Budgets(s.report) {
		busy := slices.DeleteFunc(policy.Busy, func(used status.ClusterBudget) bool { return !covers(used.Cluster.Key()) })
		card := budgetCard{PolicyBudget: policy, ID: "budget-" + policy.Namespace + "." + policy.Name}
		busy, card.Pager = paginate(busy, r, card.ID, busyClustersPerPolicy)
		for _, used := range busy {
			card.Shown = append(card.Shown, usageRow{ClusterBudget: used, Link: s.clusterLink(used.Cluster.Key())})
		}
		content.Budgets = append(content.Budgets, card)
	}

	open, ended := s.sortedIncidents(coversIncident)
	open, content.OpenPager = paginate(open, r, "open", incidentsPerPage)
	content.Open = s.incidentCards(open...)
	ended, content.EndedPager = paginate(ended, r, "ended", incidentsPerPage)
	content.Ended = s.incidentCards(ended...)

	var hosts []*v1alpha1.HostRecord
	hosts, content.HostsPager = paginate(s.sortedHosts(covers), r, "hosts", hostsPerPage)
	content.Hosts = s.hostRows(hosts...)
	return page{Title: "Repairs", Section: repairsSection, Content: content}
}

// sortedIncidents returns the open incidents, the most urgent first, and the ended incidents, the newest first.
func (s *snapshot) sortedIncidents(covers func(*v1alpha1.Remediation) bool) (open, ended []*v1alpha1.Remediation) {
	urgency := map[*v1alpha1.Remediation]int{}
	for _, incident := range slices.Backward(s.fleet.Incidents) {
		switch {
		case !covers(incident):
		case incident.Spec.EndedAt != nil:
			ended = append(ended, incident)
		default:
			open = append(open, incident)
			urgency[incident] = int(status.IncidentState(incident).Severity())
		}
	}
	slices.SortStableFunc(open, func(a, b *v1alpha1.Remediation) int { return cmp.Compare(urgency[a], urgency[b]) })
	return open, ended
}

func (s *snapshot) incidentCards(incidents ...*v1alpha1.Remediation) []incidentCard {
	var cards []incidentCard
	for _, incident := range incidents {
		cards = append(cards, incidentCard{
			Remediation: incident,
			Node:        link{Text: cmp.Or(incident.Spec.NodeName, incident.Spec.MachineName), Path: incidentPath(incident)},
			Cluster:     s.clusterLink(incident.ClusterKey()),
			State:       status.IncidentState(incident),
			Timeline:    status.Timeline(incident),
			Buttons:     incidentButtons(incident),
		})
	}
	return cards
}

// sortedHosts returns the hosts in quarantine first, and then the hosts with the most repairs.
func (s *snapshot) sortedHosts(covers func(client.ObjectKey) bool) []*v1alpha1.HostRecord {
	var quarantined, others []*v1alpha1.HostRecord
	for _, host := range s.hosts {
		wasInCluster := slices.ContainsFunc(host.Spec.Incidents, func(past v1alpha1.HostIncident) bool {
			return covers(client.ObjectKey{Namespace: host.Namespace, Name: past.ClusterName})
		})
		switch {
		case !wasInCluster && !covers(client.ObjectKey{}):
		case host.Spec.QuarantinedAt != nil:
			quarantined = append(quarantined, host)
		default:
			others = append(others, host)
		}
	}
	slices.SortStableFunc(others, func(a, b *v1alpha1.HostRecord) int {
		return cmp.Compare(len(b.Spec.Incidents), len(a.Spec.Incidents))
	})
	return append(quarantined, others...)
}

func (s *snapshot) hostRows(hosts ...*v1alpha1.HostRecord) []hostRow {
	var rows []hostRow
	for _, host := range hosts {
		newestFirst := slices.Clone(host.Spec.Incidents)
		slices.Reverse(newestFirst)
		latest, earlier := firstOf(newestFirst, repairsPerHost)

		row := hostRow{HostRecord: host, Earlier: earlier, Buttons: hostButtons(host, s.fleet.Incidents)}
		for _, past := range latest {
			repair := hostRepair{HostIncident: past, Machine: link{Text: cmp.Or(past.MachineName, past.Remediation)}}
			if incident := s.findIncident(host.Namespace, past.Remediation); incident != nil {
				repair.Machine.Path = incidentPath(incident)
			}
			row.Latest = append(row.Latest, repair)
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *snapshot) findIncident(namespace, name string) *v1alpha1.Remediation {
	for _, incident := range s.fleet.Incidents {
		if incident.Namespace == namespace && incident.Name == name {
			return incident
		}
	}
	return nil
}

type incidentContent struct {
	Incident incidentCard
	Stops    []needRow
	Hosts    []hostRow
}

func (incidentContent) templateName() string { return "incident" }

func incidentPage(s *snapshot, r *http.Request) page {
	namespace, name := r.PathValue("namespace"), r.PathValue("name")
	incident := s.findIncident(namespace, name)
	if incident == nil {
		return notFound("Remediation", namespace, name)
	}

	content := incidentContent{Incident: s.incidentCards(incident)[0]}
	for _, stop := range s.fleet.Stops() {
		if slices.Contains(stop.Incidents, incident) {
			content.Stops = append(content.Stops, s.stopRow(stop))
		}
	}
	for _, host := range s.hosts {
		if host.Namespace == namespace && host.Spec.HostID == incident.Spec.HostID {
			content.Hosts = s.hostRows(host)
		}
	}
	return page{Title: name, Section: repairsSection, Content: content}
}
