// Package window says when maintenance windows are open.
package window

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // The images hold no zone files.

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	week       = 7 * 24 * time.Hour
	timeOfDay  = "15:04"
	daysInWeek = 7
)

// zones caches *time.Location by name, since loading a zone reads a file.
var zones sync.Map

func zoneOf(name string) (*time.Location, bool) {
	known, _ := zones.Load(name)
	if zone, ok := known.(*time.Location); ok {
		return zone, true
	}
	zone, err := time.LoadLocation(name)
	// "Local" would depend on where the manager runs.
	if err != nil || name == "Local" {
		return nil, false
	}
	zones.Store(name, zone)
	return zone, true
}

// Validate checks what the CRD cannot check.
func Validate(windows []v1alpha1.MaintenanceWindow, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, w := range windows {
		windowPath := path.Index(i)
		if _, err := time.Parse(timeOfDay, w.Start); err != nil {
			errs = append(errs, field.Invalid(windowPath.Child("start"), w.Start, `must be a time of day from "00:00" to "23:59"`))
		}
		length := w.Duration.Or(0)
		if length <= 0 || length > week {
			errs = append(errs, field.Invalid(windowPath.Child("duration"), w.Duration, "must be above zero, and at most 168h"))
		}
		if _, ok := zoneOf(w.TimeZone); !ok {
			errs = append(errs, field.Invalid(windowPath.Child("timeZone"), w.TimeZone, "must be an IANA time zone, such as Europe/Berlin"))
		}
	}
	return errs
}

// Describe formats the time at which a window opens, for a message.
func Describe(opens time.Time) string { return opens.Format("Monday 2006-01-02 at 15:04 MST") }

// Check reports whether a window is open, or the list is empty. Otherwise it returns when
// the next window opens, in that window's time zone. An invalid window never opens.
func Check(windows []v1alpha1.MaintenanceWindow, now time.Time) (open bool, next time.Time) {
	if len(windows) == 0 {
		return true, time.Time{}
	}

	var earliest time.Time
	for _, w := range windows {
		for _, start := range startsAround(w, now) {
			hasStarted := !start.After(now)
			end := start.Add(w.Duration.Or(0))
			if hasStarted && now.Before(end) {
				return true, time.Time{}
			}
			if !hasStarted && (earliest.IsZero() || start.Before(earliest)) {
				earliest = start
			}
		}
	}
	return false, earliest
}

// startsAround returns the times at which a window opens, from eight days before now to seven days after.
func startsAround(w v1alpha1.MaintenanceWindow, now time.Time) []time.Time {
	clock, err := time.Parse(timeOfDay, w.Start)
	if err != nil {
		return nil
	}

	zone, ok := zoneOf(w.TimeZone)
	if !ok {
		return nil
	}

	var starts []time.Time
	year, month, today := now.In(zone).Date()
	for day := today - daysInWeek - 1; day <= today+daysInWeek; day++ {
		// Noon has the right weekday even where the clocks skip midnight.
		weekday := time.Date(year, month, day, 12, 0, 0, 0, zone).Weekday()
		if len(w.Days) == 0 || slices.Contains(w.Days, v1alpha1.Weekday(weekday.String())) {
			starts = append(starts, time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, zone))
		}
	}
	return starts
}
