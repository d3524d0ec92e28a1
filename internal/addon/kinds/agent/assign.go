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

// CreatedAt returns when a profile was created. It prefers the time in CreatedAtAnnotation,
// and reports whether that annotation holds a valid time.
func CreatedAt(profile *v1alpha1.AgentProfile) (time.Time, bool) {
	annotated, err := time.Parse(time.RFC3339, profile.Annotations[v1alpha1.CreatedAtAnnotation])
	if err != nil {
		return profile.CreationTimestamp.Time, false
	}
	return annotated, true
}

// OldestFirst orders profiles by precedence: the oldest first, and then by name.
func OldestFirst(a, b *v1alpha1.AgentProfile) int {
	first, _ := CreatedAt(a)
	second, _ := CreatedAt(b)
	return cmp.Or(first.Compare(second), cmp.Compare(a.Name, b.Name))
}

// rejectedSuffix marks a rejected profile in the memo.
const rejectedSuffix = "/rejected"

// assignment says which profile each node of a cluster has.
type assignment struct {
	accepted []addon.Profile
	// profileOf maps a node's name to its profile. A node that is absent has no profile.
	profileOf map[string]string
	reports   []v1alpha1.ProfileReport
	// memo identifies the profiles and their selectors, and says which profiles were rejected.
	// The next render gets it back.
	memo []string
}

// assign gives each node to the oldest profile that selects it, and rejects a profile that
// overlaps an older profile. There is one exception: if the younger profile was already running,
// and neither selector has changed since, then no edit caused the overlap. The younger
// profile then keeps its other nodes.
func assign(profiles []addon.Profile, nodes []*corev1.Node, previousMemo []string) assignment {
	a := assignment{profileOf: map[string]string{}}
	selectorUnchanged := map[string]bool{}
	for _, profile := range profiles {
		selector := selection.Compile(&profile.NodeSelector)
		memoEntry := fmt.Sprintf("%s/%.6x", profile.Name, sha256.Sum256([]byte(selector.String())))
		wasRunning := slices.Contains(previousMemo, memoEntry)
		selectorUnchanged[profile.Name] = wasRunning || slices.Contains(previousMemo, memoEntry+rejectedSuffix)

		report := v1alpha1.ProfileReport{Name: profile.Name}
		var freeNodes []string
		for _, node := range nodes {
			if !selector.Matches(labels.Set(node.Labels)) {
				continue
			}
			older := a.profileOf[node.Name]
			if older == "" {
				freeNodes = append(freeNodes, node.Name)
				continue
			}
			// Report the first overlap that rejects the profile or, failing that, the first overlap.
			rejects := !wasRunning || !selectorUnchanged[older]
			if report.Overlap == nil || (rejects && !report.Overlap.Rejected) {
				report.Overlap = &v1alpha1.Overlap{Profile: older, Node: node.Name, Rejected: rejects}
			}
		}

		if report.Rejected() {
			memoEntry += rejectedSuffix
		} else {
			a.accepted = append(a.accepted, profile)
			for _, node := range freeNodes {
				a.profileOf[node] = profile.Name
				report.Nodes++
			}
		}
		a.reports = append(a.reports, report)
		a.memo = append(a.memo, memoEntry)
	}

	return a
}
