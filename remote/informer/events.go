package informer

import (
	"bufio"
	"cmp"
	"io"
	"mime"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	// maxEventBytes is the limit of client-go's stream decoder. It is far above the 3 MiB
	// that an API server accepts, and keeps a hostile server from filling the manager's memory.
	maxEventBytes = 16 << 20
	// lineBufferBytes has room for a bookmark, which is all that most watches ever receive.
	lineBufferBytes = 512
)

// ResponseBody is the body of a response that knows its Content-Type. The body of every
// response from a connection of package remote is a ResponseBody.
type ResponseBody interface {
	io.ReadCloser
	ContentType() string
}

// eventStream decodes a watch with client-go's decoders for the response's Content-Type.
type eventStream struct {
	events streaming.Decoder
	// objects decodes the object in an event, if its kind is built into Kubernetes.
	objects    runtime.Decoder
	isProtobuf bool
}

// newEventStream reads a body as JSON, unless it is a ResponseBody with another Content-Type.
func newEventStream(body io.ReadCloser) (*eventStream, error) {
	mediaType := runtime.ContentTypeJSON
	if response, ok := body.(ResponseBody); ok {
		// Like client-go, this takes a missing or malformed Content-Type for JSON.
		parsed, _, _ := mime.ParseMediaType(response.ContentType())
		mediaType = cmp.Or(parsed, mediaType)
	}
	negotiator := runtime.NewClientNegotiator(scheme.Codecs.WithoutConversion(), schema.GroupVersion{})
	objects, events, framer, err := negotiator.StreamDecoder(mediaType, nil)
	if err != nil {
		return nil, errors.WithStack(err)
	}

	stream := &eventStream{objects: objects, isProtobuf: mediaType == runtime.ContentTypeProtobuf}
	if mediaType == runtime.ContentTypeJSON {
		stream.events = &lineDecoder{Closer: body, lines: bufio.NewReaderSize(body, lineBufferBytes), decoder: events}
	} else {
		stream.events = streaming.NewDecoder(framer.NewFrameReader(body), events)
	}
	return stream, nil
}

// next waits for an event.
func (s *eventStream) next() (*metav1.WatchEvent, error) {
	var event metav1.WatchEvent
	decoded, _, err := s.events.Decode(nil, &event)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if decoded != runtime.Object(&event) {
		return nil, errors.Errorf("a watch has sent a %T instead of an event", decoded)
	}
	return &event, nil
}

// lineDecoder is a streaming.Decoder for JSON, of which an API server sends one event on
// each line. client-go's JSON framer has no size limit, and keeps buffers as large as its
// largest event. That is too much for the many watches of add-ons, which are nearly always idle.
type lineDecoder struct {
	io.Closer
	lines   *bufio.Reader
	decoder runtime.Decoder
}

func (d *lineDecoder) Decode(defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var line []byte
	for len(line) <= maxEventBytes {
		part, err := d.lines.ReadSlice('\n')
		line = append(line, part...)
		if err == nil {
			return d.decoder.Decode(line, defaults, into)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, nil, err
		}
	}
	return nil, nil, streaming.ErrObjectTooLarge
}
