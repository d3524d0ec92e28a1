package sensors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/redfish"
)

// maxResources bounds a search. A server with eight GPUs has several hundred resources.
const maxResources = 3000

// searchResult says where a BMC keeps its readings.
type searchResult struct {
	inlet thermometer
	// inletErr says why no inlet was found.
	inletErr error
	// powerLink leads to the power reading, or is "" if none was found.
	powerLink string
	// powerErr is the failure that kept the power reading from being found, if any.
	powerErr error
}

// reply is the outcome of one request. After a failure, the resource is empty.
type reply struct {
	resource *resource
	err      error
}

// search walks a BMC's standard links. It remembers every reply, so that a search
// that a poll's timeout interrupts can resume where it stopped.
type search struct {
	client *device.Client
	// wantedSensor is the inlet sensor that the user has named, or "".
	wantedSensor string
	// replies are by link.
	replies map[string]reply
	// interruptErr is the temporary failure that stopped this run.
	interruptErr error
	// skippedErr is the first failed reply that the search skipped, not counting
	// resources that the BMC does not have.
	skippedErr error
}

func newSearch(client *device.Client, wantedSensor string) *search {
	return &search{client: client, wantedSensor: wantedSensor, replies: map[string]reply{}}
}

func (s *search) isInterrupted() bool {
	return s.interruptErr != nil
}

func (s *search) hasReplies() bool {
	return len(s.replies) > 0
}

// run finds the inlet and the power reading. It keeps the inlet of an earlier result, which may be nil.
func (s *search) run(ctx context.Context, earlier *searchResult) (*searchResult, error) {
	s.interruptErr = nil
	allChassis, err := s.listChassis(ctx)
	if err != nil {
		return nil, err
	}
	servers, parts := s.splitChassis(ctx, allChassis)

	found := &searchResult{}
	switch {
	case earlier != nil && earlier.inletErr == nil:
		found.inlet = earlier.inlet
	case s.wantedSensor == "":
		found.inlet, found.inletErr = s.chooseInlet(ctx, servers, parts)
	default:
		found.inlet, found.inletErr = s.findNamedInlet(ctx, slices.Concat(servers, parts))
	}
	if s.isInterrupted() {
		return nil, s.interruptErr
	}
	if found.inletErr != nil && s.skippedErr != nil {
		found.inletErr = fmt.Errorf("%w, and in the rest, %w", s.skippedErr, found.inletErr)
	}

	s.skippedErr = nil
	found.powerLink = s.findPower(ctx, servers)
	if found.powerLink == "" || s.isInterrupted() {
		found.powerLink = ""
		found.powerErr = cmp.Or(s.interruptErr, s.skippedErr)
	}
	return found, nil
}

// listChassis returns the links to the BMC's chassis.
func (s *search) listChassis(ctx context.Context) ([]string, error) {
	collection := s.get(ctx, redfish.ServiceRoot).Chassis.ID
	if collection == "" {
		collection = s.get(ctx, trimSlash(redfish.ServiceRoot)).Chassis.ID
	}
	links := s.members(ctx, collection)
	if len(links) > 0 || s.isInterrupted() {
		return links, nil
	}

	cause := cmp.Or(s.replies[collection].err, s.replies[redfish.ServiceRoot].err, errors.New("the service lists none"))
	clear(s.replies)
	return nil, fmt.Errorf("no Redfish chassis was found: %w", cause)
}

// splitChassis separates the chassis that may be the whole server, the likeliest first, from
// the chassis of its parts. A GPU server has dozens of parts, which are read last if at all.
func (s *search) splitChassis(ctx context.Context, allChassis []string) (servers, parts []string) {
	for _, chassis := range allChassis {
		if isPart(chassis) {
			parts = append(parts, chassis)
		} else {
			servers = append(servers, chassis)
		}
	}
	if len(servers) == 0 {
		servers = parts
		parts = nil
	}

	slices.SortStableFunc(servers, func(a, b string) int {
		return s.rank(ctx, b) - s.rank(ctx, a)
	})
	return servers, parts
}

func (s *search) rank(ctx context.Context, chassis string) int {
	return s.get(ctx, chassis).chassisRank()
}

// findPower returns the link to the server's power reading, or "". It prefers a resource
// that has a reading now to a resource that may have a reading later.
func (s *search) findPower(ctx context.Context, servers []string) string {
	for _, chassisLink := range servers {
		// If one chassis is known to be the server, any other has the power of only a part.
		chassis := s.get(ctx, chassisLink)
		if chassis.chassisRank() < serverRank && s.rank(ctx, servers[0]) >= serverRank {
			break
		}

		var withoutReading string
		for _, link := range []string{chassis.EnvironmentMetrics.ID, chassis.Power.ID} {
			holder := s.get(ctx, link)
			if holder.watts() != nil {
				return link
			}
			if len(holder.PowerControl) > 0 || holder.PowerWatts.DataSourceURI != "" {
				withoutReading = cmp.Or(withoutReading, link)
			}
		}
		for _, link := range s.members(ctx, chassis.Sensors.ID) {
			if s.get(ctx, link).isTotalPower() {
				return link
			}
		}
		if withoutReading != "" {
			return withoutReading
		}
	}
	return ""
}

// members returns the links in all pages of a collection.
func (s *search) members(ctx context.Context, collection string) []string {
	var links []string
	visited := map[string]bool{}
	pageLink := collection
	for pageLink != "" && !visited[pageLink] {
		visited[pageLink] = true
		page := s.get(ctx, pageLink)
		for _, member := range page.Members {
			links = append(links, member.ID)
		}
		pageLink = page.NextLink
	}
	return links[:min(len(links), maxResources)]
}

// get returns the resource at a link, or an empty resource if it cannot be read.
func (s *search) get(ctx context.Context, link string) *resource {
	if known, ok := s.replies[link]; ok {
		return known.resource
	}
	if link == "" || s.isInterrupted() || len(s.replies) >= maxResources {
		return &resource{}
	}

	found, err := getResource(ctx, s.client, link)
	if statusOf(err) == http.StatusInternalServerError {
		found, err = getResource(ctx, s.client, link)
	}
	if err == nil {
		s.replies[link] = reply{resource: found}
		return found
	}

	// Skipping a resource because the BMC is busy could choose the wrong sensor for good.
	if isTemporary(err) {
		s.interruptErr = err
		return &resource{}
	}
	unsupported := isNotFound(err) || statusOf(err) == http.StatusNotImplemented
	if !unsupported {
		s.skippedErr = cmp.Or(s.skippedErr, err)
	}
	s.replies[link] = reply{resource: &resource{}, err: err}
	return &resource{}
}

// isTemporary reports whether the BMC gave no answer, or said that it is busy.
func isTemporary(err error) bool {
	failed, answered := errors.AsType[*device.ReplyError](err)
	if !answered {
		return true
	}
	return failed.Status == http.StatusTooManyRequests || failed.Status > http.StatusNotImplemented
}
