package informer

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	pageSize = 500
	// minWatchDuration is how long a watch must last to count as working.
	minWatchDuration = time.Second
	// watchTimeout is how long the API server is asked to keep a watch open, before jitter.
	watchTimeout = 15 * time.Minute

	minBackoff = 200 * time.Millisecond
	maxBackoff = 10 * time.Second

	// mustRelist stands for a resourceVersion when there is none to resume from.
	mustRelist = ""
)

// Run lists and watches the objects until ctx ends.
func (c *Cache[O, T]) Run(ctx context.Context) {
	closeFirstListDone := sync.OnceFunc(func() { close(c.firstListDone) })
	resourceVersion := mustRelist
	var backoff time.Duration
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(backoff, 1)):
		}

		if resourceVersion == mustRelist {
			onNewStack(func() { resourceVersion = c.list(ctx) })
			closeFirstListDone()
		}
		started := time.Now()
		if resourceVersion != mustRelist {
			resourceVersion = c.watch(ctx, resourceVersion)
		}

		watchWorked := time.Since(started) > minWatchDuration && c.State().Err == nil
		if watchWorked {
			backoff = 0
		} else {
			backoff = min(max(2*backoff, minBackoff), maxBackoff)
		}
	}
}

// onNewStack runs work in a goroutine of its own, and waits for it. Requests and decoding need a
// stack of 32 KiB or more, which a goroutine keeps for several garbage collections. A hub has
// tens of thousands of goroutines that wait for a watch, so their own stacks must stay small.
func onNewStack(work func()) {
	var done sync.WaitGroup
	done.Go(work)
	done.Wait()
}

// list fills the cache with the newest state. It returns the list's resourceVersion, or mustRelist.
func (c *Cache[O, T]) list(ctx context.Context) string {
	items := map[types.NamespacedName]*T{}
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := c.listPage(ctx, options, items)
		if err != nil {
			c.setErr(err)
			return mustRelist
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			c.replace(items)
			return page.GetResourceVersion()
		}
	}
}

// listPage adds the projections of one page to items, and returns the page's metadata.
func (c *Cache[O, T]) listPage(ctx context.Context, options metav1.ListOptions, items map[types.NamespacedName]*T) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.ListTimeout)
	defer cancel()
	list, err := c.options.List(ctx, options)
	if err != nil {
		return nil, err
	}

	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(O); ok {
			items[keyOf(object)] = c.options.Project(object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(list)
}

// watch runs one watch to its end. It returns the resourceVersion to resume from, or mustRelist.
func (c *Cache[O, T]) watch(ctx context.Context, resourceVersion string) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	started := time.Now()
	heardBefore := c.State().HeardAt
	// Silence adds up across watches. Otherwise a watch that is closed now and then could stay silent for ever.
	silenceTimer := time.AfterFunc(c.options.MaxSilence-started.Sub(heardBefore), cancel)
	defer silenceTimer.Stop()

	var body io.ReadCloser
	var err error
	onNewStack(func() { body, err = c.startWatch(ctx, resourceVersion) })
	if apierrors.IsTooManyRequests(err) {
		return resourceVersion
	}
	if err != nil {
		return mustRelist
	}
	defer func() { _ = body.Close() }()

	stream, err := newEventStream(body)
	if err != nil {
		return mustRelist
	}
	resourceVersion, err = c.follow(stream, resourceVersion, silenceTimer)
	worked := time.Since(started) > minWatchDuration || c.State().HeardAt.After(heardBefore)
	if worked && err != nil && isDisconnect(err) && ctx.Err() == nil {
		return resourceVersion
	}
	return mustRelist
}

// startWatch makes the request, and records whether it worked.
func (c *Cache[O, T]) startWatch(ctx context.Context, resourceVersion string) (io.ReadCloser, error) {
	body, err := c.options.Watch(ctx, metav1.ListOptions{
		Watch:               true,
		ResourceVersion:     resourceVersion,
		AllowWatchBookmarks: true,
		TimeoutSeconds:      new(int64(wait.Jitter(watchTimeout, 1).Seconds())),
	})
	isExpired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
	if !isExpired {
		c.setErr(err)
	}
	return body, err
}

// follow applies a watch's events until it fails or an event calls for a list. It returns the last resourceVersion, or mustRelist.
func (c *Cache[O, T]) follow(stream *eventStream, resourceVersion string, silenceTimer *time.Timer) (string, error) {
	digests := map[string]uint64{}
	var err error
	handleNext := func() {
		var event *metav1.WatchEvent
		event, err = stream.next()
		if err == nil {
			resourceVersion = c.handle(stream, event, digests)
			silenceTimer.Reset(c.options.MaxSilence)
		}
	}
	for err == nil && resourceVersion != mustRelist {
		err = stream.await()
		if err == nil {
			onNewStack(handleNext)
		}
	}
	return resourceVersion, err
}

// isDisconnect reports whether a stream ended without having sent anything invalid.
func isDisconnect(err error) bool {
	return errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(errors.Cause(err)) ||
		utilnet.IsHTTP2ConnectionLost(err) ||
		utilnet.IsTimeout(err)
}

// handle applies an event to the cache. It returns the event's resourceVersion, or mustRelist.
// The map digests has the digest of each object's last event in this watch, by name.
func (c *Cache[O, T]) handle(stream *eventStream, event *metav1.WatchEvent, digests map[string]uint64) string {
	eventType := watch.EventType(event.Type)
	if eventType == watch.Error {
		return mustRelist
	}

	var summary Summary
	if stream.isProtobuf && c.options.SkimProtobuf != nil {
		summary = c.options.SkimProtobuf(event.Object.Raw)
	}
	lastDigest, seen := digests[summary.Name]
	unchanged := eventType == watch.Modified && seen && lastDigest == summary.Digest
	if unchanged {
		c.markHeard()
		return summary.ResourceVersion
	}

	object, err := c.decode(stream, event.Object.Raw)
	if err != nil {
		return mustRelist
	}
	c.markHeard()
	delete(digests, object.GetName())
	switch eventType {
	case watch.Bookmark:
		// A bookmark has only a resourceVersion.
	case watch.Deleted:
		c.store(keyOf(object), nil)
	default:
		c.store(keyOf(object), c.options.Project(object))
		if summary.Name != "" {
			digests[summary.Name] = summary.Digest
		}
	}
	return object.GetResourceVersion()
}

func (c *Cache[O, T]) decode(stream *eventStream, raw []byte) (O, error) {
	if c.options.Decode != nil {
		return c.options.Decode(raw)
	}

	var none O
	decoded, err := runtime.Decode(stream.objects, raw)
	if err != nil {
		return none, errors.WithStack(err)
	}
	object, ok := decoded.(O)
	if !ok {
		return none, errors.Errorf("a watch of %T has sent a %T", none, decoded)
	}
	return object, nil
}
