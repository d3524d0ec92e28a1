package informer

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

const protobufWatch = runtime.ContentTypeProtobuf + ";stream=watch"

type testBody struct {
	io.Reader
	contentType string
}

func (b testBody) ContentType() string { return b.contentType }
func (testBody) Close() error          { return nil }

// streamOf returns a stream whose content arrives in small pieces.
func streamOf(g Gomega, contentType, content string) *eventStream {
	stream, err := newEventStream(testBody{Reader: iotest.HalfReader(strings.NewReader(content)), contentType: contentType})
	g.Expect(err).NotTo(HaveOccurred())
	return stream
}

func protobufFrame(g Gomega, eventType watch.EventType, object string) string {
	event := metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: []byte(object)}}
	frame, err := event.Marshal()
	g.Expect(err).NotTo(HaveOccurred())
	length := binary.BigEndian.AppendUint32(nil, uint32(len(frame))) //nolint:gosec // It is short.
	return string(length) + string(frame)
}

func TestAWatchYieldsItsWholeEventsWhereverItIsCut(t *testing.T) {
	g := NewWithT(t)
	object := `{"text":"` + strings.Repeat("x", 2000) + `"}`
	for contentType, encoded := range map[string]string{
		runtime.ContentTypeJSON: `{"type":"ADDED","object":` + object + "}\n",
		protobufWatch:           protobufFrame(g, watch.Added, object),
	} {
		for _, cutAt := range []int{0, 1, 4, 900} {
			stream := streamOf(g, contentType, encoded+encoded+encoded[:cutAt])
			for range 2 {
				event, err := stream.next()
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(event.Type).To(BeEquivalentTo(watch.Added))
				g.Expect(string(event.Object.Raw)).To(Equal(object))
			}
			g.Expect(stream.next()).Error().To(MatchError(isDisconnect, "a disconnect"), "%s cut at %d", contentType, cutAt)
		}
	}
}

func TestAHugeEventIsRefused(t *testing.T) {
	g := NewWithT(t)
	padding := strings.Repeat(" ", maxEventBytes+1024)
	for contentType, content := range map[string]string{
		runtime.ContentTypeJSON: "{" + padding,
		protobufWatch:           "\x7a\x00\x00\x00" + padding,
	} {
		g.Expect(streamOf(g, contentType, content).next()).Error().To(MatchError(streaming.ErrObjectTooLarge), contentType)
	}
}

func TestAMalformedEventIsNoDisconnect(t *testing.T) {
	g := NewWithT(t)
	for contentType, content := range map[string]string{
		runtime.ContentTypeJSON: `{"type":"ADDED","object":{` + "\n",
		protobufWatch:           "\x00\x00\x00\x02\x0a\x05",
	} {
		_, err := streamOf(g, contentType, content).next()
		g.Expect(err).To(MatchError(ContainSubstring("malformed")), contentType)
		g.Expect(isDisconnect(err)).To(BeFalse(), contentType)
	}
}

func TestAWatchWithoutAContentTypeIsJSONAndAnUnknownTypeIsRefused(t *testing.T) {
	g := NewWithT(t)
	const event = `{"type":"BOOKMARK","object":{}}` + "\n"
	g.Expect(streamOf(g, "", event).next()).To(HaveField("Type", "BOOKMARK"))

	html := testBody{Reader: strings.NewReader(event), contentType: "text/html"}
	g.Expect(newEventStream(html)).Error().To(HaveOccurred())
}
