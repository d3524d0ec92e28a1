// Package devices has stand-ins for the hardware that Fleetwright reads and resets.
package devices

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// Login is the user name and the password that a BMC takes unless told otherwise.
const Login = "monitor"

// BMC is a small Redfish service with one chassis and one system. Its zero value is at 0 °C.
type BMC struct {
	Celsius, Requests, PowerCuts atomic.Int64
	// Password, if set, is accepted in place of Login.
	Password atomic.Pointer[string]
	// Hung makes it accept requests and never answer.
	Hung atomic.Bool
	// Lingers keeps a host that is told to go off on its way there.
	Lingers atomic.Bool
	// OnPower, if set, is called when the power changes, before the BMC answers.
	OnPower func(on bool)

	off atomic.Bool
}

// BMCWatts is the power of every BMC.
const BMCWatts = 420

func (b *BMC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Requests.Add(1)
	if b.Hung.Load() {
		<-r.Context().Done()
		return
	}
	want := Login
	changed := b.Password.Load()
	if changed != nil {
		want = *changed
	}
	user, password, _ := r.BasicAuth()
	if user != Login || password != want {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	const (
		chassis = "/redfish/v1/Chassis/1"
		system  = "/redfish/v1/Systems/1"
	)
	switch strings.TrimRight(r.URL.Path, "/") {
	case "/redfish/v1":
		_, _ = fmt.Fprint(w, `{"Chassis":{"@odata.id":"/redfish/v1/Chassis"},"Systems":{"@odata.id":"/redfish/v1/Systems"}}`)
	case "/redfish/v1/Systems":
		_, _ = fmt.Fprintf(w, `{"Members":[{"@odata.id":%q}]}`, system)
	case system:
		_, _ = fmt.Fprintf(w, `{"PowerState":%q,"Actions":{"#ComputerSystem.Reset":{"target":"%s/Actions/ComputerSystem.Reset"}}}`, b.powerState(), system)
	case system + "/Actions/ComputerSystem.Reset":
		b.reset(w, r)
	case "/redfish/v1/Chassis":
		_, _ = fmt.Fprintf(w, `{"Members":[{"@odata.id":%q}]}`, chassis)
	case chassis:
		_, _ = fmt.Fprintf(w, `{"ChassisType":"RackMount","Thermal":{"@odata.id":"%s/Thermal"},"Power":{"@odata.id":"%[1]s/Power"}}`, chassis)
	case chassis + "/Thermal":
		// A real BMC lists dozens of sensors, and the reply is about this long.
		var others strings.Builder
		for i := range 40 {
			fmt.Fprintf(&others, `{"@odata.id":"%s/Thermal#/Temperatures/%d","MemberId":"%[2]d","Name":"DIMM %[2]d","PhysicalContext":"Memory","ReadingCelsius":40,`+
				`"UpperThresholdCritical":85,"UpperThresholdFatal":90,"Status":{"Health":"OK","State":"Enabled"}},`, chassis, i)
		}
		_, _ = fmt.Fprintf(w, `{"Temperatures":[%s{"Name":"Inlet Temp","PhysicalContext":"Intake","ReadingCelsius":%d}]}`, &others, b.Celsius.Load())
	case chassis + "/Power":
		_, _ = fmt.Fprintf(w, `{"PowerControl":[{"PowerConsumedWatts":%d}]}`, BMCWatts)
	default:
		http.NotFound(w, r)
	}
}

func (b *BMC) powerState() string {
	switch {
	case !b.off.Load():
		return "On"
	case b.Lingers.Load():
		return "PoweringOff"
	}
	return "Off"
}

func (b *BMC) reset(w http.ResponseWriter, r *http.Request) {
	var request struct{ ResetType string }
	err := json.NewDecoder(r.Body).Decode(&request)
	isKnownReset := request.ResetType == "ForceOff" || request.ResetType == "On"
	if err != nil || r.Method != http.MethodPost || !isKnownReset {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	on := request.ResetType == "On"
	if !on {
		b.PowerCuts.Add(1)
	}
	wasOff := b.off.Swap(!on)
	powerChanged := wasOff == on
	if powerChanged && b.OnPower != nil {
		b.OnPower(on)
	}
	w.WriteHeader(http.StatusNoContent)
}

// IsOff reports whether the host has been told to go off, and not yet on.
func (b *BMC) IsOff() bool { return b.off.Load() }
