package remote

import (
	"context"
	"net"
	"net/url"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fleetwright/fleetwright/internal/common/neterror"
)

// IsLinkError reports whether a request got no complete answer, as opposed to being refused by the API server.
func IsLinkError(err error) bool {
	var request *url.Error
	var network net.Error
	return errors.As(err, &request) || errors.As(err, &network) || errors.Is(err, context.Canceled)
}

// Explain describes a failed request for a condition. The same fault always gets the same
// words, free of ports and times, so that a dead cluster causes no status writes.
func Explain(err error) string {
	var proxy *proxyError
	if errors.As(err, &proxy) {
		return proxy.Error()
	}
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Message
	}
	if description, ok := neterror.Describe(err); ok {
		return description
	}
	return "the connection broke"
}
