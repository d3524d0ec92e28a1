package testenv

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// frontProxyName is the name under which an API server calls an aggregated API.
const frontProxyName = "front-proxy"

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct{ Cert, Key []byte }

// Authority signs every certificate in one environment.
type Authority struct {
	Cert *x509.Certificate
	Key  crypto.Signer
	// Serving is valid for loopback, the real node and the first Service, so every server can use it.
	Serving KeyPair
}

func (e *Env) createAuthority() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "fleetwright-sandbox"}, key)
	if err != nil {
		return err
	}
	e.Authority = &Authority{Cert: cert, Key: key}

	e.Authority.Serving, err = e.Authority.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.ParseIP(loopbackAddress), net.ParseIP(NodeAddress), net.IPv4(10, 96, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if err != nil {
		return err
	}
	frontProxy, err := e.Authority.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: frontProxyName},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return err
	}

	return e.WriteState(map[string][]byte{
		"ca.crt":    e.CA(),
		"tls.crt":   e.Authority.Serving.Cert,
		"tls.key":   e.Authority.Serving.Key,
		"proxy.crt": frontProxy.Cert,
		"proxy.key": frontProxy.Key,
	})
}

// CA returns the certificate that every server chains to, in PEM.
func (e *Env) CA() []byte {
	return encodeCertificate(e.Authority.Cert.Raw)
}

// AdminCertificate issues a client certificate that every API server takes for an administrator's.
func (e *Env) AdminCertificate(user string) (KeyPair, error) {
	return e.Authority.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{"system:masters"}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// ServingCertificate issues a certificate for a server with these DNS names.
func (e *Env) ServingCertificate(names ...string) (KeyPair, error) {
	return e.Authority.issue(&x509.Certificate{
		DNSNames:    names,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

func (a *Authority) issue(template *x509.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}

	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = a.Cert.NotAfter
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.Cert, key.Public(), a.Key)
	if err != nil {
		return KeyPair{}, err
	}

	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{Cert: encodeCertificate(der), Key: keyPEM}, err
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}
