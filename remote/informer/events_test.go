package informer

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

func TestAWatchIsSplitWhereverItIsCutAndOnlyEndsCleanlyBetweenEvents(t *testing.T) {
	g, object := NewWithT(t), `{"text":"`+strings.Repeat("x", 2000)+`"}`
	frame, err := (&metav1.WatchEvent{Type: "ADDED", Object: runtime.RawExtension{Raw: []byte(object)}}).Marshal()
	g.Expect(err).NotTo(HaveOccurred())
	for _, one := range []string{`{"type":"ADDED","object":` + object + "}\n", string(binary.BigEndian.AppendUint32(nil, uint32(len(frame)))) + string(frame)} { //nolint:gosec // It is short.
		for tail, ending := range map[string]error{"": io.EOF, one[:1]: io.ErrUnexpectedEOF, one[:4]: io.ErrUnexpectedEOF, one[:900]: io.ErrUnexpectedEOF} {
			e := newEvents(iotest.HalfReader(strings.NewReader(one + one + tail)))
			for range 2 {
				kind, raw, err := e.next()
				g.Expect(kind, err).To(Equal(watch.Added))
				g.Expect(string(raw)).To(Equal(object))
			}
			_, _, err := e.next()
			g.Expect(err).To(MatchError(ending))
		}
	}
	for _, huge := range []string{"\x7a\x00\x00\x00", "{" + strings.Repeat(" ", maxEvent+1024)} {
		_, _, err = newEvents(strings.NewReader(huge)).next()
		g.Expect(err).To(MatchError(errTooLarge))
	}
}
