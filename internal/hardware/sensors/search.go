package sensors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// maxResources bounds a search. A server with eight GPUs has several hundred.
const maxResources = 3000

// findings say where a BMC keeps its readings.
type findings struct {
	inlet thermometer
	// problem is why there is no inlet, and powerProblem what kept the power from being found.
	problem, powerProblem error
	// power is a link, or "" if the BMC has none.
	power string
}

type reply struct {
	*resource
	err error
}

// search walks a BMC's standard links. It remembers every reply, so that one cut
// short by a poll's timeout goes on where it was.
type search struct {
	bmc  *redfish
	seen map[string]reply
	// err is the first failure that the next run may get past.
	err error
	// trouble is the first reply that was passed over, but for those that say "not found".
	trouble error
}

func (s *search) isCutShort() bool { return s.err != nil }

// look returns an empty resource for one that is missing or useless.
func (s *search) look(ctx context.Context, link string) *resource {
	if known, seen := s.seen[link]; seen {
		return known.resource
	}
	if link == "" || s.err != nil || len(s.seen) >= maxResources {
		return &resource{}
	}
	found, err := s.bmc.get(ctx, link)
	var failed *device.ReplyError
	if errors.As(err, &failed) && failed.Status == http.StatusInternalServerError {
		found, err = s.bmc.get(ctx, link)
	}
	switch {
	case err == nil:
	// Passing over a BMC that is merely busy could choose the wrong sensor for good.
	case !errors.As(err, &failed), failed.Status == http.StatusTooManyRequests, failed.Status > http.StatusNotImplemented:
		s.err = err
		return &resource{}
	default:
		if found = (&resource{}); !isGone(err) && failed.Status != http.StatusNotImplemented {
			s.trouble = cmp.Or(s.trouble, err)
		}
	}
	s.seen[link] = reply{found, err}
	return found
}

func (s *search) members(ctx context.Context, collection string) (links []string) {
	for pages := map[string]bool{"": true}; !pages[collection]; {
		pages[collection] = true
		page := s.look(ctx, collection)
		for _, member := range page.Members {
			links = append(links, member.ID)
		}
		collection = page.NextLink
	}
	return links[:min(len(links), maxResources)]
}

// run keeps an inlet that is known.
func (s *search) run(ctx context.Context, known *findings) (*findings, error) {
	const root = "/redfish/v1/"
	s.err = nil
	collection := s.look(ctx, root).Chassis.ID
	if collection == "" {
		collection = s.look(ctx, pathOf(root)).Chassis.ID
	}
	all := s.members(ctx, collection)
	if len(all) == 0 && s.err == nil {
		defer clear(s.seen)
		return nil, fmt.Errorf("no Redfish chassis was found: %w", cmp.Or(s.seen[collection].err, s.seen[root].err, errors.New("the service lists none")))
	}
	// A GPU server has dozens of chassis for its parts. They are looked at last, if at all.
	var whole, parts []string
	for _, chassis := range all {
		if isPart(chassis) {
			parts = append(parts, chassis)
		} else {
			whole = append(whole, chassis)
		}
	}
	if len(whole) == 0 {
		whole, parts = parts, nil
	}
	slices.SortStableFunc(whole, func(a, b string) int { return s.look(ctx, b).rank() - s.look(ctx, a).rank() })
	found := &findings{}
	switch {
	case known != nil && known.problem == nil:
		found.inlet = known.inlet
	case s.bmc.sensor == "":
		found.inlet, found.problem = s.choose(ctx, whole, parts)
	default:
		found.inlet, found.problem = s.find(ctx, slices.Concat(whole, parts))
	}
	if s.err != nil {
		return nil, s.err
	}
	if found.problem != nil && s.trouble != nil {
		found.problem = fmt.Errorf("%w, and in the rest, %w", s.trouble, found.problem)
	}
	s.trouble = nil
	if found.power = s.findPower(ctx, whole); found.power == "" || s.err != nil {
		found.power, found.powerProblem = "", cmp.Or(s.err, s.trouble)
	}
	return found, nil
}

