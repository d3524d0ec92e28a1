package fakecluster

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// watcher is guarded by its Cluster's lock.
type watcher struct {
	filter
	program         string
	pending         []event
	wake            chan struct{}
	silent, expired bool
}

func (w *watcher) offer(e event) {
	if !w.silent && (w.matches(e.before) || w.matches(e.after)) {
		w.pending = append(w.pending, e)
		w.nudge()
	}
}

func (w *watcher) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// SilenceWatches makes a program's open watches send nothing ever again. They stay open.
func (c *Cluster) SilenceWatches(program string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.watchers {
		w.silent = w.silent || w.program == program
	}
}

// ExpireVersions ends every watch, and lets none go on from where it was.
func (c *Cluster) ExpireVersions() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	for _, past := range c.histories {
		*past = history{expiredUpTo: c.version}
	}
	for w := range c.watchers {
		w.expired = true
		w.nudge()
	}
}

func (c *Cluster) startWatch(program string, f filter, from int64) *watcher {
	c.mu.Lock()
	defer c.mu.Unlock()
	past := c.histories[f.resource]
	w := &watcher{filter: f, program: program, wake: make(chan struct{}, 1), expired: from > 0 && from < past.expiredUpTo}
	c.watchers[w] = true
	if from == 0 {
		for _, o := range c.list(f) {
			w.offer(event{after: o})
		}
	}
	for _, e := range past.events {
		if from > 0 && e.version > from {
			w.offer(e)
		}
	}
	w.nudge()
	return w
}

func (c *Cluster) serveWatch(out http.ResponseWriter, r *http.Request, f filter) {
	query := r.URL.Query()
	from, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64)
	seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
	listing := query.Get("sendInitialEvents") == "true"
	if listing {
		from = 0
	}
	w := c.startWatch(programOf(r), f, from)
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, w)
	}()
	s := newStream(out, f.resource, formatOf(r, f.target))
	timeout := time.After(time.Duration(cmp.Or(seconds, 1800)) * time.Second)
	bookmarks := time.Tick(c.options.Bookmarks)
	// A bookmark ends the initial events.
	bookmark := listing
	for {
		select {
		case <-r.Context().Done():
			return
		case <-timeout:
			if !c.isMute(w) {
				return
			}
		case <-bookmarks:
			bookmark = bookmark || query.Get("allowWatchBookmarks") == "true"
		case <-w.wake:
		}
		if c.isMute(w) {
			continue
		}
		c.mu.Lock()
		pending := w.pending
		version := c.version
		expired := w.expired
		w.pending = nil
		c.mu.Unlock()
		if expired {
			s.sendObject(watch.Error, statusOf(apierrors.NewResourceExpired("too old resource version")))
			return
		}
		for _, e := range pending {
			s.sendEvent(f, e)
		}
		if bookmark {
			s.sendBookmark(version, listing)
		}
		bookmark = false
		listing = false
		_ = http.NewResponseController(out).Flush() // The context says if the client has gone.
	}
}

func (c *Cluster) isMute(w *watcher) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return w.silent || c.fault == Hung
}

// stream encodes a watch's events.
type stream struct {
	http.ResponseWriter
	*resource
	format format
}

func newStream(out http.ResponseWriter, of *resource, as format) stream {
	contentType := runtime.ContentTypeJSON
	if as == asProtobuf {
		contentType = runtime.ContentTypeProtobuf + ";stream=watch"
	}
	out.Header().Set("Content-Type", contentType)
	return stream{out, of, as}
}

// sendEvent tells of an object that comes to match a filter, or ceases to, as added or deleted.
func (s stream) sendEvent(f filter, e event) {
	kind := watch.Modified
	o := e.after
	if !f.matches(e.before) {
		kind = watch.Added
	} else if !f.matches(e.after) {
		kind = watch.Deleted
		o = new(*e.before)
		o.version = e.version
		if o.node != nil {
			o.node = new(*o.node)
			o.node.ResourceVersion = strconv.FormatInt(e.version, 10)
		}
	}
	if s.format == asProtobuf {
		s.sendObject(kind, o.node)
	} else {
		s.sendJSON(kind, s.format.json(o))
	}
}

func (s stream) sendBookmark(version int64, endsList bool) {
	// A Node with only its metadata does for any kind.
	bookmark := &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.FormatInt(version, 10)}}
	bookmark.SetGroupVersionKind(s.format.kindOf(s.resource))
	if endsList {
		bookmark.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	}
	if s.format == asProtobuf {
		s.sendObject(watch.Bookmark, bookmark)
	} else {
		s.sendObject(watch.Bookmark, &metav1.PartialObjectMetadata{TypeMeta: bookmark.TypeMeta, ObjectMeta: bookmark.ObjectMeta})
	}
}

// sendObject drops errors: API types always encode, and the context says if the client has gone.
func (s stream) sendObject(kind watch.EventType, typed runtime.Object) {
	if s.format != asProtobuf {
		text, _ := json.Marshal(typed)
		s.sendJSON(kind, text)
		return
	}
	raw, _ := runtime.Encode(protobufCodec, typed)
	frame, _ := (&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: raw}}).Marshal()
	length := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(frame)), uint32(len(frame))) //nolint:gosec // No Node has 4 GiB.
	_, _ = s.Write(append(length, frame...))
}

func (s stream) sendJSON(kind watch.EventType, text []byte) {
	_, _ = fmt.Fprintf(s, `{"type":%q,"object":%s}`+"\n", kind, text)
}
