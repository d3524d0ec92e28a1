package sensors

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

const (
	pressurePath = "/api/sensor/"
	// atmospherePascals bounds a plausible difference in pressure.
	atmospherePascals = 101_325
)

// pressureSource reads one sensor from a server of differential pressure sensors.
type pressureSource struct {
	client *device.Client
	path   string
}

// newPressureSource asks by the node's name, unless the endpoint names a sensor itself.
func newPressureSource(client *device.Client, node string) *pressureSource {
	path := client.Endpoint.Path
	if !strings.Contains(path, pressurePath) {
		prefix := strings.TrimSuffix(path, "/api/sensor")
		path = prefix + pressurePath + "by_nodename/" + node
	}
	return &pressureSource{client: client, path: path}
}

type pressureReply struct {
	Sensors []struct {
		ID       string `json:"sensorid"`
		Pressure number `json:"pressure"`
	} `json:"sensor"`
}

func (p *pressureSource) Read(ctx context.Context) (Reading, error) {
	defer p.client.Disconnect()

	var reply pressureReply
	if err := p.client.Get(ctx, &url.URL{Path: p.path}, &reply); err != nil {
		return Reading{}, err
	}
	if len(reply.Sensors) == 0 {
		return Reading{}, &device.ReplyError{Path: p.path, Problem: "lists no sensor"}
	}

	sensor := reply.Sensors[0]
	reading := Reading{
		Sensor:        device.Clip(sensor.ID),
		DeltaPPascals: sensor.Pressure.within(-atmospherePascals, atmospherePascals),
	}
	if reading.DeltaPPascals == nil {
		return reading, errors.New("the sensor gives no pressure")
	}
	return reading, nil
}
