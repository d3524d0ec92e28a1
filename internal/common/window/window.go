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

// Validate checks what the CRD cannot.
func Validate(windows []v1alpha1.MaintenanceWindow, path *field.Path) (errs field.ErrorList) {
	for i, w := range windows {
		if _, err := time.Parse(timeOfDay, w.Start); err != nil {
			errs = append(errs, field.Invalid(path.Index(i).Child("start"), w.Start, `must be a time of day from "00:00" to "23:59"`))
		}
		if length := w.Duration.Or(0); length <= 0 || length > week {
			errs = append(errs, field.Invalid(path.Index(i).Child("duration"), w.Duration, "must be above zero, and at most 168h"))
		}
		if _, ok := zoneOf(w.TimeZone); !ok {
			errs = append(errs, field.Invalid(path.Index(i).Child("timeZone"), w.TimeZone, "must be an IANA time zone, such as Europe/Berlin"))
		}
	}
	return errs
}

// Describe words the time at which one opens.
func Describe(opens time.Time) string { return opens.Format("Monday 2006-01-02 at 15:04 MST") }

// Check reports whether a window is open, or there are none. If not, it returns
// when the next one opens, in its own zone. An invalid window never does.
func Check(windows []v1alpha1.MaintenanceWindow, now time.Time) (open bool, next time.Time) {
	for _, w := range windows {
		clock, err := time.Parse(timeOfDay, w.Start)
		zone, ok := zoneOf(w.TimeZone)
		if err != nil || !ok {
			continue
		}
		year, month, today := now.In(zone).Date()
		for day := today - daysInWeek - 1; day <= today+daysInWeek; day++ {
			// Noon has the right weekday even where the clocks skip midnight.
			weekday := time.Date(year, month, day, 12, 0, 0, 0, zone).Weekday()
			if len(w.Days) > 0 && !slices.Contains(w.Days, v1alpha1.Weekday(weekday.String())) {
				continue
			}
			switch start := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, zone); {
			case !start.After(now) && now.Before(start.Add(w.Duration.Or(0))):
				return true, time.Time{}
			case start.After(now) && (next.IsZero() || start.Before(next)):
				next = start
			}
		}
	}
	return len(windows) == 0, next
}
