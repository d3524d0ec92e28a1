package egress_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

// These tests only call Check, and dial nothing.

func TestCheckRefusesWhatIsNotPublic(t *testing.T) {
	refused := map[string][]string{
		"loopback":    {"127.0.0.1", "127.255.0.9", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"},
		"unspecified": {"0.0.0.0", "0.1.2.3", "::", "::ffff:0.0.0.0"},
		"link-local":  {"169.254.169.254", "fe80::1", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::1"},
		"metadata":    {"168.63.129.16", "100.100.100.200", "192.0.0.192", "fd00:ec2::254"},
		"private":     {"10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "100.127.0.1", "fc00::1", "fdff::1", "fec0::1"},
		"multicast":   {"224.0.0.1", "239.255.255.250", "ff02::1"},
		"reserved":    {"255.255.255.255", "240.0.0.1", "198.19.0.1", "::10.0.0.1", "::ffff:0:a00:1", "64:ff9b:1::a00:1", "2001::1", "100::1"},
		"zone":        {"fe80::1%eth0", "2600::1%eth0", "::ffff:10.0.0.1%eth0"},
	}
	g := NewWithT(t)
	var guard egress.Guard
	for class, addresses := range refused {
		for _, address := range addresses {
			err := guard.Check(t.Context(), netip.MustParseAddr(address))
			g.Expect(err).To(BeAssignableToTypeOf(&egress.RefusedError{}), address)
			g.Expect(egress.Explain(err)).To(And(ContainSubstring(class), ContainSubstring("--allow-networks")), address)
		}
	}
	for _, address := range []string{"11.0.0.1", "172.32.0.1", "100.128.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"} {
		g.Expect(guard.Check(t.Context(), netip.MustParseAddr(address))).To(Succeed(), address)
	}
	g.Expect(guard.Check(t.Context(), netip.Addr{})).NotTo(Succeed())
}

func TestCheckKnowsAllowedNetworksAndServices(t *testing.T) {
	g := NewWithT(t)
	var listError error
	guard := egress.Guard{
		Allowed: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("11.0.0.7/32")},
		Services: func(context.Context) ([]netip.Prefix, error) {
			return []netip.Prefix{netip.MustParsePrefix("11.0.0.0/24")}, listError
		},
	}
	check := func(address string) error { return guard.Check(t.Context(), netip.MustParseAddr(address)) }

	for _, address := range []string{"10.1.2.3", "::ffff:10.1.2.3", "11.0.0.7", "11.0.1.1"} {
		g.Expect(check(address)).To(Succeed(), address)
	}
	g.Expect(check("10.2.0.1")).To(MatchError(ContainSubstring("private")))
	g.Expect(check("11.0.0.8")).To(MatchError(ContainSubstring("a Service")))
	g.Expect(check("64:ff9b::b00:8")).To(MatchError(ContainSubstring("a Service")))

	listError = errors.New("forbidden")
	g.Expect(check("11.0.1.1")).To(MatchError(ContainSubstring("cannot list")))
	g.Expect(check("10.1.2.3")).To(Succeed())
}
