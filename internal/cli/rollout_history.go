package cli

import (
	"context"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// revisionSummary is one entry of rollout history.
type revisionSummary struct {
	Revision    string      `json:"revision"`
	ActivatedAt metav1.Time `json:"activatedAt"`
	// Clusters counts the clusters in which the revision is applied.
	Clusters int  `json:"clusters"`
	Current  bool `json:"current,omitempty"`
	LastGood bool `json:"lastGood,omitempty"`
	Passed   bool `json:"passed,omitempty"`
	// Failure is known only for the current revision.
	Failure *v1alpha1.RolloutFailure `json:"failure,omitempty"`
}

func showHistory(ctx context.Context, s *addonSession) error {
	slots, err := s.listSlots(ctx)
	if err != nil {
		return err
	}
	clustersByRevision := map[string]int{}
	for _, slot := range slots {
		if slot.Spec.Addon == s.addon.Reference() {
			clustersByRevision[slot.Status.AppliedRevision]++
		}
	}

	history := []revisionSummary{}
	progress := s.rollout.Progress
	for _, record := range s.rollout.History {
		summary := revisionSummary{
			Revision:    record.Revision,
			ActivatedAt: record.ActivatedAt,
			Clusters:    clustersByRevision[record.Revision],
			Current:     record.Revision == s.rollout.CurrentRevision,
			LastGood:    record.Revision == s.rollout.LastGoodRevision,
			Passed:      record.Passed,
		}
		if progress != nil && progress.ChangeName() == record.Revision {
			summary.Failure = progress.Failure
		}
		history = append(history, summary)
	}
	return s.out.print(history, func() { s.out.printHistory(history) })
}

func (p *printer) printHistory(history []revisionSummary) {
	t := newTable("REVISION", "AGE", "CLUSTERS", "NOTES")
	for _, summary := range history {
		t.addRow(
			cell{text: summary.Revision},
			cell{text: age(&summary.ActivatedAt)},
			cell{text: strconv.Itoa(summary.Clusters)},
			cell{text: summary.notes()},
		)
	}
	p.printTable(t)
}

func (r revisionSummary) notes() string {
	var notes []string
	if r.Current {
		notes = append(notes, "current")
	}
	if r.LastGood {
		notes = append(notes, "last good")
	} else if r.Passed {
		notes = append(notes, "passed")
	}
	switch {
	case r.Failure == nil:
	case r.Failure.Cluster == "":
		notes = append(notes, "failed: "+r.Failure.Evidence)
	default:
		notes = append(notes, "failed in "+r.Failure.Cluster+": "+r.Failure.Evidence)
	}
	return strings.Join(notes, ", ")
}
