// Package power turns a host off and on through its BMC's Redfish service.
package power

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// Switch is one host's. It is kept between uses, so that refused credentials are not tried again at once.
type Switch struct {
	mu     sync.Mutex
	client *device.Client
	// system is the path of the host's ComputerSystem, once it is known.
	system string
	// toldOnAt and answer are those of the last On, unless an off has followed it.
	toldOnAt time.Time
	answer   error
}

// repeatOn spaces out the requests to a host that is slow to go on, or whose BMC refuses.
const repeatOn = 5 * time.Second

// New makes no request.
func New(options device.Options) (*Switch, error) {
	client, err := device.NewClient(options)
	if err != nil {
		return nil, err
	}
	s := &Switch{client: client}
	if strings.Contains(client.Endpoint.Path, "/Systems/") {
		s.system = client.Endpoint.Path
	}
	return s, nil
}

type link struct {
	ID string `json:"@odata.id"`
}

// resource has the fields that are read from the service root, its Systems and a ComputerSystem.
type resource struct {
	Systems    link
	Members    []link
	PowerState string
	Actions    struct {
		Reset struct {
			Target string `json:"target"`
		} `json:"#ComputerSystem.Reset"`
	}
}

// resolve follows a link, but never to another host.
func (s *Switch) resolve(link string) (*url.URL, error) {
	target, err := url.Parse(link)
	if err != nil || !strings.HasPrefix(target.Path, "/") || target.Host != "" && !s.client.IsOwn(target) {
		return nil, errors.Errorf("%q is not a link within this BMC", device.Clip(link))
	}
	if prefix, _, _ := strings.Cut(s.client.Endpoint.Path, "/redfish"); !strings.HasPrefix(target.Path, prefix+"/") {
		target.Path, target.RawPath = prefix+target.Path, ""
	}
	return target, nil
}

func (s *Switch) get(ctx context.Context, link string) (found resource, err error) {
	target, err := s.resolve(link)
	if err != nil {
		return found, err
	}
	err = s.client.Get(ctx, target, &found)
	return found, err
}

func (s *Switch) read(ctx context.Context) (resource, error) {
	if s.system == "" {
		root, err := s.get(ctx, "/redfish/v1/")
		if err != nil {
			return root, err
		} else if root.Systems.ID == "" {
			return root, errors.New("the BMC lists no systems")
		}
		systems, err := s.get(ctx, root.Systems.ID)
		if err != nil {
			return systems, err
		} else if len(systems.Members) != 1 {
			return systems, errors.Errorf("the BMC has %d systems: name one in the endpoint, as in /redfish/v1/Systems/1", len(systems.Members))
		}
		s.system = systems.Members[0].ID
	}
	system, err := s.get(ctx, s.system)
	if err == nil && (system.PowerState == "" || system.Actions.Reset.Target == "") {
		err = errors.Errorf("%s has no PowerState, or no action to reset it", device.Clip(s.system))
	}
	return system, err
}

// IsOff is true only for the state Off, and not while the host is on its way there.
func (s *Switch) IsOff(ctx context.Context) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.client.HangUp()
	system, err := s.read(ctx)
	return err == nil && system.PowerState == "Off", err
}

// Set cuts the power, with no shutdown, or restores it.
func (s *Switch) Set(ctx context.Context, on bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.client.HangUp()
	if !on {
		s.toldOnAt = time.Time{}
		return s.reset(ctx, "ForceOff")
	}
	if time.Since(s.toldOnAt) > repeatOn {
		s.answer, s.toldOnAt = s.reset(ctx, "On"), time.Now()
	}
	return s.answer
}

func (s *Switch) reset(ctx context.Context, kind string) error {
	system, err := s.read(ctx)
	if err != nil {
		return err
	}
	target, err := s.resolve(system.Actions.Reset.Target)
	if err != nil {
		return err
	}
	return s.client.Post(ctx, target, fmt.Appendf(nil, `{"ResetType":%q}`, kind))
}
