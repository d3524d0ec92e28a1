package budget

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// OwnWrites keeps admission from overspending when the cache is behind. Only admission adds to what is
// spent, so it is enough to know its own writes and the writes of an earlier leader.
// The zero OwnWrites knows neither, and must be filled first.
type OwnWrites struct {
	// ahead has the versions of incidents that the cache may not have yet. It is nil while the OwnWrites must be filled.
	ahead map[types.UID]*v1alpha1.Remediation
}

// Fill starts afresh from a live list of all incidents.
func (w *OwnWrites) Fill(live []*v1alpha1.Remediation) {
	w.ahead = make(map[types.UID]*v1alpha1.Remediation, len(live))
	for _, incident := range live {
		w.Record(incident)
	}
}

// Record records an incident as it has just been stored.
func (w *OwnWrites) Record(incident *v1alpha1.Remediation) { w.ahead[incident.UID] = incident }

// Invalidate empties the OwnWrites after a write that may or may not have been stored. It must then be filled again.
func (w *OwnWrites) Invalidate() { w.ahead = nil }

// IsAhead reports whether the OwnWrites has a write that has not been seen in the cache yet.
func (w *OwnWrites) IsAhead() bool { return len(w.ahead) > 0 }

// Overlay returns the cached incidents with the OwnWrites's newer versions in their place, and whether that list is certain.
// It is not certain if, say, an incident has been deleted meanwhile. Then call Fill, and use the next answer as it is.
func (w *OwnWrites) Overlay(cached []*v1alpha1.Remediation) ([]*v1alpha1.Remediation, bool) {
	var incidents []*v1alpha1.Remediation
	isCached := make(map[types.UID]bool, len(w.ahead))
	for _, incident := range cached {
		written := w.ahead[incident.UID]
		if written != nil && written.Generation > incident.Generation {
			isCached[incident.UID] = true
			incidents = append(incidents, written)
			continue
		}

		// The cache has caught up.
		delete(w.ahead, incident.UID)
		incidents = append(incidents, incident)
	}

	isCertain := w.ahead != nil
	for uid, written := range w.ahead {
		if !isCached[uid] {
			incidents = append(incidents, written)
			isCertain = false
		}
	}
	return incidents, isCertain
}
