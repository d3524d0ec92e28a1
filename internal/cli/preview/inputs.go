package preview

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// content is the labels and the data of a Secret or a ConfigMap.
type content struct {
	labels map[string]string
	data   map[string][]byte
}

func configMapContent(configMap *corev1.ConfigMap) content {
	return content{labels: configMap.Labels, data: inputs.ConfigMapData(configMap)}
}

// secretContent merges stringData into data, as the API server does.
func secretContent(secret *corev1.Secret) content {
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	return content{labels: secret.Labels, data: data}
}

// inputGetter implements inputs.Getter. It looks in the files first, and then on the hub.
type inputGetter struct {
	files map[inputs.Source]content
	// hub is nil for render and images.
	hub *hub
}

func (g inputGetter) Metadata(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	found, err := g.get(ctx, inputs.Source{Kind: kind, ObjectKey: key})
	metadata := inputs.Metadata(kind)
	metadata.Labels = found.labels
	return metadata, err
}

func (g inputGetter) Data(ctx context.Context, kind v1alpha1.SourceKind, key client.ObjectKey) (map[string][]byte, error) {
	found, err := g.get(ctx, inputs.Source{Kind: kind, ObjectKey: key})
	return found.data, err
}

func (g inputGetter) get(ctx context.Context, input inputs.Source) (content, error) {
	if found, inFiles := g.files[input]; inFiles {
		return found, nil
	}
	if g.hub == nil {
		return content{}, apierrors.NewNotFound(corev1.Resource(string(input.Kind)), input.Name)
	}
	return g.hub.input(ctx, input)
}
