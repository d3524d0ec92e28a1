package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

const (
	needsPerPage    = 8
	clustersPerPage = 50
	labelsPerRow    = 3
)

type fleetContent struct {
	Totals     fleetTotals
	Buttons    []button
	Needs      []needRow
	NeedsPager pager
	// IsVouchedFor is true if a manager is seen to run, so that an empty list of needs means that all is well.
	IsVouchedFor   bool
	PlatformHidden bool

	Filter  clusterFilter
	Columns []link
	Rows    []clusterRow
	Pager   pager
}

func (fleetContent) templateName() string { return "fleet" }

type fleetTotals struct {
	Clusters, Addons, Nodes, UnhealthyNodes int
}

// clusterRow is a row of the grid.
type clusterRow struct {
	status.ClusterStatus
	Link       link
	Labels     []link
	MoreLabels int
	// Cells has a cell for each column.
	Cells []slotCell

	cluster *status.Cluster
}

// slotCell has no reason if the Cluster does not have the slot.
type slotCell struct {
	status.SlotStatus
	Slot string
	// Path is "" if the user cannot see the add-on.
	Path string
}

func fleetPage(s *snapshot, r *http.Request) page {
	content := fleetContent{
		Totals:         s.totals(),
		IsVouchedFor:   s.report.Manager.State == status.Running,
		PlatformHidden: s.fleet.PlatformHidden,
		Filter:         parseClusterFilter(r.URL.Query()),
	}
	// The button to unfreeze the hub is in the banner.
	mayReadHub := s.fleet.Hub.UID != ""
	if mayReadHub {
		content.Buttons = freezeButtons("Freeze the hub", s.fleet.Hub)
	}

	var needs []status.Need
	needs, content.NeedsPager = paginate(s.needs, r, "needs", needsPerPage)
	for _, need := range needs {
		content.Needs = append(content.Needs, s.needRow(need))
	}

	content.Rows, content.Pager = paginate(s.matchingClusters(content.Filter), r, "clusters", clustersPerPage)
	content.Columns = s.fillGrid(content.Rows)
	return page{Title: "Fleet", Section: fleetSection, Content: content}
}

func (s *snapshot) totals() fleetTotals {
	totals := fleetTotals{Clusters: len(s.report.Clusters), Addons: len(s.report.Addons)}
	for _, cluster := range s.report.Clusters {
		totals.Nodes += cluster.Machines
		totals.UnhealthyNodes += len(cluster.Unhealthy)
	}
	return totals
}

// matchingClusters returns bare rows, the worst Clusters first.
func (s *snapshot) matchingClusters(filter clusterFilter) []clusterRow {
	bySeverity := map[condition.Phase][]clusterRow{}
	for i, row := range s.report.Clusters {
		cluster := s.fleet.Clusters[i]
		if filter.matches(row, cluster.Cluster.Labels) {
			severity := severityOf(row)
			bySeverity[severity] = append(bySeverity[severity], clusterRow{ClusterStatus: row, cluster: cluster})
		}
	}

	var rows []clusterRow
	for _, severity := range slices.Sorted(maps.Keys(bySeverity)) {
		rows = append(rows, bySeverity[severity]...)
	}
	return rows
}

// severityOf returns the worst phase in a Cluster's row.
func severityOf(row status.ClusterStatus) condition.Phase {
	if len(row.Unhealthy) > 0 {
		return condition.Stalled
	}
	worst := row.Connection.Severity()
	if row.RepairHold != nil {
		worst = min(worst, row.RepairHold.Severity())
	}
	for _, slot := range row.Slots {
		worst = min(worst, slot.Severity())
	}
	return worst
}

// fillGrid completes the rows of one page, and returns a column for each slot that any of them has.
func (s *snapshot) fillGrid(rows []clusterRow) []link {
	addonPaths := map[string]string{}
	for _, addon := range s.fleet.Addons {
		addonPaths[addon.Reference().String()] = addonPath(addon.Reference())
	}
	slots := sets.New[string]()
	for _, row := range rows {
		slots = slots.Union(sets.KeySet(row.Slots))
	}

	var columns []link
	for _, slot := range sets.List(slots) {
		column := link{Text: slot}
		paths := sets.New[string]()
		for i := range rows {
			current, isFilled := rows[i].Slots[slot]
			cell := slotCell{SlotStatus: current, Slot: slot, Path: addonPaths[current.Addon]}
			rows[i].Cells = append(rows[i].Cells, cell)
			if isFilled {
				paths.Insert(cell.Path)
				column.Path = cmp.Or(cell.Path, column.Path)
			}
		}
		if paths.Len() > 1 {
			column.Path = "/addons"
		}
		columns = append(columns, column)
	}

	for i := range rows {
		row := &rows[i]
		row.Link = s.clusterLink(row.cluster.Key())
		row.Labels, row.MoreLabels = firstOf(labelLinks(row.cluster.Cluster), labelsPerRow)
	}
	return columns
}

// labelLinks returns a Cluster's labels, each with the fleet page that is filtered by it.
func labelLinks(cluster *clusterv1.Cluster) []link {
	var links []link
	for _, key := range slices.Sorted(maps.Keys(cluster.Labels)) {
		if key != clusterv1.ClusterNameLabel {
			label := key + "=" + cluster.Labels[key]
			links = append(links, link{Text: label, Path: withQuery("/", url.Values{"labels": {label}}) + "#clusters"})
		}
	}
	return links
}
