package sensors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// A BMC on which something was not found is searched again, less and less often.
const firstSearchAgain, lastSearchAgain = 30 * time.Second, 10 * time.Minute

// redfish is a BMC. It is searched once, and then costs two requests a poll.
type redfish struct {
	client *device.Client
	// prefix is the path, usually empty, under which the endpoint serves /redfish.
	prefix, sensor string

	// search is set while one is under way, which may take several polls.
	search *search
	found  *findings
	// lost is an inlet that was read once and has gone.
	lost     *thermometer
	searchAt time.Time
	patience time.Duration
}

func newRedfish(c *device.Client, sensor string) *redfish {
	prefix, _, _ := strings.Cut(c.Endpoint.Path, "/redfish")
	return &redfish{client: c, prefix: prefix, sensor: strings.TrimSpace(sensor)}
}

// get follows a link, but never to another host.
func (r *redfish) get(ctx context.Context, link string) (*resource, error) {
	target, err := url.Parse(link)
	if err != nil || !strings.HasPrefix(target.Path, "/") || target.Host != "" && !r.client.IsOwn(target) {
		return nil, &device.ReplyError{Path: link, Problem: "is not a link within this BMC"}
	}
	if !strings.HasPrefix(target.Path, r.prefix+"/") {
		target.Path, target.RawPath = r.prefix+target.Path, ""
	}
	var reply resource
	return &reply, r.client.Get(ctx, target, &reply)
}

func (r *redfish) Read(ctx context.Context) (Reading, error) {
	defer r.client.HangUp()
	due := !r.client.Now().Before(r.searchAt)
	if r.found == nil || r.found.problem != nil && due {
		if err := r.explore(ctx); err != nil {
			return Reading{}, err
		}
		due = false
	}
	var reading Reading
	inletErr := r.found.problem
	if inletErr == nil {
		reading.Sensor = device.Clip(r.found.inlet.id)
		reading.InletCelsius, inletErr = r.readInlet(ctx)
		if inletErr != nil && !errors.As(inletErr, new(*device.ReplyError)) {
			return reading, inletErr
		}
	}
	// This comes second, so that it never costs a reading of the inlet.
	if r.found.powerProblem != nil && due {
		_ = r.explore(ctx) // The problem that is known stands.
	}
	powerErr := r.found.powerProblem
	if r.found.power != "" {
		var power *resource
		if power, powerErr = r.get(ctx, r.found.power); powerErr == nil {
			reading.PowerWatts = power.watts()
		}
	}
	// New firmware moves things.
	if isGone(inletErr) {
		r.lost, r.found = &r.found.inlet, nil
	} else if isGone(powerErr) {
		r.found.power, r.found.powerProblem = "", powerErr
	}
	return reading, cmp.Or(inletErr, powerErr)
}

// explore searches for what is not known, or goes on with a search that was cut short.
func (r *redfish) explore(ctx context.Context) error {
	if r.search == nil {
		r.search = &search{bmc: r, seen: map[string]reply{}}
	}
	found, err := r.search.run(ctx, r.found)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && len(r.search.seen) > 0 {
		return errors.New("the search for its inlet sensor is not finished")
	} else if err != nil {
		return err
	}
	// A BMC that is starting lists only some sensors, and a cooler one would hide an overheat.
	if r.lost != nil && found.problem == nil && found.inlet.score() < min(r.lost.score(), namedInlet) {
		found.problem = fmt.Errorf("%s is gone, and %s is less clearly the air inlet: set sensor to use it", device.Clip(r.lost.id), device.Clip(found.inlet.id))
	}
	// The search for the power goes on at the next poll.
	if r.found = found; r.search.isCutShort() {
		return nil
	}
	r.search = nil
	if r.patience = min(max(2*r.patience, firstSearchAgain), lastSearchAgain); found.problem == nil && found.powerProblem == nil {
		r.patience = 0
	}
	r.searchAt = r.client.Now().Add(r.patience)
	return nil
}

func (r *redfish) readInlet(ctx context.Context) (*float64, error) {
	inlet := r.found.inlet
	holder, err := r.get(ctx, inlet.at)
	if err != nil {
		return nil, err
	}
	all := holder.thermometers(inlet.at)
	switch i := slices.IndexFunc(all, func(t thermometer) bool { return t.id == inlet.id }); {
	case i < 0:
		return nil, &device.ReplyError{Path: inlet.id, Problem: "is gone", Status: http.StatusNotFound}
	case all[i].celsius == nil:
		return nil, &device.ReplyError{Path: inlet.id, Problem: "gives no temperature"}
	default:
		return all[i].celsius, nil
	}
}

func isGone(err error) bool {
	var failed *device.ReplyError
	return errors.As(err, &failed) && failed.Status == http.StatusNotFound
}

// noChoice lists the likeliest thermometers, for the user to choose from.
func noChoice(why string, candidates []candidate) error {
	if len(candidates) == 0 {
		return errors.New("the BMC has no temperature sensor")
	}
	const listed = 8
	var ids []string
	for _, c := range candidates[:min(len(candidates), listed)] {
		if ids = append(ids, fmt.Sprintf("%q", device.Clip(c.id))); !strings.HasSuffix(c.id, c.name) {
			ids[len(ids)-1] += " (" + device.Clip(c.name) + ")"
		}
	}
	return fmt.Errorf("%s: set sensor to one of its %d, such as %s", why, len(candidates), strings.Join(ids, ", "))
}
