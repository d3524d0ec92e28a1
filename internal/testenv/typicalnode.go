package testenv

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// TypicalNode returns a Node of realistic size that has been Ready for an hour. All such Nodes share
// their images, annotations, capacity and managed fields, so do not change these in place.
func TypicalNode(name string) *corev1.Node {
	node := new(*nodeBulk())
	node.Name = name
	node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelHostname: name})
	node.Spec.ProviderID = "simulated://" + name
	node.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: loopbackAddress},
		{Type: corev1.NodeHostName, Address: name},
	}
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		MachineID:               string(uuid.NewUUID()),
		SystemUUID:              string(uuid.NewUUID()),
		BootID:                  string(uuid.NewUUID()),
		KernelVersion:           "6.8.0-45-generic",
		OSImage:                 "Ubuntu 24.04.1 LTS",
		ContainerRuntimeVersion: "containerd://2.0.5",
		KubeletVersion:          "v1.34.3",
		OperatingSystem:         "linux",
		Architecture:            "amd64",
	}

	since := metav1.NewTime(time.Now().Add(-time.Hour)).Rfc3339Copy()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus) corev1.NodeCondition {
		return corev1.NodeCondition{
			Type:               kind,
			Status:             status,
			Reason:             "KubeletIsWell",
			Message:            "kubelet is posting ready status",
			LastHeartbeatTime:  since,
			LastTransitionTime: since,
		}
	}
	node.Status.Conditions = []corev1.NodeCondition{
		condition(corev1.NodeNetworkUnavailable, corev1.ConditionFalse),
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse),
		condition(corev1.NodeReady, corev1.ConditionTrue),
	}
	return node
}

// nodeBulk has what makes a real Node large: a kubelet's 50 images, feature discovery's labels, and managed fields.
var nodeBulk = sync.OnceValue(func() *corev1.Node {
	capacity := corev1.ResourceList{
		"cpu":            resource.MustParse("128"),
		"memory":         resource.MustParse("1Ti"),
		"pods":           resource.MustParse("110"),
		"nvidia.com/gpu": resource.MustParse("8"),
	}
	node := &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		Status:   corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
	node.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", "nvidia.com/gpu.present": "true"}
	node.Annotations = map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"}

	var ownedLabels []string
	for i := range 30 {
		label := fmt.Sprint("feature.node.kubernetes.io/cpu-cpuid.FEATURE", i)
		node.Labels[label] = "true"
		ownedLabels = append(ownedLabels, fmt.Sprintf(`"f:%s":{}`, label))
	}
	for _, manager := range []string{"kubelet", "nfd-master"} {
		node.ManagedFields = append(node.ManagedFields, metav1.ManagedFieldsEntry{
			Manager:    manager,
			Operation:  "Update",
			APIVersion: "v1",
			FieldsType: "FieldsV1",
			FieldsV1:   metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{` + strings.Join(ownedLabels, ",") + `}}}`),
		})
	}

	for i := range 50 {
		name := fmt.Sprint("registry.invalid/platform/image-", i)
		byDigest := fmt.Sprintf("%s@sha256:%x", name, sha256.Sum256([]byte(name)))
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{byDigest, name + ":v1.2.3"}, SizeBytes: 1 << 28})
	}
	return node
})
