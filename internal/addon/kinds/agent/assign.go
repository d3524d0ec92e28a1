package agent

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// CreatedAt returns a profile's age: the time stamped into it, if that is one.
func CreatedAt(profile *v1alpha1.AgentProfile) (_ time.Time, stamped bool) {
	if at, err := time.Parse(time.RFC3339, profile.Annotations[v1alpha1.CreatedAtAnnotation]); err == nil {
		return at, true
	}
	return profile.CreationTimestamp.Time, false
}

// OldestFirst orders profiles as they win nodes.
func OldestFirst(a, b *v1alpha1.AgentProfile) int {
	first, _ := CreatedAt(a)
	second, _ := CreatedAt(b)
	return cmp.Or(first.Compare(second), cmp.Compare(a.Name, b.Name))
}

const rejectedMark = "/rejected"

// assignment says which profile each node of a cluster has.
type assignment struct {
	accepted []addon.Profile
	// profileOf is by the node's name. A node that is absent has the default.
	profileOf map[string]string
	reports   []v1alpha1.ProfileReport
	// memo identifies the profiles and their selectors, and says which were accepted.
	memo []string
}

// assign gives each node to the oldest profile that selects it, and rejects a
// profile that overlaps an older one. But if it was running, and neither selector
// has changed since, nobody's edit made the overlap; then it keeps its other nodes.
func assign(profiles []addon.Profile, nodes []*corev1.Node, previous []string) assignment {
	a := assignment{profileOf: map[string]string{}}
	unchanged := map[string]bool{}
	for _, profile := range profiles {
		selector := selection.Compile(&profile.NodeSelector)
		identity := fmt.Sprintf("%s/%.6x", profile.Name, sha256.Sum256([]byte(selector.String())))
		running := slices.Contains(previous, identity)
		unchanged[profile.Name] = running || slices.Contains(previous, identity+rejectedMark)
		report := v1alpha1.ProfileReport{Name: profile.Name}
		var free []string
		for _, node := range nodes {
			if !selector.Matches(labels.Set(node.Labels)) {
				continue
			}
			holder := a.profileOf[node.Name]
			switch rejected := !running || !unchanged[holder]; {
			case holder == "":
				free = append(free, node.Name)
			case report.Overlap == nil || rejected && !report.Overlap.Rejected:
				report.Overlap = &v1alpha1.Overlap{Profile: holder, Node: node.Name, Rejected: rejected}
			}
		}
		if report.Rejected() {
			identity += rejectedMark
		} else {
			a.accepted = append(a.accepted, profile)
			for _, node := range free {
				a.profileOf[node] = profile.Name
				report.Nodes++
			}
		}
		a.reports, a.memo = append(a.reports, report), append(a.memo, identity)
	}
	return a
}
