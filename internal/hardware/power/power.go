// Package power turns a host off and on through its BMC's Redfish service.
package power

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/redfish"
)

// powerOnRetryInterval spaces out the requests to a host that is slow to turn on, or whose BMC refuses.
const powerOnRetryInterval = 5 * time.Second

// Switch controls one host's power. Keep it between uses, so that refused credentials
// are not tried again at once.
type Switch struct {
	mu     sync.Mutex
	client *device.Client
	// systemLink is the link to the host's ComputerSystem, once it is known.
	systemLink string
	// powerOnAt and powerOnErr are the time and result of the last request to turn the host on.
	// A request to turn it off clears powerOnAt.
	powerOnAt  time.Time
	powerOnErr error
}

// New checks the options and returns a Switch. It makes no request.
func New(options device.Options) (*Switch, error) {
	client, err := device.NewClient(options)
	if err != nil {
		return nil, err
	}

	s := &Switch{client: client}
	if strings.Contains(client.Endpoint.Path, "/Systems/") {
		s.systemLink = client.Endpoint.Path
	}
	return s, nil
}

// IsOff reports whether the BMC gives the power state Off. A host that is still
// powering off is not off.
func (s *Switch) IsOff(ctx context.Context) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.client.Disconnect()

	system, err := s.readSystem(ctx)
	if err != nil {
		return false, err
	}
	return system.PowerState == "Off", nil
}

// Set turns the power on, or cuts it without a shutdown.
func (s *Switch) Set(ctx context.Context, on bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.client.Disconnect()

	if !on {
		s.powerOnAt = time.Time{}
		return s.reset(ctx, "ForceOff")
	}
	if time.Since(s.powerOnAt) > powerOnRetryInterval {
		s.powerOnErr = s.reset(ctx, "On")
		s.powerOnAt = time.Now()
	}
	return s.powerOnErr
}

func (s *Switch) reset(ctx context.Context, resetType string) error {
	system, err := s.readSystem(ctx)
	if err != nil {
		return err
	}
	content := fmt.Appendf(nil, `{"ResetType":%q}`, resetType)
	return redfish.Post(ctx, s.client, system.Actions.Reset.Target, content)
}

// computerSystem has the fields that are read from a Redfish ComputerSystem.
type computerSystem struct {
	PowerState string
	Actions    struct {
		Reset struct {
			Target string `json:"target"`
		} `json:"#ComputerSystem.Reset"`
	}
}

func (s *Switch) readSystem(ctx context.Context) (*computerSystem, error) {
	if s.systemLink == "" {
		link, err := s.findOnlySystem(ctx)
		if err != nil {
			return nil, err
		}
		s.systemLink = link
	}

	var system computerSystem
	if err := redfish.Get(ctx, s.client, s.systemLink, &system); err != nil {
		return nil, err
	}
	if system.PowerState == "" || system.Actions.Reset.Target == "" {
		return nil, errors.Errorf("%s has no PowerState, or no action to reset it", device.Clip(s.systemLink))
	}
	return &system, nil
}

// findOnlySystem returns the link to the BMC's ComputerSystem. It never guesses among several.
func (s *Switch) findOnlySystem(ctx context.Context) (string, error) {
	var root struct{ Systems redfish.Link }
	if err := redfish.Get(ctx, s.client, redfish.ServiceRoot, &root); err != nil {
		return "", err
	}
	if root.Systems.ID == "" {
		return "", errors.New("the BMC lists no systems")
	}

	var systems struct{ Members []redfish.Link }
	if err := redfish.Get(ctx, s.client, root.Systems.ID, &systems); err != nil {
		return "", err
	}
	if len(systems.Members) != 1 {
		return "", errors.Errorf("the BMC has %d systems: name one in the endpoint, as in /redfish/v1/Systems/1", len(systems.Members))
	}
	return systems.Members[0].ID, nil
}
