package inputs

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Source names a Secret or a ConfigMap on the hub, which need not exist.
type Source struct {
	Kind v1alpha1.SourceKind
	client.ObjectKey
}

// NewSource names a Secret or a ConfigMap.
func NewSource(kind v1alpha1.SourceKind, namespace, name string) Source {
	return Source{Kind: kind, ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
}

// Secret names a Secret.
func Secret(namespace, name string) Source {
	return NewSource(v1alpha1.SourceSecret, namespace, name)
}

// Getter reads Secrets and ConfigMaps, and returns a NotFound error for a missing one.
// The manager reads through a Reader. The command line reads from files, and from the hub.
type Getter interface {
	Metadata(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error)
	// Data returns the keys and values, which are shared: do not change them.
	Data(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (map[string][]byte, error)
}

// ConfigMapData returns a ConfigMap's data and binaryData in one map.
func ConfigMapData(configMap *corev1.ConfigMap) map[string][]byte {
	data := make(map[string][]byte, len(configMap.Data)+len(configMap.BinaryData))
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	for key, value := range configMap.BinaryData {
		data[key] = value
	}
	return data
}
