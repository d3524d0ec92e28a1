// Package hostrecord follows a host from one Machine to the next: what it is known
// by, its record of repairs, and where its BMC is.
package hostrecord

import (
	"strings"

	"github.com/google/uuid"
)

// placeholderUUID is what many boards ship with. The second form is the first, byte-swapped.
const placeholderUUID, swappedPlaceholderUUID = "03000200-0400-0500-0006-000700080009", "00020003-0004-0005-0006-000700080009"

// UUID returns a system UUID in its usual form, or "" if it cannot be a host's own.
func UUID(text string) string {
	parsed, err := uuid.Parse(strings.TrimSpace(text))
	id := parsed.String()
	if err != nil || parsed == uuid.Nil || parsed == uuid.Max || id == placeholderUUID || id == swappedPlaceholderUUID {
		return ""
	}
	return id
}

// FromProviderID returns the part of a provider ID that stays with the host.
func FromProviderID(id string) string {
	// Metal3's is namespace/host/machine.
	if rest, ok := strings.CutPrefix(id, "metal3://"); ok && strings.Count(rest, "/") == 2 {
		return id[:strings.LastIndex(id, "/")]
	}
	return id
}
