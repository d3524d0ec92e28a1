package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"syscall"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsLinkError reports whether a request got no whole answer, as opposed to a refusal.
func IsLinkError(err error) bool {
	var request *url.Error
	var network net.Error
	return errors.As(err, &request) || errors.As(err, &network) || errors.Is(err, context.Canceled)
}

// Explain words a failed request for a condition. The same fault gives the same
// words, free of ports and times, so that a dead cluster costs no status writes.
func Explain(err error) string {
	var (
		proxy       *proxyError
		status      apierrors.APIStatus
		certificate *tls.CertificateVerificationError
		invalid     x509.CertificateInvalidError
		lookup      *net.DNSError
		network     net.Error
	)
	switch {
	case errors.As(err, &proxy):
		return proxy.Error()
	case errors.As(err, &status):
		return status.Status().Message
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return "its certificate has expired or is not yet valid"
	case errors.As(err, &certificate):
		return "its certificate is not trusted: " + certificate.Err.Error()
	case errors.As(err, &lookup):
		return "its name does not resolve"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "there is no route to it"
	case errors.As(err, &network) && network.Timeout():
		return "it did not answer in time"
	}
	return "the connection broke"
}
