package sensors

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

const chassisPath = "/redfish/v1/Chassis"

// fakeDevice serves replies by path, and records the requests.
type fakeDevice struct {
	*httptest.Server
	mu       sync.Mutex
	replies  map[string]string
	requests []string
	// intercept may answer a request instead, and then returns true.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newDevice(t *testing.T, replies map[string]string) *fakeDevice {
	d := &fakeDevice{replies: replies}
	d.Server = httptest.NewUnstartedServer(d)
	d.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(d.Close)
	return d
}

func serve(t *testing.T, replies map[string]string) *fakeDevice {
	d := newDevice(t, replies)
	d.Start()
	return d
}

func (d *fakeDevice) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	d.requests = append(d.requests, r.Method+" "+r.URL.Path)
	reply, found := d.replies[strings.TrimRight(r.URL.RequestURI(), "/")]
	if !found {
		reply, found = d.replies[strings.TrimRight(r.URL.Path, "/")]
	}
	intercept := d.intercept
	d.mu.Unlock()

	if intercept != nil && intercept(w, r) {
		return
	}
	if !found {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, reply)
}

func (d *fakeDevice) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
}

// takeRequests returns the requests since the last call.
func (d *fakeDevice) takeRequests() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	requests := d.requests
	d.requests = nil
	return requests
}

func newSource(g Gomega, d *fakeDevice, edits ...func(*Options)) *bmcSource {
	options := Options{Type: v1alpha1.SensorRedfish, Endpoint: d.URL, AllowedNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}
	for _, edit := range edits {
		edit(&options)
	}
	source, err := NewInlet(options)
	g.Expect(err).NotTo(HaveOccurred())
	bmc, _ := source.(*bmcSource)
	return bmc
}

func withLogin(o *Options) {
	o.Credentials = &device.Credentials{Username: "user", Password: "hunter2"}
}

func reads(celsius, watts float64) OmegaMatcher {
	return And(HaveField("InletCelsius", HaveValue(Equal(celsius))), HaveField("PowerWatts", HaveValue(Equal(watts))))
}

// bmcReplies returns a Redfish service whose chassis each have a Thermal, and a Power.
// A chassis is given as "id|type", followed by its temperatures as "name|context|reading".
// The first chassis draws 100 W, and each further chassis 100 W more.
func bmcReplies(chassis ...[]string) map[string]string {
	replies := map[string]string{"/redfish/v1": `{"Chassis":{"@odata.id":"` + chassisPath + `"}}`}
	var members []string
	for i, entries := range chassis {
		id, kind, _ := strings.Cut(entries[0], "|")
		at := chassisPath + "/" + id
		members = append(members, fmt.Sprintf(`{"@odata.id":%q}`, at))
		replies[at] = fmt.Sprintf(`{"ChassisType":%q,"Thermal":{"@odata.id":"%s/Thermal"},"Power":{"@odata.id":"%[2]s/Power"}}`, kind, at)
		replies[at+"/Power"] = fmt.Sprintf(`{"PowerControl":[{"PowerConsumedWatts":%d}]}`, 100*(i+1))
		var temperatures []string
		for _, entry := range entries[1:] {
			fields := strings.Split(entry, "|")
			temperatures = append(temperatures, fmt.Sprintf(`{"MemberId":7,"Name":%q,"PhysicalContext":%q,"ReadingCelsius":%s}`, fields[0], fields[1], fields[2]))
		}
		replies[at+"/Thermal"] = `{"Temperatures":[` + strings.Join(temperatures, ",") + `]}`
	}
	replies[chassisPath] = `{"Members":[` + strings.Join(members, ",") + `]}`
	return replies
}

// oneServer returns a Redfish service with one chassis, whose inlet gives this reading.
func oneServer(reading string) map[string]string {
	return bmcReplies([]string{"1|RackMount", "CPU1|CPU|60", "Inlet Temp|Intake|" + reading})
}
