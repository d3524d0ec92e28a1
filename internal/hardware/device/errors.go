package device

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/fleetwright/fleetwright/internal/common/neterror"
)

// ReplyError means that the device answered, but that its reply cannot be used.
type ReplyError struct {
	Path    string
	Problem string
	// Status is the HTTP status, if that is the problem.
	Status int
}

func (e *ReplyError) Error() string {
	return Clip(e.Path) + " " + e.Problem
}

// Explain describes a failed request to a host, and says what to do where it can.
// The same fault always gets the same words, so that it rewrites no status.
func Explain(host string, err error) error {
	description, known := neterror.Describe(err)
	if !known {
		description = withoutAddresses(err).Error()
	}
	return fmt.Errorf("%s: %s%s", host, Clip(description), certificateAdvice(err))
}

// withoutAddresses unwraps the errors that quote the URL and the local port.
func withoutAddresses(err error) error {
	if socket, ok := errors.AsType[*net.OpError](err); ok {
		return socket.Err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// certificateAdvice returns a sentence to append, or "" if err is not about a certificate.
func certificateAdvice(err error) string {
	switch {
	case errors.As(err, new(x509.HostnameError)):
		return ". Set the certificate's name as the server name, with a CA bundle unless a public root signed it"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return ". Set a CA bundle, or opt out of verification"
	}
	return ""
}

// Clip shortens and cleans text that comes from a device, since it ends up in statuses.
func Clip(text string) string {
	const maxBytes = 200
	text = strings.Join(strings.Fields(text), " ")
	text = text[:min(len(text), maxBytes)]
	return strings.ToValidUTF8(text, "")
}
