package rollout

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/source"
)

// A namespace may parse three small bundles at once, or a large bundle and a small one.
// That leaves workers for the other namespaces.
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

// withContent reads the sources and calls parse, within the namespace's share of the workers.
func (p *pass) withContent(ctx context.Context, reader source.Reader, fetched render.FetchedSources, parse func(source.Content) error) error {
	release := func() {}
	defer func() { release() }()
	takeTurn := func(weight int64) error {
		release()
		next, err := p.takeTurn(ctx, weight)
		if err == nil {
			release = next
		}
		return err
	}

	if len(reader.Spec.Sources) > 0 {
		if err := takeTurn(smallWeight); err != nil {
			return err
		}
	}
	content, err := reader.Read(ctx, fetched)
	if err != nil {
		return err
	}
	mayBeLarge := content.Zipped || content.Bytes > largeBytes
	if mayBeLarge {
		if err := takeTurn(largeWeight); err != nil {
			return err
		}
	}
	return parse(content)
}

// takeTurn takes a part of the namespace's share of parsing. If none is free, it asks for
// another pass. release may be called more than once.
func (p *pass) takeTurn(ctx context.Context, weight int64) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	release, err = p.parsing.Acquire(ctx, p.ref.Namespace, weight)
	if err != nil {
		p.wake(p.Clock.Now().Add(wait.Jitter(turnRetry/2, 1)))
		return nil, errNamespaceBusy
	}
	return release, nil
}
