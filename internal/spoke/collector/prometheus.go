package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// sensorMetrics reads the pollers at each scrape, so a stale reading is absent
// and a node that is gone leaves no series.
type sensorMetrics struct {
	pollers *pollerSet

	readings map[quantity]*prometheus.Desc
	power    *prometheus.Desc
	age      *prometheus.Desc
	polls    *prometheus.Desc
	errors   *prometheus.Desc
}

func newSensorMetrics(pollers *pollerSet) prometheus.Collector {
	readingDesc := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help+` It is made up if type is "Fake".`, []string{"node", "type"}, nil)
	}
	sourceDesc := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, []string{"node", "source"}, nil)
	}
	return sensorMetrics{
		pollers: pollers,
		readings: map[quantity]*prometheus.Desc{
			inletTemp: readingDesc("fleetwright_node_inlet_temperature_celsius", "Temperature of the air going into a node."),
			deltaP:    readingDesc("fleetwright_node_differential_pressure_pascals", "Difference in air pressure across a node."),
		},
		power:  readingDesc("fleetwright_node_power_watts", "Power that a node draws."),
		age:    sourceDesc("fleetwright_sensor_reading_age_seconds", "Time since a source last gave a reading."),
		polls:  sourceDesc("fleetwright_sensor_polls_total", "Polls of a source."),
		errors: sourceDesc("fleetwright_sensor_errors_total", "Polls of a source that failed."),
	}
}

func (m sensorMetrics) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.readings[inletTemp], m.readings[deltaP], m.power, m.age, m.polls, m.errors} {
		to <- desc
	}
}

func (m sensorMetrics) Collect(to chan<- prometheus.Metric) {
	states := m.pollers.snapshot()
	now := time.Now()
	for key, state := range states {
		sensorType := string(state.sensorType)
		if state.isFresh(state.reading, now) {
			to <- prometheus.MustNewConstMetric(m.readings[key.quantity], prometheus.GaugeValue, state.reading.value, key.node, sensorType)
		}
		if state.isFresh(state.power, now) {
			to <- prometheus.MustNewConstMetric(m.power, prometheus.GaugeValue, state.power.value, key.node, sensorType)
		}

		source := string(key.quantity)
		if !state.reading.at.IsZero() {
			age := now.Sub(state.reading.at)
			to <- prometheus.MustNewConstMetric(m.age, prometheus.GaugeValue, age.Seconds(), key.node, source)
		}
		to <- prometheus.MustNewConstMetric(m.polls, prometheus.CounterValue, float64(state.polls), key.node, source)
		to <- prometheus.MustNewConstMetric(m.errors, prometheus.CounterValue, float64(state.errors), key.node, source)
	}
}
