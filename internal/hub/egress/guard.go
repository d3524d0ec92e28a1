// Package egress guards the manager's requests to addresses that tenants choose. It keeps them
// away from the manager's own pod, its node and the networks behind it, unless a flag allows those.
package egress

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
)

// Resolver looks up names, as a net.Resolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Guard decides which addresses may be dialled. Its zero value allows every public address.
type Guard struct {
	// Allowed are networks that may be dialled although they are not public, or hold the hub's Services.
	Allowed []netip.Prefix
	// ProxyHosts are names that a proxy may be asked for without a check of their addresses.
	ProxyHosts []string
	// Services returns the networks of the hub's Services. It may be nil.
	Services func(ctx context.Context) ([]netip.Prefix, error)
	// Proxy chooses the proxy of an HTTPS request. If nil, HTTPS_PROXY and NO_PROXY do.
	Proxy func(*http.Request) (*url.URL, error)
	// Resolver looks up the names that a proxy is asked for. If nil, the system's resolver does.
	Resolver Resolver
}

// Check returns a *RefusedError if the address may not be dialled. It does not dial it.
func (g *Guard) Check(ctx context.Context, address netip.Addr) error {
	if address.Zone() != "" {
		return &RefusedError{Class: "an address with a zone"}
	}
	address = address.Unmap()
	if contains(g.Allowed, address) {
		return nil
	}
	if inner, isTranslated := embeddedIPv4(address); isTranslated {
		return g.Check(ctx, inner)
	}
	if class, isReserved := reservedClass(address); isReserved {
		return &RefusedError{Class: class}
	}
	if g.Services == nil {
		return nil
	}

	services, err := g.Services(ctx)
	if err != nil {
		return &explainedError{text: "the manager cannot list the management cluster's Services, to check the address against them", cause: err}
	}
	if contains(services, address) {
		return &RefusedError{Class: "the address of a Service in the management cluster"}
	}
	return nil
}

// checkProxied checks every address of a host that a proxy will dial. The proxy may get another
// answer from DNS, but the server that it then reaches must still have a certificate for the host.
func (g *Guard) checkProxied(ctx context.Context, host string) error {
	if slices.Contains(g.ProxyHosts, host) {
		return nil
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return g.Check(ctx, address)
	}

	resolver := g.Resolver
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	addresses, err := resolver.LookupNetIP(ctx, "ip", host)
	if err != nil || len(addresses) == 0 {
		return &explainedError{text: "its name does not resolve. If only the proxy can resolve it, add it to the manager's --allow-proxy-hosts", cause: err}
	}
	for _, address := range addresses {
		if err := g.Check(ctx, address); err != nil {
			return err
		}
	}
	return nil
}

func contains(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
