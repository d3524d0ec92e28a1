package power

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/common/fence"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
)

func newSwitch(t *testing.T, bmc http.Handler, path string) *Switch {
	server := httptest.NewServer(bmc)
	t.Cleanup(server.Close)
	s, err := New(device.Options{
		Endpoint:        server.URL + path,
		Credentials:     &device.Credentials{Username: devices.Login, Password: devices.Login},
		AllowedNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

func TestAHostIsOffOnlyOnceItsBMCSaysSo(t *testing.T) {
	for _, path := range []string{"", "/", "/redfish/v1", "/redfish/v1/Systems/", "/redfish/v1/Systems/1/"} {
		g := NewWithT(t)
		bmc := new(devices.BMC)
		s := newSwitch(t, bmc, path)
		bmc.Lingers.Store(true)
		g.Expect(s.Set(t.Context(), false)).To(Succeed(), path)
		g.Expect(s.IsOff(t.Context())).To(BeFalse())
		bmc.Lingers.Store(false)
		g.Expect(s.IsOff(t.Context())).To(BeTrue())
		g.Expect(s.Set(t.Context(), true)).To(Succeed())
		g.Expect(s.IsOff(t.Context())).To(BeFalse())
	}
}

func TestNoPowerIsCutPastAClosedFence(t *testing.T) {
	g := NewWithT(t)
	bmc := new(devices.BMC)
	ctx := fence.With(t.Context(), func() error { return errors.New("fenced") })
	g.Expect(newSwitch(t, bmc, "").Set(ctx, false)).To(MatchError(ContainSubstring("fenced")))
	g.Expect(bmc.PowerCuts.Load()).To(BeZero())
}

func TestNothingIsResetOnAGuessOrOnAnotherHost(t *testing.T) {
	for cause, override := range map[string]struct{ path, reply string }{
		"has 2 systems":     {"/redfish/v1/Systems", `{"Members":[{"@odata.id":"/redfish/v1/Systems/1"},{"@odata.id":"/redfish/v1/Systems/2"}]}`},
		"has no PowerState": {"/redfish/v1/Systems/1", `{"PowerState":null}`},
		"not a link within": {"/redfish/v1/Systems/1", `{"PowerState":"On","Actions":{"#ComputerSystem.Reset":{"target":"http://127.0.0.2:1/reset"}}}`},
	} {
		g := NewWithT(t)
		bmc := new(devices.BMC)
		s := newSwitch(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == override.path {
				_, _ = io.WriteString(w, override.reply)
			} else {
				bmc.ServeHTTP(w, r)
			}
		}), "")
		g.Expect(s.Set(t.Context(), false)).To(MatchError(ContainSubstring(cause)))
		g.Expect(bmc.PowerCuts.Load()).To(BeZero())
	}
}
