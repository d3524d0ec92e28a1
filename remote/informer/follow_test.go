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

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

func TestOnlyAWatchThatWasCutWhileItWorkedIsResumed(t *testing.T) {
	const bookmark = `{"type":"BOOKMARK","object":{}}` + "\n"
	for name, c := range map[string]struct {
		lasts   time.Duration
		says    string
		ending  error
		resumed bool
	}{
		"closed":                  {time.Minute, bookmark, io.EOF, true},
		"reset":                   {time.Minute, bookmark, errors.New("read: " + syscall.ECONNRESET.Error()), true},
		"cut within an event":     {time.Minute, bookmark + "{", io.EOF, true},
		"closed at once":          {0, "", io.EOF, false},
		"mute, and closed at 60s": {time.Minute, "", io.EOF, false},
		"expired":                 {time.Minute, `{"type":"ERROR","object":{}}` + "\n", io.EOF, false},
		"garbled":                 {time.Minute, bookmark + "{]\n", io.EOF, false},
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
						case <-time.After(c.lasts):
							return io.NopCloser(io.MultiReader(strings.NewReader(c.says), iotest.ErrReader(c.ending))), nil
						}
					},
					Decode: func([]byte) (*corev1.Node, error) {
						return &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}}, nil
					},
					OnState: func() {}, ListTimeout: time.Second, MaxSilence: 90 * time.Second,
				}).Run(ctx)
				NewWithT(t).Expect(lists.Load() == 1).To(Equal(c.resumed), "%d lists", lists.Load())
			})
		})
	}
}

func TestOnlyAnEventThatRepeatsTheLastGoesUndecoded(t *testing.T) {
	g, decoded, digests := NewWithT(t), 0, map[string]uint64{}
	c := New(Options[*corev1.Node, string]{
		Skim: func(raw []byte) Gist { return Gist{Name: "n", Version: "skimmed", Digest: uint64(raw[0])} },
		Decode: func(raw []byte) (*corev1.Node, error) {
			decoded++
			return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "decoded"}, Spec: corev1.NodeSpec{ProviderID: string(raw)}}, nil
		},
		Project: func(node *corev1.Node) *string { return &node.Spec.ProviderID }, OnChange: func(_, _ *string) {}, OnState: func() {},
	})
	c.replace(map[types.NamespacedName]*string{})
	for _, content := range []string{"a", "b", "a"} {
		g.Expect(c.take(watch.Modified, []byte(content), digests)).To(Equal("decoded"))
		g.Expect(c.take(watch.Modified, []byte(content), digests)).To(Equal("skimmed"))
		g.Expect(c.List()).To(ConsistOf(HaveValue(Equal(content))))
	}
	g.Expect(decoded).To(Equal(3))
	c.take(watch.Deleted, []byte("a"), digests)
	g.Expect(c.List()).To(BeEmpty())
	g.Expect(digests).To(BeEmpty())
}
