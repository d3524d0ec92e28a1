package apply

// This file makes the dynamic client. Its own decoder reads each answer three times:
// to find the kind, to find the object's end, and to decode it.

import (
	"net/http"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func newDynamicClient(config *rest.Config, httpClient *http.Client) (dynamic.Interface, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType = runtime.ContentTypeJSON
	config.AcceptContentTypes = runtime.ContentTypeJSON
	config.NegotiatedSerializer = directSerializer{config.NegotiatedSerializer}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return dynamic.New(client), nil
}

type directSerializer struct{ runtime.NegotiatedSerializer }

func (s directSerializer) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return directDecoder{others: s.NegotiatedSerializer.DecoderToVersion(decoder, version)}
}

// directDecoder decodes unstructured objects and lists at once.
type directDecoder struct{ others runtime.Decoder }

func (d directDecoder) Decode(text []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if _, isUnstructured := into.(runtime.Unstructured); isUnstructured {
		return unstructured.UnstructuredJSONScheme.Decode(text, defaults, into)
	}
	return d.others.Decode(text, defaults, into)
}
