package informer

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

func TestOnlyAWatchThatWasCutWhileItWorkedIsResumed(t *testing.T) {
	const bookmark = `{"type":"BOOKMARK","object":{}}` + "\n"
	for name, test := range map[string]struct {
		lasts   time.Duration
		sends   string
		ending  error
		resumed bool
	}{
		"closed":                    {time.Minute, bookmark, io.EOF, true},
		"reset":                     {time.Minute, bookmark, errors.New("read: " + syscall.ECONNRESET.Error()), true},
		"cut within an event":       {time.Minute, bookmark + "{", io.EOF, true},
		"closed at once":            {0, "", io.EOF, false},
		"silent, and closed at 60s": {time.Minute, "", io.EOF, false},
		"expired":                   {time.Minute, `{"type":"ERROR","object":{}}` + "\n", io.EOF, false},
		"garbled":                   {time.Minute, bookmark + "{]\n", io.EOF, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var lists atomic.Int32
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
				defer cancel()
				New(Options[*corev1.Node, string]{
					List: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
						lists.Add(1)
						return &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}, nil
					},
					Watch: func(ctx context.Context, _ metav1.ListOptions) (io.ReadCloser, error) {
						select {
						case <-ctx.Done():
							return nil, ctx.Err()
						case <-time.After(test.lasts):
							return io.NopCloser(io.MultiReader(strings.NewReader(test.sends), iotest.ErrReader(test.ending))), nil
						}
					},
					Decode: func([]byte) (*corev1.Node, error) {
						return &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}}, nil
					},
					OnState:     func() {},
					ListTimeout: time.Second,
					MaxSilence:  90 * time.Second,
				}).Run(ctx)
				NewWithT(t).Expect(lists.Load() == 1).To(Equal(test.resumed), "%d lists", lists.Load())
			})
		})
	}
}

func TestOnlyAnEventThatRepeatsTheLastGoesUndecoded(t *testing.T) {
	g := NewWithT(t)
	decoded := 0
	cache := New(Options[*corev1.Node, string]{
		SkimProtobuf: func(raw []byte) Summary {
			return Summary{Name: "n", ResourceVersion: "skimmed", Digest: uint64(raw[0])}
		},
		Decode: func(raw []byte) (*corev1.Node, error) {
			decoded++
			return &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "decoded"},
				Spec:       corev1.NodeSpec{ProviderID: string(raw)},
			}, nil
		},
		Project:  func(node *corev1.Node) *string { return &node.Spec.ProviderID },
		OnChange: func(_, _ *string) {},
		OnState:  func() {},
	})
	cache.replace(map[types.NamespacedName]*string{})
	digests := map[string]uint64{}
	handle := func(eventType watch.EventType, content string) string {
		event := &metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: []byte(content)}}
		return cache.handle(&eventStream{isProtobuf: true}, event, digests)
	}

	for _, content := range []string{"a", "b", "a"} {
		g.Expect(handle(watch.Modified, content)).To(Equal("decoded"))
		g.Expect(handle(watch.Modified, content)).To(Equal("skimmed"))
		g.Expect(cache.List()).To(ConsistOf(HaveValue(Equal(content))))
	}
	g.Expect(decoded).To(Equal(3))

	handle(watch.Deleted, "a")
	g.Expect(cache.List()).To(BeEmpty())
	g.Expect(digests).To(BeEmpty())
}

func TestABuiltInKindIsDecodedByTheContentType(t *testing.T) {
	g := NewWithT(t)
	cache := New(Options[*corev1.Node, string]{})
	node := &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: true}}
	for _, mediaType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
		encode := func(object runtime.Object) []byte {
			encoded, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion), object)
			g.Expect(err).NotTo(HaveOccurred())
			return encoded
		}

		stream := streamOf(g, mediaType, "")
		encoded := encode(node)
		g.Expect(cache.decode(stream, encoded)).To(HaveField("Spec.Unschedulable", true), mediaType)
		g.Expect(cache.decode(stream, encoded[:len(encoded)/2])).Error().To(HaveOccurred(), mediaType)
		g.Expect(cache.decode(stream, encode(&corev1.Pod{}))).Error().To(HaveOccurred(), mediaType)
	}
}
