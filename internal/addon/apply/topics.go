package apply

// This file says what a watch covers, and makes its requests.

import (
	"context"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/remote/informer"
)

// topic is what one watch covers: the delivered objects of a resource or, with a name, that
// one object, whoever made it.
type topic struct {
	resource schema.GroupVersionResource
	name     string
	// onlyMetadata leaves the objects' content in the cluster.
	onlyMetadata bool
}

// statuslessResources have no status, so their metadata tells all about drift and readiness.
var statuslessResources = sets.New(
	"configmaps",
	"limitranges",
	"secrets",
	"serviceaccounts",
	"clusterrolebindings.rbac.authorization.k8s.io",
	"clusterroles.rbac.authorization.k8s.io",
	"rolebindings.rbac.authorization.k8s.io",
	"roles.rbac.authorization.k8s.io",
	"mutatingwebhookconfigurations.admissionregistration.k8s.io",
	"validatingwebhookconfigurations.admissionregistration.k8s.io",
	"ingressclasses.networking.k8s.io",
	"networkpolicies.networking.k8s.io",
	"priorityclasses.scheduling.k8s.io",
	"runtimeclasses.node.k8s.io",
	"csidrivers.storage.k8s.io",
	"storageclasses.storage.k8s.io",
)

// topic returns the topic of the resource's delivered objects.
func (r resource) topic() topic {
	return topic{resource: r.GroupVersionResource, onlyMetadata: statuslessResources.Has(r.GroupResource().String())}
}

// topic returns the topic that has the item. A health check needs the whole object.
func (i *item) topic() topic {
	if i.check != nil {
		return topic{resource: i.resource.GroupVersionResource}
	}
	return i.resource.topic()
}

func (t topic) withSelector(options metav1.ListOptions) metav1.ListOptions {
	if t.name == "" {
		options.LabelSelector = v1alpha1.ManagedLabel + "=true"
	} else {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, t.name).String()
	}
	return options
}

func (t topic) isOfWorkloads() bool { return workloadResources.Has(t.resource.GroupResource()) }

// decode decodes the object in an event.
func (t topic) decode(raw []byte) (metav1.Object, error) {
	if t.onlyMetadata {
		object := &metav1.PartialObjectMetadata{}
		return object, informer.UnmarshalJSON(raw, object)
	}
	if t.isOfWorkloads() {
		return decodeOutline(raw)
	}
	object := &unstructured.Unstructured{}
	return object, json.Unmarshal(raw, &object.Object)
}

// topicClient lists and watches topics.
type topicClient struct {
	dynamic  dynamic.Interface
	metadata metadata.Interface
	raw      rest.Interface
}

func (c topicClient) list(ctx context.Context, t topic, options metav1.ListOptions) (runtime.Object, error) {
	if t.onlyMetadata {
		return c.metadata.Resource(t.resource).List(ctx, t.withSelector(options))
	}
	if !t.isOfWorkloads() {
		return c.dynamic.Resource(t.resource).List(ctx, t.withSelector(options))
	}

	result := c.request(t, options).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	page, _ := result.Raw() // Error has returned its error.
	return decodeOutlines(page)
}

// watch starts a watch request, and returns its undecoded JSON.
func (c topicClient) watch(ctx context.Context, t topic, options metav1.ListOptions) (io.ReadCloser, error) {
	return c.request(t, options).Stream(ctx)
}

func (c topicClient) request(t topic, options metav1.ListOptions) *rest.Request {
	root := "/apis"
	if t.resource.Group == "" {
		root = "/api"
	}
	accept := runtime.ContentTypeJSON
	if t.onlyMetadata {
		accept += ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	}
	options = t.withSelector(options)
	return c.raw.Get().
		AbsPath(root, t.resource.Group, t.resource.Version).
		Resource(t.resource.Resource).
		SetHeader("Accept", accept).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
