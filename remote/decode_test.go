package remote

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/remote/informer"
)

func TestANodeIsDecodedWholeButForItsBulk(t *testing.T) {
	g, node := NewWithT(t), testenv.TypicalNode("n")
	node.ResourceVersion, node.Spec.Unschedulable = "7", true
	encoded, err := runtime.Encode(protobuf.NewSerializer(nil, nil), node)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(encoded)).To(BeNumerically(">", 10_000))
	text, err := json.Marshal(node)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(decodeNode(text)).To(HaveField("Spec.Unschedulable", true))

	decoded, err := decodeNode(encoded)
	g.Expect(err).NotTo(HaveOccurred())
	node.TypeMeta, node.ManagedFields, node.Status.Images = decoded.TypeMeta, nil, nil
	g.Expect(equality.Semantic.DeepEqual(decoded, node)).To(BeTrue())
	_, err = decodeNode(encoded[:len(encoded)/2])
	g.Expect(err).To(HaveOccurred())
}

func TestSkimmingTellsEveryChangeFromAHeartbeat(t *testing.T) {
	g, node := NewWithT(t), testenv.TypicalNode("n")
	skim := func(change func(*corev1.Node)) informer.Gist {
		changed := node.DeepCopy()
		change(changed)
		encoded, err := runtime.Encode(protobuf.NewSerializer(nil, nil), changed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(skimNode(encoded[:len(encoded)/2])).To(BeZero())
		return skimNode(encoded)
	}
	before := skim(func(*corev1.Node) {})
	g.Expect(skim(func(n *corev1.Node) {
		n.ResourceVersion, n.ManagedFields, n.Status.Images, n.Status.Conditions[4].LastHeartbeatTime = "8", nil, nil, metav1.Now()
	})).To(Equal(informer.Gist{Name: "n", Version: "8", Digest: before.Digest}))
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
