package collector

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/sensors"
)

// quantity is one of the two things that a config says where to read.
type quantity string

const (
	inletTemp quantity = "inletTemp"
	deltaP    quantity = "deltaP"
)

type sensorKey struct {
	node string
	quantity
}

// value is a reading with the time at which it was taken.
type value struct {
	number float64
	at     time.Time
}

// readings are what one poller knows.
type readings struct {
	kind     v1alpha1.SensorType
	interval time.Duration
	// since is when polling began.
	since time.Time
	// main is the temperature or the pressure.
	main, power value
	// status is empty until the first poll has ended.
	status        v1alpha1.SensorStatus
	polls, errors int
}

func (r readings) isFresh(v value, now time.Time) bool { return isFresh(v.at, r.interval, now) }

// wish is all that decides how a sensor is polled. A poller whose wish changes is replaced.
type wish struct {
	source      v1alpha1.SensorSource
	sensor      string
	credentials *device.Credentials
	// problem is why it cannot be polled at all.
	problem string
}

type poller struct {
	wish     wish
	stop     context.CancelFunc
	readings readings
}

// pollers has one for each node and quantity.
type pollers struct {
	mu  sync.RWMutex
	all map[sensorKey]*poller
}

func (p *pollers) get(key sensorKey) readings {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if running := p.all[key]; running != nil {
		return running.readings
	}
	return readings{}
}

func (p *pollers) snapshot() map[sensorKey]readings {
	p.mu.RLock()
	defer p.mu.RUnlock()
	all := make(map[sensorKey]readings, len(p.all))
	for key, running := range p.all {
		all[key] = running.readings
	}
	return all
}

func (p *pollers) record(running *poller, reading sensors.Reading, err error, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &running.readings
	for _, number := range []*float64{reading.InletCelsius, reading.DeltaPPascals} {
		if number != nil {
			r.main = value{*number, now}
		}
	}
	if reading.PowerWatts != nil {
		r.power = value{*reading.PowerWatts, now}
	}
	r.polls++
	r.status = v1alpha1.SensorStatus{State: v1alpha1.SensorReading, Sensor: reading.Sensor}
	if err != nil {
		r.status.State, r.status.LastError = v1alpha1.SensorFailing, err.Error()
		r.errors++
	} else if r.kind == v1alpha1.SensorFake {
		r.status.State = v1alpha1.SensorFaked
	}
}

// ensure makes a key's poller one with this wish, or stops it for nil. Polled is
// called after every poll, and must not block.
func (p *pollers) ensure(ctx context.Context, key sensorKey, wanted *wish, open func(wish) (sensors.Source, error), polled func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.all[key]; old != nil {
		if wanted != nil && reflect.DeepEqual(old.wish, *wanted) {
			return
		}
		old.stop()
		delete(p.all, key)
	}
	if wanted == nil {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	running := &poller{wish: *wanted, stop: stop, readings: readings{kind: wanted.source.Type, interval: max(wanted.source.FetchInterval.Duration(), time.Second), since: time.Now()}}
	p.all[key] = running
	source, err := open(*wanted)
	if err != nil {
		running.readings.status = v1alpha1.SensorStatus{State: v1alpha1.SensorFailing, LastError: err.Error()}
		return
	}
	go poll(ctx, running.readings.interval, func(attempt context.Context) {
		reading, err := source.Read(attempt)
		p.record(running, reading, err, time.Now())
		polled()
	})
}
