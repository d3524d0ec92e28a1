package web

import (
	"maps"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/status"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
)

const nodesPerDomain = 48

type clusterContent struct {
	status.ClusterStatus
	Labels  []link
	Buttons []button
	// LastSeen is set while the manager cannot reach the cluster.
	LastSeen *metav1.Time
	Stops    []needRow

	Addons []slotRow
	// Absent says why each other add-on is not in the cluster.
	Absent []status.Finding

	Domains []domainCard
	// AllNodesPath leads to this page with every node.
	AllNodesPath string

	RepairFinding status.Finding
	Gauges        []budget.Gauge
	IncidentsPath string
}

func (clusterContent) templateName() string { return "cluster" }

type slotRow struct {
	status.SlotStatus
	Slot      string
	Link      link
	Workloads []v1alpha1.WorkloadStatus
	Retained  int32
	Buttons   []button
}

type domainCard struct {
	status.FailureDomain
	Shown []nodeCard
	More  int
}

type nodeCard struct {
	status.Node
	// IncidentPath is "" if the node has no open incident.
	IncidentPath  string
	IncidentState status.State
}

func clusterPage(s *snapshot, r *http.Request) page {
	key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	index := slices.IndexFunc(s.fleet.Clusters, func(c *status.Cluster) bool { return c.Key() == key })
	if index < 0 {
		return notFound(clusterv1.ClusterKind, key.Namespace, key.Name)
	}
	cluster := s.fleet.Clusters[index]
	row := s.report.Clusters[index]

	content := clusterContent{
		ClusterStatus: row,
		Labels:        labelLinks(cluster.Cluster),
		Buttons:       append(unfreezeButtons(cluster.Cluster), freezeButtons("Freeze", cluster.Cluster)...),
		LastSeen:      cluster.LastSeen(),
		Addons:        s.slotRows(cluster, row),
		Absent:        s.fleet.AbsentAddons(cluster, row),
		Domains:       domainCards(cluster, r.URL.Query().Get("nodes") == "all"),
		AllNodesPath:  withParameter(r, "nodes", "all"),
		RepairFinding: s.fleet.ExplainRepair(cluster),
		Gauges:        s.fleet.Gauges(cluster),
		IncidentsPath: "/repairs?cluster=" + key.String(),
	}
	for _, stop := range s.fleet.Stops() {
		if stop.Clusters.Has(key) {
			content.Stops = append(content.Stops, s.stopRow(stop))
		}
	}
	return page{Title: key.Name, Section: fleetSection, Content: content}
}

func (s *snapshot) slotRows(cluster *status.Cluster, reported status.ClusterStatus) []slotRow {
	var rows []slotRow
	for _, name := range slices.Sorted(maps.Keys(reported.Slots)) {
		row := slotRow{SlotStatus: reported.Slots[name], Slot: name}
		row.Link.Text = row.Addon

		for _, candidate := range s.fleet.Addons {
			if ref := candidate.Reference(); ref.String() == row.Addon {
				addon, _ := s.addon(ref)
				row.Link = link{Text: ref.Name, Path: addonPath(ref)}
				row.Buttons = []button{pinButton(addon, cluster.Cluster)}
			}
		}
		for _, slot := range cluster.Slots {
			if slot.Spec.Slot == name {
				row.Workloads = slot.Status.Workloads
				row.Retained = slot.Status.RetainedCount
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func domainCards(cluster *status.Cluster, showsAll bool) []domainCard {
	var cards []domainCard
	for _, domain := range cluster.FailureDomains() {
		card := domainCard{FailureDomain: domain}
		nodes := domain.Nodes
		if !showsAll {
			nodes, card.More = firstOf(nodes, nodesPerDomain)
		}

		for _, node := range nodes {
			shown := nodeCard{Node: node}
			if node.Incident != nil {
				shown.IncidentPath = incidentPath(node.Incident)
				shown.IncidentState = status.IncidentState(node.Incident)
			}
			card.Shown = append(card.Shown, shown)
		}
		cards = append(cards, card)
	}
	return cards
}
