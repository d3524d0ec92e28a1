package device

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Options say how to reach a device.
type Options struct {
	Endpoint string
	TLS      v1alpha1.ClientTLS
	// Credentials may be nil. They are sent only to addresses in AllowedNetworks.
	Credentials     *Credentials
	AllowedNetworks []netip.Prefix
	// NetworksSetting names them in errors, if they are not the field allowedNetworks.
	NetworksSetting string
}

// Credentials are for basic authentication.
type Credentials struct{ Username, Password string }

// NewCredentials drops the BOM and the line end that a value from a file has.
func NewCredentials(username, password []byte) (*Credentials, error) {
	clean := func(value []byte) string {
		return strings.TrimRight(strings.TrimPrefix(string(value), "\uFEFF"), "\r\n")
	}
	if c := (&Credentials{clean(username), clean(password)}); c.Username != "" && c.Password != "" {
		return c, nil
	}
	return nil, errors.New("it must hold username and password")
}

// ParseEndpoint checks a device's URL. Its errors do not quote it, since it may
// hold a password by mistake.
func ParseEndpoint(endpoint string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(endpoint))
	switch {
	case err != nil, parsed.Scheme != "https" && parsed.Scheme != "http", parsed.Hostname() == "":
		return nil, errors.New("it must be a URL such as https://bmc.example.com")
	case parsed.User != nil:
		return nil, errors.New("it must not hold credentials")
	case parsed.RawQuery != "", parsed.Fragment != "":
		return nil, errors.New("it must not have a query or a fragment")
	}
	parsed.Path, parsed.RawPath = strings.TrimRight(parsed.Path, "/"), ""
	return parsed, nil
}

// ParseNetwork parses a CIDR, or one address.
func ParseNetwork(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, errors.New("it must be a CIDR such as 10.20.0.0/16")
	}
	return network.Masked(), nil
}

// ParseNetworks parses several.
func ParseNetworks(texts []string) (networks []netip.Prefix, _ error) {
	for _, text := range texts {
		network, err := ParseNetwork(text)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", text, err)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// pools has parsed CA bundles, since thousands of devices have the same one.
var pools = lru.New(64)

// TLSConfig returns the settings for one server.
func TLSConfig(settings v1alpha1.ClientTLS) (*tls.Config, error) {
	config := &tls.Config{
		ServerName: settings.ServerName, InsecureSkipVerify: settings.InsecureSkipVerify, //nolint:gosec // It is the user's explicit choice.
		// A BMC's processor is slow at handshakes.
		ClientSessionCache: tls.NewLRUClientSessionCache(1),
	}
	if settings.CABundle == "" {
		return config, nil
	} else if settings.InsecureSkipVerify {
		return nil, errors.New("set caBundle or insecureSkipVerify, and not both")
	}
	cached, _ := pools.Get(settings.CABundle)
	if config.RootCAs, _ = cached.(*x509.CertPool); config.RootCAs != nil {
		return config, nil
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(settings.CABundle, "\uFEFF"))) {
		return nil, errors.New("caBundle holds no certificate in PEM")
	}
	pools.Add(settings.CABundle, config.RootCAs)
	return config, nil
}
