package remote

import (
	"bytes"
	"context"
	"io"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/remote/informer"
)

func TestSkimmingTellsEveryChangeFromAHeartbeat(t *testing.T) {
	g := NewWithT(t)
	node := testenv.TypicalNode("n")
	skim := func(change func(*corev1.Node)) informer.Summary {
		changed := node.DeepCopy()
		change(changed)
		encoded, err := runtime.Encode(protobuf.NewSerializer(nil, nil), changed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(skimNode(encoded[:len(encoded)/2])).To(BeZero())
		return skimNode(encoded)
	}
	before := skim(func(*corev1.Node) {})
	g.Expect(skim(func(n *corev1.Node) {
		n.ResourceVersion = "8"
		n.ManagedFields = nil
		n.Status.Images = nil
		n.Status.Conditions[4].LastHeartbeatTime = metav1.Now()
	})).To(Equal(informer.Summary{Name: "n", ResourceVersion: "8", Digest: before.Digest}))
	for name, change := range map[string]func(*corev1.Node){
		"status":     func(n *corev1.Node) { n.Status.Conditions[4].Status = corev1.ConditionFalse },
		"transition": func(n *corev1.Node) { n.Status.Conditions[4].LastTransitionTime = metav1.Now() },
		"message":    func(n *corev1.Node) { n.Status.Conditions[0].Message = "" },
		"condition":  func(n *corev1.Node) { n.Status.Conditions = n.Status.Conditions[1:] },
		"label":      func(n *corev1.Node) { n.Labels["a"] = "" },
		"annotation": func(n *corev1.Node) { n.Annotations["a"] = "" },
		"uid":        func(n *corev1.Node) { n.UID = "other" },
		"cordon":     func(n *corev1.Node) { n.Spec.Unschedulable = true },
		"boot":       func(n *corev1.Node) { n.Status.NodeInfo.BootID = "other" },
	} {
		g.Expect(skim(change).Digest).NotTo(Equal(before.Digest), name)
	}
	g.Expect(skimNode([]byte(`{"metadata":{"name":"n"}}`))).To(BeZero())
}

// BenchmarkHeartbeat measures one heartbeat of a Node, from the bytes of the watch to the cache.
func BenchmarkHeartbeat(b *testing.B) {
	b.Run("skimmed", func(b *testing.B) { benchmarkHeartbeats(b, skimNode) })
	b.Run("decoded", func(b *testing.B) { benchmarkHeartbeats(b, nil) })
}

func benchmarkHeartbeats(b *testing.B, skim func([]byte) informer.Summary) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	heartbeats := &repeatingBody{frame: heartbeatFrame(NewWithT(b)), remaining: b.N, onClose: cancel}
	cache := informer.New(informer.Options[*corev1.Node, corev1.Node]{
		List: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			return &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}, nil
		},
		Watch: func(context.Context, metav1.ListOptions) (io.ReadCloser, error) {
			return heartbeats, nil
		},
		SkimProtobuf: skim,
		Project:      trimNode,
		OnChange:     func(_, _ *corev1.Node) {},
		OnState:      func() {},
		ListTimeout:  time.Minute,
		MaxSilence:   time.Minute,
	})

	b.ReportAllocs()
	b.ResetTimer()
	before := cpuTime()
	cache.Run(ctx)
	b.ReportMetric(float64(cpuTime()-before)/float64(b.N), "cpu-ns/op")
	NewWithT(b).Expect(heartbeats.remaining).To(BeZero())
	NewWithT(b).Expect(cache.List()).To(HaveLen(1))
}

// heartbeatFrame returns a watch event in protobuf, with a Node of a realistic size.
func heartbeatFrame(g Gomega) []byte {
	node := testenv.TypicalNode("n")
	node.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Node"))
	node.ResourceVersion = "2"
	encoded, err := runtime.Encode(protobuf.NewSerializer(nil, nil), node)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(encoded)).To(BeNumerically(">", 10_000))

	event := metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Raw: encoded}}
	message, err := event.Marshal()
	g.Expect(err).NotTo(HaveOccurred())
	var frame bytes.Buffer
	g.Expect(protobuf.LengthDelimitedFramer.NewFrameWriter(&frame).Write(message)).Error().NotTo(HaveOccurred())
	return frame.Bytes()
}

// repeatingBody is a watch that sends the same frame a number of times.
type repeatingBody struct {
	frame     []byte
	remaining int
	onClose   func()
	current   bytes.Reader
}

func (r *repeatingBody) Read(into []byte) (int, error) {
	if r.current.Len() == 0 && r.remaining > 0 {
		r.remaining--
		r.current.Reset(r.frame)
	}
	return r.current.Read(into)
}

func (r *repeatingBody) Close() error {
	r.onClose()
	return nil
}

func (*repeatingBody) ContentType() string {
	return runtime.ContentTypeProtobuf
}

// cpuTime is the processor time of this process, which other processes hardly affect.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
