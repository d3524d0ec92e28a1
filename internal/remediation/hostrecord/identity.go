// Package hostrecord follows a physical host from one Machine to the next: how it is
// identified, which repairs it has had, and where its BMC is.
package hostrecord

import (
	"strings"

	"github.com/google/uuid"
)

const (
	// placeholderUUID is the system UUID that many boards ship with.
	placeholderUUID = "03000200-0400-0500-0006-000700080009"
	// swappedPlaceholderUUID is the same UUID in the other byte order.
	swappedPlaceholderUUID = "00020003-0004-0005-0006-000700080009"
)

// UUID returns a system UUID in its canonical form, or "" if it cannot identify a host.
func UUID(text string) string {
	parsed, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil || parsed == uuid.Nil || parsed == uuid.Max {
		return ""
	}

	id := parsed.String()
	if id == placeholderUUID || id == swappedPlaceholderUUID {
		return ""
	}
	return id
}

// FromProviderID returns the part of a provider ID that stays the same when the host gets a new Machine.
func FromProviderID(id string) string {
	// Metal3's provider IDs have the form metal3://NAMESPACE/HOST/MACHINE.
	path, isMetal3 := strings.CutPrefix(id, "metal3://")
	if isMetal3 && strings.Count(path, "/") == 2 {
		return id[:strings.LastIndex(id, "/")]
	}
	return id
}
