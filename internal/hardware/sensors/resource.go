package sensors

import (
	"cmp"
	"path"
	"strconv"
	"strings"
)

type link struct {
	ID string `json:"@odata.id"`
}

type status struct{ State string }

func (s status) unfitted() bool { return s.State == "Absent" || s.State == "Disabled" }

// gone is true for a sensor whose reading, often 0, means nothing.
func (s status) gone() bool { return s.unfitted() || s.State == "UnavailableOffline" }

// excerpt is a reading that is copied from a Sensor.
type excerpt struct {
	DataSourceURI string `json:"DataSourceUri"`
	Reading       number
}

// resource has the fields that are read from any kind of Redfish resource.
type resource struct {
	ID     string `json:"Id"`
	Name   string
	Status status

	// The service root, and collections.
	Chassis  link
	Members  []link
	NextLink string `json:"Members@odata.nextLink"`

	// A Chassis, and its ThermalSubsystem.
	ChassisType                                                   string
	Thermal, ThermalSubsystem, Sensors, Power, EnvironmentMetrics link
	ThermalMetrics                                                link
	Links                                                         struct{ ComputerSystems []link }

	// ThermalMetrics and EnvironmentMetrics.
	TemperatureSummaryCelsius struct{ Intake, Ambient *excerpt }
	PowerWatts                excerpt

	// The older Thermal and Power.
	Temperatures []struct {
		link
		Name, PhysicalContext string
		ReadingCelsius        number
		Status                status
	}
	PowerControl []struct{ PowerConsumedWatts number }

	// A Sensor.
	Reading                                    number
	ReadingType, ReadingUnits, PhysicalContext string
}

// thermometer is a temperature that a resource holds.
type thermometer struct {
	// at is the link to that resource.
	at string
	// id tells it from all others of the BMC, and aliases are what else a user may call it.
	id            string
	aliases       []string
	name, context string
	// summarised is true if the BMC itself gives it as the chassis's.
	summarised bool
	// unfitted ones are never chosen. One that was chosen stays so, whatever its state.
	unfitted bool
	celsius  *float64
}

func (t thermometer) in(state status) thermometer {
	if t.unfitted = state.unfitted(); state.gone() {
		t.celsius = nil
	}
	return t
}

func celsius(reading number) *float64 { return reading.within(-60, 120) }

func pathOf(link string) string { return strings.TrimRight(link, "/") }

// thermometers returns the temperatures in a resource of any kind, which is at a link.
func (r *resource) thermometers(at string) []thermometer {
	all := make([]thermometer, 0, len(r.Temperatures))
	summary := func(e *excerpt, field, context string) {
		if e == nil {
			return
		}
		t := thermometer{at: at, id: pathOf(at) + "#" + field, name: field, context: context, summarised: true, celsius: celsius(e.Reading)}
		if e.DataSourceURI != "" {
			t.id, t.name = pathOf(e.DataSourceURI), path.Base(e.DataSourceURI)
		}
		all = append(all, t)
	}
	summary(r.TemperatureSummaryCelsius.Intake, "Intake", "Intake")
	summary(r.TemperatureSummaryCelsius.Ambient, "Ambient", "Room")
	named := map[string]int{}
	for _, entry := range r.Temperatures {
		// An entry is known by its name, since its place in the list can change.
		t := thermometer{at: at, id: pathOf(at) + "#" + entry.Name, aliases: []string{entry.ID}, name: entry.Name, context: entry.PhysicalContext, celsius: celsius(entry.ReadingCelsius)}
		if named[entry.Name]++; named[entry.Name] > 1 {
			t.id += "~" + strconv.Itoa(named[entry.Name])
		}
		all = append(all, t.in(entry.Status))
	}
	if r.ReadingType == "Temperature" || r.ReadingUnits == "Cel" || r.ReadingUnits == "C" {
		all = append(all, thermometer{at: at, id: pathOf(at), aliases: []string{r.ID}, name: cmp.Or(r.Name, r.ID), context: r.PhysicalContext, celsius: celsius(r.Reading)}.in(r.Status))
	}
	return all
}

// watts returns the power in a resource of any kind, or nil.
func (r *resource) watts() *float64 {
	reading := r.PowerWatts.Reading
	if len(r.PowerControl) > 0 {
		reading = r.PowerControl[0].PowerConsumedWatts
	} else if (r.ReadingType == "Power" || r.ReadingUnits == "W") && !r.Status.gone() {
		reading = r.Reading
	}
	// 65535 is IPMI's "no reading", and above any one server's draw.
	return reading.within(0, 65534)
}
