// Package neterror describes failed network requests for a status. The same fault
// always gets the same words, without the local port, the time or the step that the
// request had reached, so that a server that stays down causes no status writes.
package neterror

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"syscall"
)

// Describe says what is wrong with a server, which it calls "it". It returns false
// if err is not a network fault that it knows.
func Describe(err error) (description string, known bool) {
	var (
		invalid   x509.CertificateInvalidError
		untrusted *tls.CertificateVerificationError
		lookup    *net.DNSError
		network   net.Error
	)
	switch {
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		// The library's own message includes the current time.
		return "its certificate has expired or is not yet valid", true
	case errors.As(err, &untrusted):
		return "its certificate is not trusted: " + untrusted.Err.Error(), true
	case errors.As(err, &lookup):
		return "its name does not resolve", true
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused", true
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "there is no route to it", true
	case errors.As(err, &network) && network.Timeout():
		return "it did not answer in time", true
	}
	return "", false
}
