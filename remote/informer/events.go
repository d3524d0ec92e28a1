package informer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"mime"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	// readBufferBytes has room for a bookmark, which is all that most watches ever receive.
	readBufferBytes = 512
)

// frames are the buffers for events that are being read. client-go's stream decoder keeps
// a buffer as large as its largest event, which is too much for watches that are nearly always idle.
var frames = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// ResponseBody is the body of a response that knows its Content-Type. The body of every
// response from a connection of package remote is a ResponseBody.
type ResponseBody interface {
	io.ReadCloser
	ContentType() string
}

// eventStream splits a watch into events.
type eventStream struct {
	body *bufio.Reader
	// objects decodes the object in an event, if its kind is built into Kubernetes.
	objects    runtime.Decoder
	isProtobuf bool
}

// newEventStream reads a body as JSON, unless it is a ResponseBody in protobuf.
func newEventStream(body io.Reader) (*eventStream, error) {
	mediaType := runtime.ContentTypeJSON
	if response, ok := body.(ResponseBody); ok {
		// Like client-go, this takes a missing or malformed Content-Type for JSON.
		parsed, _, _ := mime.ParseMediaType(response.ContentType())
		mediaType = cmp.Or(parsed, mediaType)
	}
	negotiator := runtime.NewClientNegotiator(scheme.Codecs.WithoutConversion(), schema.GroupVersion{})
	objects, _, _, err := negotiator.StreamDecoder(mediaType, nil)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return &eventStream{
		body:       bufio.NewReaderSize(body, readBufferBytes),
		objects:    objects,
		isProtobuf: mediaType == runtime.ContentTypeProtobuf,
	}, nil
}

// await waits until an event begins.
func (s *eventStream) await() error {
	_, err := s.body.Peek(1)
	return err
}

// next reads an event.
func (s *eventStream) next() (*metav1.WatchEvent, error) {
	frame, _ := frames.Get().(*bytes.Buffer)
	defer frames.Put(frame)
	frame.Reset()

	if s.isProtobuf {
		return s.nextProtobuf(frame)
	}
	return s.nextJSON(frame)
}

// nextProtobuf reads an event that follows its length.
func (s *eventStream) nextProtobuf(frame *bytes.Buffer) (*metav1.WatchEvent, error) {
	var length uint32
	if err := binary.Read(s.body, binary.BigEndian, &length); err != nil {
		return nil, errors.WithStack(err)
	}
	if length > maxEventBytes {
		return nil, streaming.ErrObjectTooLarge
	}
	if _, err := io.CopyN(frame, s.body, int64(length)); err != nil {
		return nil, errors.WithStack(err)
	}

	var event metav1.WatchEvent
	if err := event.Unmarshal(frame.Bytes()); err != nil {
		return nil, malformed(err)
	}
	return &event, nil
}

// nextJSON reads a line, since an API server sends one event on each.
func (s *eventStream) nextJSON(frame *bytes.Buffer) (*metav1.WatchEvent, error) {
	if err := s.readLine(frame); err != nil {
		return nil, err
	}
	var event struct {
		Type   string         `json:"type"`
		Object jsontext.Value `json:"object"`
	}
	if err := UnmarshalJSON(frame.Bytes(), &event); err != nil {
		return nil, malformed(err)
	}
	return &metav1.WatchEvent{Type: event.Type, Object: runtime.RawExtension{Raw: event.Object}}, nil
}

func (s *eventStream) readLine(line *bytes.Buffer) error {
	for line.Len() <= maxEventBytes {
		part, err := s.body.ReadSlice('\n')
		line.Write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return errors.WithStack(err)
		}
	}
	return streaming.ErrObjectTooLarge
}

// malformed hides the cause, which may be an io.ErrUnexpectedEOF, so that the watch is not resumed.
func malformed(cause error) error {
	return errors.Errorf("a watch has sent a malformed event: %v", cause)
}

// UnmarshalJSON accepts what client-go accepts, and reads the text once where client-go reads it several times.
func UnmarshalJSON(text []byte, into any) error {
	return json.Unmarshal(text, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