// sources returns the ways to a chassis's thermometers, the cheapest first.
func (s *search) sources(ctx context.Context, at string) []func() []thermometer {
	chassis := s.look(ctx, at)
	in := func(links ...string) (all []thermometer) {
		for _, link := range links {
			all = append(all, s.look(ctx, link).thermometers(link)...)
		}
		return slices.DeleteFunc(all, func(t thermometer) bool { return t.unfitted })
	}
	return []func() []thermometer{
		func() []thermometer { return in(s.look(ctx, chassis.ThermalSubsystem.ID).ThermalMetrics.ID) },
		func() []thermometer { return in(chassis.Thermal.ID) },
		func() []thermometer { return in(s.members(ctx, chassis.Sensors.ID)...) },
	}
}

type candidate struct {
	thermometer
	points int
}

// bestFirst puts one with a reading before its twin without.
func bestFirst(candidates []candidate) []candidate {
	silent := map[bool]int{true: 1}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.points-a.points, silent[a.celsius == nil]-silent[b.celsius == nil])
	})
	listed := map[string]bool{}
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		again := listed[c.id]
		listed[c.id] = true
		return again
	})
}

// candidatesIn returns the thermometers of the first source that has a clear
// inlet with a reading. Sources repeat each other, so those of two are not mixed
// unless none is clear.
func (s *search) candidatesIn(ctx context.Context, chassis string, handicap int) []candidate {
	var unclear, silent []candidate
	for _, source := range s.sources(ctx, chassis) {
		var offered []candidate
		for _, t := range source() {
			offered = append(offered, candidate{t, t.score() - handicap})
		}
		switch offered = bestFirst(offered); {
		case len(offered) == 0 || offered[0].points < clearlyInlet:
			unclear = append(unclear, offered...)
		// The summary's Ambient is the room's, and another source may have the inlet itself.
		case offered[0].celsius != nil && (!offered[0].summarised || offered[0].context == "Intake"):
			return offered
		case silent == nil:
			silent = offered
		}
	}
	if silent != nil {
		return silent
	}
	return unclear
}

func (s *search) choose(ctx context.Context, whole, parts []string) (thermometer, error) {
	var all []candidate
	isClear := func() bool { return len(all) > 0 && all[0].points >= clearlyInlet }
	for i, chassis := range whole {
		// Only a chassis of the same rank could make the choice unclear again.
		if isClear() && s.look(ctx, chassis).rank() < s.look(ctx, whole[i-1]).rank() {
			break
		}
		all = bestFirst(append(all, s.candidatesIn(ctx, chassis, 0)...))
	}
	if isClear() && (len(all) == 1 || all[1].points < all[0].points) {
		return all[0].thermometer, nil
	}
	if !isClear() {
		for _, chassis := range parts {
			all = append(all, s.candidatesIn(ctx, chassis, 10)...)
		}
	}
	return thermometer{}, noChoice("no sensor is clearly the air inlet", bestFirst(all))
}

// find returns the thermometer that the user has named.
func (s *search) find(ctx context.Context, chassis []string) (thermometer, error) {
	wanted := pathOf(s.bmc.sensor)
	isWanted := func(name string) bool { return strings.EqualFold(pathOf(name), wanted) }
	var all []candidate
	for _, at := range chassis {
		for _, source := range s.sources(ctx, at) {
			for _, t := range source() {
				if isWanted(t.id) || isWanted(t.name) || slices.ContainsFunc(t.aliases, isWanted) {
					return t, nil
				}
				all = append(all, candidate{t, t.score()})
			}
		}
	}
	return thermometer{}, noChoice(fmt.Sprintf("the BMC has no temperature sensor %q", device.Clip(wanted)), bestFirst(all))
}

// findPower prefers a resource that has a reading now to one that may have later.
func (s *search) findPower(ctx context.Context, whole []string) (silent string) {
	for _, at := range whole {
		// Beside a chassis that is the server, any other has the power of only a part.
		chassis := s.look(ctx, at)
		if chassis.rank() < serverRank && s.look(ctx, whole[0]).rank() >= serverRank {
			break
		}
		for _, link := range []string{chassis.EnvironmentMetrics.ID, chassis.Power.ID} {
			if holder := s.look(ctx, link); holder.watts() != nil {
				return link
			} else if len(holder.PowerControl) > 0 || holder.PowerWatts.DataSourceURI != "" {
				silent = cmp.Or(silent, link)
			}
		}
		for _, link := range s.members(ctx, chassis.Sensors.ID) {
			if s.look(ctx, link).isTotalPower() {
				return link
			}
		}
		if silent != "" {
			break
		}
	}
	return silent
}
