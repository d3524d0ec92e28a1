package hostrecord

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Retention is how long a HostRecord is kept after its last incident. A policy's hosts.window cannot be longer.
const Retention = 90 * 24 * time.Hour

const (
	defaultWindow = 7 * 24 * time.Hour
	// keptIncidents is how many incidents a record lists at most.
	keptIncidents = 50
)

// isEntryOf reports whether an entry of a record is about an incident.
func isEntryOf(entry v1alpha1.HostIncident, incident *v1alpha1.Remediation) bool {
	return entry.Remediation == incident.Name && entry.At.Unix() == incident.Spec.DetectedAt.Unix()
}

// Repairs counts the host's other repairs that still count against it in an incident. The record may be nil.
func Repairs(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation, limits v1alpha1.HostLimits, now time.Time) int32 {
	if record == nil {
		return 0
	}

	var count int32
	for _, entry := range record.Incidents {
		if entry.Mode != incident.Spec.Mode || isEntryOf(entry, incident) {
			continue
		}
		isRecent := now.Sub(entry.At.Time) < limits.Window.Or(defaultWindow)
		isForgiven := record.ReleasedAt != nil && !entry.At.After(record.ReleasedAt.Time)
		if isRecent && !isForgiven {
			count++
		}
	}
	return count
}

// Add puts an incident on the record, unless it is there already.
func Add(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation) {
	for _, entry := range record.Incidents {
		if isEntryOf(entry, incident) {
			return
		}
	}

	spec := &incident.Spec
	record.Incidents = append(record.Incidents, v1alpha1.HostIncident{
		Remediation: incident.Name,
		ClusterName: spec.ClusterName,
		MachineName: spec.MachineName,
		Mode:        spec.Mode,
		At:          spec.DetectedAt,
		Cause:       spec.Causes[0].Reason,
	})

	excess := max(0, len(record.Incidents)-keptIncidents)
	record.Incidents = record.Incidents[excess:]
}

// Remove takes an incident off the record.
func Remove(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation) {
	record.Incidents = slices.DeleteFunc(record.Incidents, func(entry v1alpha1.HostIncident) bool {
		return isEntryOf(entry, incident)
	})
}

// Expiry returns when a record may be deleted, or zero while its host is in quarantine.
func Expiry(record *v1alpha1.HostRecord) time.Time {
	if record.Spec.QuarantinedAt != nil {
		return time.Time{}
	}

	last := record.CreationTimestamp.Time
	for _, entry := range record.Spec.Incidents {
		if entry.At.After(last) {
			last = entry.At.Time
		}
	}
	return last.Add(Retention)
}
