package budget

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Book keeps admission from overspending when the cache is behind. Only admission adds to what is
// spent, so it is enough to know its own writes and the writes of an earlier leader.
// The zero Book knows neither, and must be filled first.
type Book struct {
	// ahead has the versions of incidents that the cache may not have yet. It is nil while the Book must be filled.
	ahead map[types.UID]*v1alpha1.Remediation
}

// Fill starts afresh from a live list of all incidents.
func (b *Book) Fill(live []*v1alpha1.Remediation) {
	b.ahead = make(map[types.UID]*v1alpha1.Remediation, len(live))
	for _, incident := range live {
		b.Record(incident)
	}
}

// Record records an incident as it has just been stored.
func (b *Book) Record(incident *v1alpha1.Remediation) { b.ahead[incident.UID] = incident }

// Invalidate empties the Book after a write that may or may not have been stored. It must then be filled again.
func (b *Book) Invalidate() { b.ahead = nil }

// IsAhead reports whether the Book has a write that has not been seen in the cache yet.
func (b *Book) IsAhead() bool { return len(b.ahead) > 0 }

// Overlay returns the cached incidents with the Book's newer versions in their place, and whether that list is certain.
// It is not certain if, say, an incident has been deleted meanwhile. Then call Fill, and use the next answer as it is.
func (b *Book) Overlay(cached []*v1alpha1.Remediation) ([]*v1alpha1.Remediation, bool) {
	var incidents []*v1alpha1.Remediation
	isCached := make(map[types.UID]bool, len(b.ahead))
	for _, incident := range cached {
		written := b.ahead[incident.UID]
		if written != nil && written.Generation > incident.Generation {
			isCached[incident.UID] = true
			incidents = append(incidents, written)
			continue
		}

		// The cache has caught up.
		delete(b.ahead, incident.UID)
		incidents = append(incidents, incident)
	}

	isCertain := b.ahead != nil
	for uid, written := range b.ahead {
		if !isCached[uid] {
			incidents = append(incidents, written)
			isCertain = false
		}
	}
	return incidents, isCertain
}
