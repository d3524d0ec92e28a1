package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// sensorMetrics reads the pollers at each scrape, so a stale reading is absent
// and a node that is gone leaves no series.
type sensorMetrics struct {
	pollers            *pollers
	values             map[quantity]*prometheus.Desc
	power              *prometheus.Desc
	age, polls, errors *prometheus.Desc
}

func newSensorMetrics(p *pollers) prometheus.Collector {
	reading := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help+` It is made up if type is "Fake".`, []string{"node", "type"}, nil)
	}
	about := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, []string{"node", "source"}, nil)
	}
	return sensorMetrics{
		pollers: p,
		values: map[quantity]*prometheus.Desc{
			inletTemp: reading("fleetwright_node_inlet_temperature_celsius", "Temperature of the air going into a node."),
			deltaP:    reading("fleetwright_node_differential_pressure_pascals", "Difference in air pressure across a node."),
		},
		power:  reading("fleetwright_node_power_watts", "Power that a node draws."),
		age:    about("fleetwright_sensor_reading_age_seconds", "Time since a source last gave a reading."),
		polls:  about("fleetwright_sensor_polls_total", "Polls of a source."),
		errors: about("fleetwright_sensor_errors_total", "Polls of a source that failed."),
	}
}

func (m sensorMetrics) Describe(to chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{m.values[inletTemp], m.values[deltaP], m.power, m.age, m.polls, m.errors} {
		to <- metric
	}
}

func (m sensorMetrics) Collect(to chan<- prometheus.Metric) {
	all, now := m.pollers.snapshot(), time.Now()
	for key, known := range all {
		for metric, v := range map[*prometheus.Desc]value{m.values[key.quantity]: known.main, m.power: known.power} {
			if known.isFresh(v, now) {
				to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, v.number, key.node, string(known.kind))
			}
		}
		if !known.main.at.IsZero() {
			to <- prometheus.MustNewConstMetric(m.age, prometheus.GaugeValue, now.Sub(known.main.at).Seconds(), key.node, string(key.quantity))
		}
		to <- prometheus.MustNewConstMetric(m.polls, prometheus.CounterValue, float64(known.polls), key.node, string(key.quantity))
		to <- prometheus.MustNewConstMetric(m.errors, prometheus.CounterValue, float64(known.errors), key.node, string(key.quantity))
	}
}
