package budget

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Book keeps admission from overspending on a cache that is behind. Only admission
// adds to the ledger, so it is enough to know its own writes, and those of an
// earlier leader. The zero Book knows neither, and must first be filled.
type Book struct {
	// ahead has the incidents that the cache may not have yet.
	ahead map[types.UID]*v1alpha1.Remediation
}

// Fill starts afresh from a live list.
func (b *Book) Fill(live []*v1alpha1.Remediation) {
	b.ahead = make(map[types.UID]*v1alpha1.Remediation, len(live))
	for _, incident := range live {
		b.Note(incident)
	}
}

// Note takes an incident as it has just been stored.
func (b *Book) Note(incident *v1alpha1.Remediation) { b.ahead[incident.UID] = incident }

// Doubt is for a write that may or may not have been stored.
func (b *Book) Doubt() { b.ahead = nil }

// IsAhead reports whether the Book has a write that Over has yet to find in the cache.
func (b *Book) IsAhead() bool { return len(b.ahead) > 0 }

// Over returns the cached incidents, brought up to date. If it is not sure of them,
// as when one has been deleted meanwhile, fill it and ask again; that answer will do.
func (b *Book) Over(cached []*v1alpha1.Remediation) (incidents []*v1alpha1.Remediation, sure bool) {
	seen := make(map[types.UID]bool, len(b.ahead))
	for _, incident := range cached {
		if known := b.ahead[incident.UID]; known != nil && known.Generation > incident.Generation {
			incident, seen[incident.UID] = known, true
		} else {
			delete(b.ahead, incident.UID)
		}
		incidents = append(incidents, incident)
	}
	sure = b.ahead != nil
	for uid, incident := range b.ahead {
		if !seen[uid] {
			incidents, sure = append(incidents, incident), false
		}
	}
	return incidents, sure
}
