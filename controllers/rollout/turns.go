package rollout

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// A namespace may parse three small bundles at once, or a large bundle and a small one. That leaves workers for the other namespaces.
const (
	parsingCapacity = 3
	smallWeight     = 1
	largeWeight     = 2
	// largeBytes is the size of text from which a bundle is large.
	largeBytes = 256 << 10

	// turnTimeout is how long a worker waits for a namespace's turn before it serves another.
	turnTimeout = 100 * time.Millisecond
	turnRetry   = time.Second
)

// errNamespaceBusy ends a pass that has to wait for other add-ons in its namespace.
var errNamespaceBusy = errors.New("the namespace is parsing other sources")

// takeTurn takes a part of the namespace's share of parsing. If there is none, it asks for another pass.
func (p *pass) takeTurn(ctx context.Context, weight int64) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	release, err = p.parsing.Acquire(ctx, p.ref.Namespace, weight)
	if err != nil {
		p.wake(time.Now().Add(wait.Jitter(turnRetry/2, 1)))
		return nil, errNamespaceBusy
	}
	return release, nil
}
