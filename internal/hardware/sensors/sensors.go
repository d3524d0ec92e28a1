// Package sensors reads devices that measure a node: BMCs over Redfish, and
// differential pressure sensors. It only ever sends GET.
package sensors

import (
	"context"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// Reading is one poll's values. One that the device did not give is nil, never 0.
type Reading struct {
	InletCelsius  *float64 `json:"inletCelsius,omitempty"`
	PowerWatts    *float64 `json:"powerWatts,omitempty"`
	DeltaPPascals *float64 `json:"deltaPPascals,omitempty"`
	// Sensor names the one that was chosen.
	Sensor string `json:"sensor,omitempty"`
}

// Source is a device, for one goroutine. A Reading may hold values beside an error.
type Source interface {
	Read(context.Context) (Reading, error)
}

// Options say which device to read, and how.
type Options struct {
	Type     v1alpha1.SensorType
	Endpoint string
	TLS      v1alpha1.ClientTLS
	// Credentials may be nil. They are sent only to addresses in AllowedNetworks.
	Credentials     *device.Credentials
	AllowedNetworks []netip.Prefix
	// Sensor overrides the choice of a BMC's inlet sensor.
	Sensor string
	// Node is the node whose pressure is asked for.
	Node string
}

func (o Options) client() (*device.Client, error) {
	return device.NewClient(device.Options{Endpoint: o.Endpoint, TLS: o.TLS, Credentials: o.Credentials, AllowedNetworks: o.AllowedNetworks})
}

// NewInlet returns a source of a node's inlet temperature and power.
func NewInlet(o Options) (Source, error) {
	if o.Type == v1alpha1.SensorFake {
		return fake{Reading{InletCelsius: new(15.5), Sensor: "fake"}}, nil
	} else if o.Type != v1alpha1.SensorRedfish {
		return nil, fmt.Errorf("type is %s: use Redfish or Fake", o.Type)
	}
	c, err := o.client()
	if err != nil {
		return nil, err
	}
	return newRedfish(c, o.Sensor), nil
}

// NewDeltaP returns a source of a node's differential pressure.
func NewDeltaP(o Options) (Source, error) {
	if o.Type == v1alpha1.SensorFake {
		return fake{Reading{DeltaPPascals: new(7.5), Sensor: "fake"}}, nil
	} else if o.Type != v1alpha1.SensorDifferentialPressureAPI {
		return nil, fmt.Errorf("type is %s: use DifferentialPressureAPI or Fake", o.Type)
	}
	c, err := o.client()
	if err != nil {
		return nil, err
	}
	return newPressureAPI(c, o.Node), nil
}

type fake struct{ Reading }

func (f fake) Read(context.Context) (Reading, error) { return f.Reading, nil }

// number is a field that devices also fill with null, "N/A" or a quoted number.
type number struct{ value *float64 }

func (n *number) UnmarshalJSON(text []byte) error {
	n.value = nil
	if value, err := strconv.ParseFloat(strings.Trim(string(text), `" `), 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
		n.value = &value
	}
	return nil
}

// within takes a value beyond reason for a device's way of saying "none".
func (n number) within(lowest, highest float64) *float64 {
	if n.value == nil || *n.value < lowest || *n.value > highest {
		return nil
	}
	return n.value
}
