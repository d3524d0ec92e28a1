package window

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestWindowsFollowTheirZonesClocks(t *testing.T) {
	// Berlin's clocks go forward on Sunday, 29 March 2026.
	saturdayNight := v1alpha1.MaintenanceWindow{
		Days:     []v1alpha1.Weekday{"Saturday"},
		Start:    "22:00",
		Duration: "4h",
		TimeZone: "Europe/Berlin",
	}

	tests := map[string]string{
		"2026-03-28T20:59:59Z": "2026-03-28T21:00:00Z",
		"2026-03-28T21:00:00Z": "",
		"2026-03-29T00:59:59Z": "",
		"2026-03-29T01:00:00Z": "2026-04-04T20:00:00Z",
	}

	for now, opens := range tests {
		g := NewWithT(t)
		at, err := time.Parse(time.RFC3339, now)
		g.Expect(err).NotTo(HaveOccurred())
		open, next := Check([]v1alpha1.MaintenanceWindow{saturdayNight}, at)
		g.Expect(open).To(Equal(opens == ""), now)
		if !open {
			g.Expect(next.UTC().Format(time.RFC3339)).To(Equal(opens), now)
		}
	}
}

func TestNoWindowsMeansAlwaysOpenAndAnInvalidWindowNeverOpens(t *testing.T) {
	g := NewWithT(t)
	open, _ := Check(nil, time.Now())
	g.Expect(open).To(BeTrue())
	bad := []v1alpha1.MaintenanceWindow{{Start: "24:00", Duration: "169h", TimeZone: "Local"}}
	open, _ = Check(bad, time.Now())
	g.Expect(open).To(BeFalse())
	g.Expect(Validate(bad, nil)).To(HaveLen(3))
}
