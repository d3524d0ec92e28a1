package fakecluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// format is the form in which a client wants objects.
type format int

const (
	asJSON format = iota
	// asProtobuf is only for lists and watches of Nodes, which are what costs a client.
	asProtobuf
	// asMetadata is a PartialObjectMetadata, in JSON.
	asMetadata
)

const (
	metadataKind = "PartialObjectMetadata"
	metadataType = `"apiVersion":"meta.k8s.io/v1","kind":"` + metadataKind + `"`
)

func formatOf(r *http.Request, t target) format {
	preferred, _, _ := strings.Cut(r.Header.Get("Accept"), ",")
	switch {
	case strings.Contains(preferred, ";as="+metadataKind):
		return asMetadata
	case t.resource == nodes && strings.HasPrefix(preferred, runtime.ContentTypeProtobuf):
		return asProtobuf
	default:
		return asJSON
	}
}

// kindOf returns the kind that a resource's objects have in this format.
func (f format) kindOf(r *resource) schema.GroupVersionKind {
	if f == asMetadata {
		return metav1.SchemeGroupVersion.WithKind(metadataKind)
	}
	return r.groupKind()
}

func (f format) json(o *object) []byte {
	switch {
	case f != asMetadata:
		return o.json()
	case o.node != nil:
		metadata, _ := json.Marshal(o.node.ObjectMeta) // It is an API type.
		return fmt.Appendf(nil, `{%s,"metadata":%s}`, metadataType, metadata)
	default:
		return o.assemble(metadataType, "")
	}
}

func (o *object) json() []byte {
	if o.node != nil {
		text, _ := json.Marshal(o.node) // It is an API type.
		return text
	}
	return o.assemble(o.rest, o.status)
}

// assemble puts the object's metadata between two other parts of its JSON.
func (o *object) assemble(rest, status string) []byte {
	createdAt, _ := o.created.MarshalJSON()
	text := make([]byte, 0, len(o.metadata)+len(rest)+len(status)+192)
	text = fmt.Appendf(text, `{%s,"metadata":{"uid":%q,"resourceVersion":"%d","creationTimestamp":%s,`, rest, o.uid, o.version, createdAt)
	if o.generation > 0 {
		text = fmt.Appendf(text, `"generation":%d,`, o.generation)
	}
	return fmt.Appendf(text, "%s}%s}", o.metadata, status)
}
