package informer

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// maxEvent is far above the 3 MiB that an API server takes, and keeps a hostile one from filling our memory.
const maxEvent = 16 << 20

var errTooLarge = errors.New("a watch event is too large")

// events splits a watch: JSON has one on each line, and protobuf has each after its length.
type events struct {
	*bufio.Reader
	// frame holds the last protobuf event.
	frame *[]byte
}

// frames are borrowed for one event at a time, since nearly all watches are waiting at any moment.
var frames = sync.Pool{New: func() any { return new([]byte) }}

// newEvents has room for a bookmark, which is all that most watches ever bring.
func newEvents(body io.Reader) *events { return &events{Reader: bufio.NewReaderSize(body, 512)} }

// next returns io.EOF only between events. The object is valid until the next call.
func (e *events) next() (watch.EventType, []byte, error) {
	if e.frame != nil {
		frames.Put(e.frame)
		e.frame = nil
	}
	first, err := e.Peek(1)
	if err != nil {
		return "", nil, errors.WithStack(err)
	}
	var event metav1.WatchEvent
	if first[0] == '{' {
		err = e.readLine(&event)
	} else {
		err = e.readFrame(&event)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return watch.EventType(event.Type), event.Object.Raw, errors.WithStack(err)
}

func (e *events) readLine(into *metav1.WatchEvent) error {
	for line := []byte(nil); len(line) <= maxEvent; {
		part, err := e.ReadSlice('\n')
		if line = append(line, part...); err == nil {
			return json.Unmarshal(line, into)
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errTooLarge
}

func (e *events) readFrame(into *metav1.WatchEvent) error {
	var length uint32
	if err := binary.Read(e, binary.BigEndian, &length); err != nil {
		return err
	} else if length > maxEvent {
		return errTooLarge
	}
	e.frame, _ = frames.Get().(*[]byte)
	*e.frame = slices.Grow((*e.frame)[:0], 2*int(length))
	// Unmarshal appends the object to what it is given, so one buffer serves for both.
	frame := (*e.frame)[:length]
	into.Object.Raw = frame[length:length]
	if _, err := io.ReadFull(e, frame); err != nil {
		return err
	}
	return into.Unmarshal(frame)
}
