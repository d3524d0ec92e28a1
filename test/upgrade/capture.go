package upgrade

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// Capture reads the fleet from a sandbox's etcd. It leaves out what belongs to
// that sandbox: the installed programs, addresses and credentials.
func Capture(ctx context.Context, s *sandbox.Sandbox) (*Fixture, error) {
	fixture := &Fixture{Servers: map[string]Objects{}}
	decoder := serializer.NewCodecFactory(s.Hub.Scheme()).UniversalDeserializer()
	for _, server := range append(Clusters(), Hub) {
		contents, err := s.ReadEtcd(ctx, server)
		if err != nil {
			return nil, err
		}
		objects := Objects{}
		for key, value := range contents {
			if isServerState(key) {
				continue
			}
			object, err := decode(decoder, value)
			if err != nil {
				return nil, errors.Wrap(err, key)
			}
			if isKubeconfig(object) {
				delete(object.Object, "data")
			}
			if isPartOfFleet(server, object) {
				objects[key] = object
			}
		}
		fixture.Servers[server] = objects
	}
	fixture.RecordedAt = time.Now().UTC()
	return fixture, nil
}

// isServerState reports whether a key is one that each API server or its controllers make for themselves.
func isServerState(key string) bool {
	resource, _, _ := strings.Cut(key, "/")
	own := []string{"apiregistration.k8s.io", "events", "flowschemas", "ipaddresses", "prioritylevelconfigurations", "ranges", "servicecidrs"}
	isHeartbeat := strings.HasPrefix(key, "leases/kube-")
	return slices.Contains(own, resource) || isHeartbeat || strings.HasSuffix(key, "/kube-root-ca.crt")
}

// decode reads a value of etcd's, which is JSON for custom objects and protobuf for the rest.
func decode(decoder runtime.Decoder, value []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if bytes.HasPrefix(value, []byte("{")) {
		return object, object.UnmarshalJSON(value)
	}
	typed, kind, err := decoder.Decode(value, nil, nil)
	if err != nil {
		return nil, err
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	object.SetGroupVersionKind(*kind)
	return object, err
}

func isKubeconfig(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Secret" && strings.HasSuffix(object.GetName(), "-kubeconfig")
}

func isPartOfFleet(server string, object *unstructured.Unstructured) bool {
	if object.GetKind() == "Namespace" {
		return true
	}
	if server != Hub {
		madeByAPIServer := slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == "kube-apiserver" && entry.Subresource == ""
		})
		return !madeByAPIServer
	}
	isOurs := object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group
	isInput := object.GetKind() == "Secret" || object.GetKind() == "ConfigMap"
	isPlatform := object.GetNamespace() == v1alpha1.DefaultManagerNamespace && (isOurs || isInput)
	return isPlatform || object.GetNamespace() == Namespace
}
