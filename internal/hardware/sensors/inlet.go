package sensors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// partChassisPenalty lists the sensors of a server's parts after the server's own.
const partChassisPenalty = 10

// candidate is a thermometer that may be the air inlet.
type candidate struct {
	sensor thermometer
	score  int
}

// chooseInlet returns the thermometer that is clearly the air inlet, or an error that
// lists the candidates. The servers are sorted by rank.
func (s *search) chooseInlet(ctx context.Context, servers, parts []string) (thermometer, error) {
	var candidates []candidate
	for i, chassis := range servers {
		// Only a chassis of the same rank could make a clear choice unclear again.
		if hasLikelyInlet(candidates) && s.rank(ctx, chassis) < s.rank(ctx, servers[i-1]) {
			break
		}
		candidates = append(candidates, s.candidatesIn(ctx, chassis, 0)...)
		candidates = sortCandidates(candidates)
	}

	if hasLikelyInlet(candidates) {
		tied := len(candidates) > 1 && candidates[1].score == candidates[0].score
		if !tied {
			return candidates[0].sensor, nil
		}
	} else {
		for _, chassis := range parts {
			candidates = append(candidates, s.candidatesIn(ctx, chassis, partChassisPenalty)...)
		}
	}
	return thermometer{}, askUserToChoose("no sensor is clearly the air inlet", candidates)
}

// findNamedInlet returns the thermometer that the user has named.
func (s *search) findNamedInlet(ctx context.Context, allChassis []string) (thermometer, error) {
	wanted := trimSlash(s.wantedSensor)
	isWanted := func(name string) bool {
		return name != "" && strings.EqualFold(trimSlash(name), wanted)
	}

	var candidates []candidate
	for _, chassis := range allChassis {
		for sensors := range s.thermometerLists(ctx, chassis) {
			for _, sensor := range sensors {
				if isWanted(sensor.id) || isWanted(sensor.name) || isWanted(sensor.alias) {
					return sensor, nil
				}
				candidates = append(candidates, candidate{sensor: sensor, score: sensor.score()})
			}
		}
	}
	problem := fmt.Sprintf("the BMC has no temperature sensor %q", device.Clip(wanted))
	return thermometer{}, askUserToChoose(problem, candidates)
}

// candidatesIn returns the chassis's first list of thermometers that has a likely inlet
// with a reading. The lists repeat each other, so they are merged only if none of them
// has a likely inlet.
func (s *search) candidatesIn(ctx context.Context, chassis string, penalty int) []candidate {
	var unlikely, fallback []candidate
	for sensors := range s.thermometerLists(ctx, chassis) {
		var candidates []candidate
		for _, sensor := range sensors {
			candidates = append(candidates, candidate{sensor: sensor, score: sensor.score() - penalty})
		}
		candidates = sortCandidates(candidates)
		if !hasLikelyInlet(candidates) {
			unlikely = append(unlikely, candidates...)
			continue
		}

		// The summary's Ambient is the room's temperature, and a later list may have the inlet itself.
		best := candidates[0].sensor
		isRoom := best.inSummary && best.physicalContext != "Intake"
		if best.celsius != nil && !isRoom {
			return candidates
		}
		if fallback == nil {
			fallback = candidates
		}
	}

	if fallback != nil {
		return fallback
	}
	return unlikely
}

// thermometerLists yields the three lists of thermometers that a chassis may have, the
// cheapest first. A list is requested only when the caller gets to it.
func (s *search) thermometerLists(ctx context.Context, chassisLink string) iter.Seq[[]thermometer] {
	return func(yield func([]thermometer) bool) {
		chassis := s.get(ctx, chassisLink)

		subsystem := s.get(ctx, chassis.ThermalSubsystem.ID)
		if !yield(s.thermometersAt(ctx, subsystem.ThermalMetrics.ID)) {
			return
		}
		if !yield(s.thermometersAt(ctx, chassis.Thermal.ID)) {
			return
		}
		sensorLinks := s.members(ctx, chassis.Sensors.ID)
		yield(s.thermometersAt(ctx, sensorLinks...))
	}
}

// thermometersAt returns the thermometers in these resources that are not absent.
func (s *search) thermometersAt(ctx context.Context, links ...string) []thermometer {
	var all []thermometer
	for _, link := range links {
		all = append(all, s.get(ctx, link).thermometers(link)...)
	}
	return slices.DeleteFunc(all, func(t thermometer) bool { return t.absent })
}

// hasLikelyInlet reports whether the first of the sorted candidates can be taken for the inlet.
func hasLikelyInlet(sorted []candidate) bool {
	return len(sorted) > 0 && sorted[0].score >= likelyInletScore
}

// sortCandidates puts the highest score first, and drops duplicates. Among equal scores,
// a sensor with a reading comes first.
func sortCandidates(candidates []candidate) []candidate {
	readings := func(c candidate) int {
		if c.sensor.celsius == nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.score-a.score, readings(b)-readings(a))
	})

	seen := map[string]bool{}
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		duplicate := seen[c.sensor.id]
		seen[c.sensor.id] = true
		return duplicate
	})
}

// askUserToChoose returns an error that lists the likeliest candidates.
func askUserToChoose(problem string, candidates []candidate) error {
	if len(candidates) == 0 {
		return errors.New("the BMC has no temperature sensor")
	}

	const maxListed = 8
	candidates = sortCandidates(candidates)
	var examples []string
	for _, c := range candidates[:min(len(candidates), maxListed)] {
		example := fmt.Sprintf("%q", device.Clip(c.sensor.id))
		if !strings.HasSuffix(c.sensor.id, c.sensor.name) {
			example += " (" + device.Clip(c.sensor.name) + ")"
		}
		examples = append(examples, example)
	}
	return fmt.Errorf("%s: set sensor to one of its %d, such as %s", problem, len(candidates), strings.Join(examples, ", "))
}
