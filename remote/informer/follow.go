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
	// shortestWatch is how long one must last to count as working, and watchLength how long one is asked to.
	shortestWatch, watchLength = time.Second, 15 * time.Minute
	firstBackoff, lastBackoff  = 200 * time.Millisecond, 10 * time.Second
)

// Run follows the API server until ctx ends.
func (c *Cache[O, T]) Run(ctx context.Context) {
	// Without a version to go on from, the objects are listed.
	var version string
	noteTried := sync.OnceFunc(func() { close(c.tried) })
	for backoff := time.Duration(0); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(backoff, 1)):
		}
		if version == "" {
			version = c.list(ctx)
			noteTried()
		}
		started := time.Now()
		if version != "" {
			version = c.watch(ctx, version)
		}
		if backoff = min(max(2*backoff, firstBackoff), lastBackoff); time.Since(started) > shortestWatch && c.State().Err == nil {
			backoff = 0
		}
	}
}

// list asks for the newest state, and returns its version.
func (c *Cache[O, T]) list(ctx context.Context) string {
	items := map[types.NamespacedName]*T{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := c.listPage(ctx, options, items)
		if err != nil {
			c.setErr(err)
			return ""
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			c.replace(items)
			return page.GetResourceVersion()
		}
	}
}

func (c *Cache[O, T]) listPage(ctx context.Context, options metav1.ListOptions, into map[types.NamespacedName]*T) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.ListTimeout)
	defer cancel()
	list, err := c.options.List(ctx, options)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(O); ok {
				into[key(object)] = c.options.Project(object)
			}
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(list)
}

// isCut is true if the stream ended, and nothing in it was wrong.
func isCut(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(errors.Cause(err)) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsTimeout(err)
}

// watch returns the version to go on from, or "" if that cannot be trusted.
func (c *Cache[O, T]) watch(ctx context.Context, version string) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Silence adds up over watches, or one that is closed now and then could say nothing for ever.
	started, heardAt := time.Now(), c.State().HeardAt
	silence := time.AfterFunc(c.options.MaxSilence-started.Sub(heardAt), cancel)
	defer silence.Stop()
	body, err := c.options.Watch(ctx, metav1.ListOptions{
		Watch: true, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(wait.Jitter(watchLength, 1).Seconds())),
	})
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return ""
	}
	if c.setErr(err); apierrors.IsTooManyRequests(err) {
		return version
	} else if err != nil {
		return ""
	}
	defer func() { _ = body.Close() }()
	digests := map[string]uint64{}
	for events := newEvents(body); ; {
		kind, raw, err := events.next()
		if isCut(err) && ctx.Err() == nil && (time.Since(started) > shortestWatch || c.State().HeardAt.After(heardAt)) {
			return version
		} else if err != nil || kind == watch.Error {
			return ""
		}
		if version = c.take(kind, raw, digests); version == "" {
			return ""
		}
		silence.Reset(c.options.MaxSilence)
	}
}

// take returns the event's version, or "" if it is garbled. Digests has that of each object's last event.
func (c *Cache[O, T]) take(kind watch.EventType, raw []byte, digests map[string]uint64) string {
	var gist Gist
	if c.options.Skim != nil {
		gist = c.options.Skim(raw)
	}
	if last, known := digests[gist.Name]; known && last == gist.Digest && kind == watch.Modified {
		c.heard()
		return gist.Version
	}
	object, err := c.options.Decode(raw)
	if err != nil {
		return ""
	}
	c.heard()
	if delete(digests, object.GetName()); kind == watch.Deleted {
		c.put(object, nil)
	} else if kind != watch.Bookmark {
		c.put(object, c.options.Project(object))
		if gist.Name != "" {
			digests[gist.Name] = gist.Digest
		}
	}
	return object.GetResourceVersion()
}
