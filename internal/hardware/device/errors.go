package device

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Explain words a failed request the same way every time: without the local port,
// the time or the step that it had come to, each of which would rewrite a status.
func Explain(host string, err error) error {
	var (
		timeout     net.Error
		certificate *tls.CertificateVerificationError
		expired     x509.CertificateInvalidError
		lookup      *net.DNSError
		socket      *net.OpError
		request     *url.Error
	)
	const advice = "Set a CA bundle, or opt out of verification"
	switch {
	case errors.As(err, &lookup):
		return fmt.Errorf("%s cannot be resolved", host)
	case errors.As(err, &timeout) && timeout.Timeout():
		return fmt.Errorf("%s did not answer in time", host)
	case errors.As(err, &expired) && expired.Reason == x509.Expired:
		return fmt.Errorf("the certificate of %s has expired, or is not yet valid. %s", host, advice)
	case errors.As(err, new(x509.HostnameError)):
		return fmt.Errorf("the certificate of %s is for another name: set that as the server name, with a CA bundle unless a public root signed it", host)
	case errors.As(err, &certificate):
		return fmt.Errorf("the certificate of %s is not trusted: %s. %s", host, Clip(certificate.Err.Error()), advice)
	case errors.As(err, &socket):
		err = socket.Err
	case errors.As(err, &request):
		err = request.Err
	}
	return fmt.Errorf("%s: %s", host, Clip(err.Error()))
}

// Clip bounds and cleans a device's own words, which end up in statuses.
func Clip(text string) string {
	const longest = 200
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
