package neterror

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFaultIsDescribedWithoutPortsOrTimes(t *testing.T) {
	socketError := func(err error) error {
		return &net.OpError{Op: "dial", Source: &net.TCPAddr{Port: 54321}, Err: err}
	}
	expired := x509.CertificateInvalidError{Reason: x509.Expired, Detail: "current time is 12:00"}
	tests := []struct {
		err  error
		want string
	}{
		{&tls.CertificateVerificationError{Err: expired}, "its certificate has expired or is not yet valid"},
		{&tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}, "its certificate is not trusted: x509: certificate signed by unknown authority"},
		{socketError(&net.DNSError{IsTimeout: true}), "its name does not resolve"},
		{socketError(syscall.ECONNREFUSED), "the connection was refused"},
		{socketError(syscall.EHOSTUNREACH), "there is no route to it"},
		{context.DeadlineExceeded, "it did not answer in time"},
		{io.EOF, ""},
	}
	for _, test := range tests {
		g := NewWithT(t)
		description, known := Describe(&url.Error{Op: "Get", Err: test.err})
		g.Expect(description).To(Equal(test.want))
		g.Expect(known).To(Equal(test.want != ""))
	}
}
