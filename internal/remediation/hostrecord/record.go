package hostrecord

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// Retention is how long a record outlasts its last incident, and so the longest window.
	Retention     = 90 * 24 * time.Hour
	defaultWindow = 7 * 24 * time.Hour
	keptIncidents = 50
)

func isEntryOf(entry v1alpha1.HostIncident, incident *v1alpha1.Remediation) bool {
	return entry.Remediation == incident.Name && entry.At.Unix() == incident.Spec.DetectedAt.Unix()
}

// Repairs counts those before an incident that still count against its host. The record may be nil.
func Repairs(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation, limits v1alpha1.HostLimits, now time.Time) (count int32) {
	if record == nil {
		return 0
	}
	for _, entry := range record.Incidents {
		forgiven := record.ReleasedAt != nil && !entry.At.After(record.ReleasedAt.Time)
		if entry.Mode == incident.Spec.Mode && !forgiven && !isEntryOf(entry, incident) && now.Sub(entry.At.Time) < limits.Window.Or(defaultWindow) {
			count++
		}
	}
	return count
}

// Add puts an incident on the record, once.
func Add(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation) {
	if slices.ContainsFunc(record.Incidents, func(entry v1alpha1.HostIncident) bool { return isEntryOf(entry, incident) }) {
		return
	}
	spec := &incident.Spec
	record.Incidents = append(record.Incidents, v1alpha1.HostIncident{
		Remediation: incident.Name, ClusterName: spec.ClusterName, MachineName: spec.MachineName, Mode: spec.Mode, At: spec.DetectedAt, Cause: spec.Causes[0].Reason,
	})
	record.Incidents = record.Incidents[max(0, len(record.Incidents)-keptIncidents):]
}

// Remove takes an incident off the record.
func Remove(record *v1alpha1.HostRecordSpec, incident *v1alpha1.Remediation) {
	record.Incidents = slices.DeleteFunc(record.Incidents, func(entry v1alpha1.HostIncident) bool { return isEntryOf(entry, incident) })
}

// Expiry returns when a record is of no more use, or zero while its host is in quarantine.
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
