package manager

import (
	"net/http"
	"strings"

	"github.com/fleetwright/fleetwright/internal/common/fence"
)

// fenceWrites fences the requests to the hub. Reviews of tokens and rights pass, since they store
// nothing, and every replica makes them for its metrics and webhooks.
func fenceWrites(next http.RoundTripper) http.RoundTripper {
	return hubTransport{next: next}
}

type hubTransport struct{ next http.RoundTripper }

func (t hubTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	path := request.URL.Path
	isReview := strings.Contains(path, "/apis/authentication.k8s.io/") || strings.Contains(path, "/apis/authorization.k8s.io/")
	if !isReview {
		if err := fence.CheckRequest(request); err != nil {
			return nil, err
		}
	}
	return t.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections below.
func (t hubTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
