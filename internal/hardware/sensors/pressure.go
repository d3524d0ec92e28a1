package sensors

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

const pressurePath = "/api/sensor/"

// pressureAPI is a server of differential pressure sensors.
type pressureAPI struct {
	client *device.Client
	path   string
}

// newPressureAPI asks by the node's name, unless the endpoint names a sensor itself.
func newPressureAPI(c *device.Client, node string) *pressureAPI {
	if strings.Contains(c.Endpoint.Path, pressurePath) {
		return &pressureAPI{c, c.Endpoint.Path}
	}
	return &pressureAPI{c, strings.TrimSuffix(c.Endpoint.Path, strings.TrimRight(pressurePath, "/")) + pressurePath + "by_nodename/" + node}
}

type pressureReply struct {
	Sensor []struct {
		ID       string `json:"sensorid"`
		Pressure number `json:"pressure"`
	} `json:"sensor"`
}

func (p *pressureAPI) Read(ctx context.Context) (Reading, error) {
	defer p.client.HangUp()
	var reply pressureReply
	if err := p.client.Get(ctx, &url.URL{Path: p.path}, &reply); err != nil {
		return Reading{}, err
	}
	if len(reply.Sensor) == 0 {
		return Reading{}, &device.ReplyError{Path: p.path, Problem: "lists no sensor"}
	}
	const atmosphere = 101_325
	reading := Reading{Sensor: device.Clip(reply.Sensor[0].ID), DeltaPPascals: reply.Sensor[0].Pressure.within(-atmosphere, atmosphere)}
	if reading.DeltaPPascals == nil {
		return reading, errors.New("the sensor gives no pressure")
	}
	return reading, nil
}
