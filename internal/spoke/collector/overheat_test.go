package collector

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestOverheatHasHysteresisThatOutlastsAGapInTheReadings(t *testing.T) {
	const stale = -1
	source := &v1alpha1.InletSource{OverheatCelsius: new(35.0)}
	now := time.Unix(1000, 0)
	var memory inletMemory
	var got []string
	for _, celsius := range []float64{34.9, 35, 34, stale, 33.1, 33, 34.9, stale, 34} {
		state := pollState{interval: time.Second, reading: measurement{value: celsius, at: now}}
		if celsius == stale {
			state.reading.at = now.Add(-4 * time.Second)
		}
		got = append(got, string(overheatCondition(source, state, &memory, now).Status))
	}
	NewWithT(t).Expect(got).To(Equal([]string{"False", "True", "True", "Unknown", "True", "False", "False", "Unknown", "False"}))
}
