package device

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"unique"

	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// certPools caches parsed CA bundles, since thousands of devices share one bundle.
// Its keys are unique.Handles. While a handle is kept here, unique.Make gives the
// collector's cache the same copy of that bundle.
var certPools = lru.New(64)

// TLSConfig returns the TLS settings for one server.
func TLSConfig(settings v1alpha1.ClientTLS) (*tls.Config, error) {
	config := &tls.Config{
		ServerName:         settings.ServerName,
		InsecureSkipVerify: settings.InsecureSkipVerify, //nolint:gosec // It is the user's explicit choice.
		// A BMC's processor is slow at handshakes, so sessions are resumed.
		ClientSessionCache: tls.NewLRUClientSessionCache(1),
	}
	if settings.CABundle == "" {
		return config, nil
	}
	if settings.InsecureSkipVerify {
		return nil, errors.New("set caBundle or insecureSkipVerify, and not both")
	}

	pool, err := parseCABundle(settings.CABundle)
	if err != nil {
		return nil, err
	}
	config.RootCAs = pool
	return config, nil
}

func parseCABundle(bundle string) (*x509.CertPool, error) {
	key := unique.Make(bundle)
	cached, _ := certPools.Get(key)
	if pool, ok := cached.(*x509.CertPool); ok {
		return pool, nil
	}

	pool := x509.NewCertPool()
	parsed := pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(bundle, byteOrderMark)))
	if !parsed {
		return nil, errors.New("caBundle holds no certificate in PEM")
	}
	certPools.Add(key, pool)
	return pool, nil
}
