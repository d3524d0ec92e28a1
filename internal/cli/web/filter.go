package web

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// clusterFilter chooses the rows of the fleet page.
type clusterFilter struct {
	// Search has words, each of which must be in the Cluster's name, in one of its add-ons or in one of its reasons.
	Search string
	// Labels is a label selector. If it is invalid, LabelsError says why, and nothing matches.
	Labels       string
	LabelsError  string
	OnlyNotReady bool

	words    []string
	selector labels.Selector
}

func parseClusterFilter(query url.Values) clusterFilter {
	filter := clusterFilter{Search: query.Get("q"), Labels: query.Get("labels"), OnlyNotReady: query.Has("not-ready")}
	filter.words = strings.Fields(strings.ToLower(filter.Search))

	var err error
	filter.selector, err = labels.Parse(filter.Labels)
	if err != nil {
		filter.LabelsError = err.Error()
		filter.selector = labels.Nothing()
	}
	return filter
}

func (f clusterFilter) matches(row status.ClusterStatus, clusterLabels labels.Set) bool {
	if !f.selector.Matches(clusterLabels) {
		return false
	}
	if f.OnlyNotReady && severityOf(row) == condition.Ready {
		return false
	}
	if len(f.words) == 0 {
		return true
	}

	text := searchText(row)
	isMissing := func(word string) bool { return !strings.Contains(text, word) }
	return !slices.ContainsFunc(f.words, isMissing)
}

func searchText(row status.ClusterStatus) string {
	parts := []string{row.Namespace + "/" + row.Name, row.Connection.Reason}
	if row.RepairHold != nil {
		parts = append(parts, row.RepairHold.Reason)
	}
	if len(row.Frozen) > 0 {
		parts = append(parts, "frozen")
	}
	if len(row.Unhealthy) > 0 {
		parts = append(parts, "unhealthy")
	}
	for name, slot := range row.Slots {
		parts = append(parts, name, slot.Addon, slot.Reason, slot.Revision)
	}
	return strings.ToLower(strings.Join(parts, " "))
}
