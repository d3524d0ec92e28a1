package egress

import (
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"

	"github.com/fleetwright/fleetwright/internal/common/neterror"
)

// RefusedError says that the guard does not allow an address. It omits the address, which may
// come from a Secret.
type RefusedError struct {
	// Class is the kind of address, such as "a private address".
	Class string
}

func (e *RefusedError) Error() string {
	return "it has " + e.Class + ", which the manager dials only if its flag --allow-networks allows it"
}

// explainedError has a text that is fit for a status, whatever its cause says.
type explainedError struct {
	text  string
	cause error
}

func (e *explainedError) Error() string { return e.text }
func (e *explainedError) Unwrap() error { return e.cause }

// Explain says why a request failed, and calls the server "it". The text has no part of the URL
// and nothing of the answer, and stays the same for as long as the fault does.
func Explain(err error) string {
	var (
		refused   *RefusedError
		explained *explainedError
		wrongName x509.HostnameError
		operation *net.OpError
	)
	switch {
	case errors.As(err, &refused):
		return refused.Error()
	case errors.As(err, &explained):
		return explained.text
	case errors.As(err, &operation) && operation.Op == "proxyconnect":
		return "the manager's HTTPS_PROXY fails: " + Explain(operation.Err)
	case errors.As(err, &wrongName):
		return "its certificate is for another name"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it speaks HTTP, and not HTTPS"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "it closed the connection without a full answer"
	}
	if description, isKnown := neterror.Describe(err); isKnown {
		return description
	}
	return "it gave no valid HTTP answer"
}
