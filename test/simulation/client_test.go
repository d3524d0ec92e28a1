package simulation

// This file gives the real controllers clients of a store.

import (
	"context"
	"reflect"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type indexKey struct {
	kind  reflect.Type
	field string
}

// indexes are the field selectors that a client understands.
type indexes map[indexKey]client.IndexerFunc

func (i indexes) IndexField(_ context.Context, object client.Object, field string, values client.IndexerFunc) error {
	i[indexKey{reflect.TypeOf(object), field}] = values
	return nil
}

// storeClient reads a cache or the store itself, and writes to the store. A method that it lacks panics.
type storeClient struct {
	client.Client
	reads   objects
	store   *store
	indexes indexes
	// beforeRead and aroundWrite may fail a request. aroundWrite carries a write out by calling it.
	beforeRead  func() error
	aroundWrite func(write func() error) error
	// admit may refuse an object that is created or updated.
	admit func(client.Object) error
}

func (c *storeClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if err := c.beforeRead(); err != nil {
		return err
	}
	kind := reflect.TypeOf(object)
	index, found := c.reads.find(kind, key)
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	assign(object, copyOf(c.reads[kind][index]))
	return nil
}

func (c *storeClient) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.beforeRead(); err != nil {
		return err
	}
	asked := (&client.ListOptions{}).ApplyOptions(options)
	items := reflect.ValueOf(list).Elem().FieldByName("Items")
	kind := reflect.PointerTo(items.Type().Elem())

	// The buffer spares an allocation in each of millions of calls.
	var buffer [64]client.Object
	matching := buffer[:0]
	for _, object := range c.reads[kind] {
		if c.matches(object, asked) {
			matching = append(matching, object)
		}
	}

	items.Set(reflect.MakeSlice(items.Type(), len(matching), len(matching)))
	for i, object := range matching {
		if asked.UnsafeDisableDeepCopy == nil {
			object = copyOf(object)
		}
		items.Index(i).Set(reflect.ValueOf(object).Elem())
	}
	return nil
}

func (c *storeClient) matches(object client.Object, asked *client.ListOptions) bool {
	if asked.Namespace != "" && asked.Namespace != object.GetNamespace() {
		return false
	}
	if asked.LabelSelector != nil && !asked.LabelSelector.Matches(labels.Set(object.GetLabels())) {
		return false
	}
	if asked.FieldSelector == nil {
		return true
	}
	wanted := asked.FieldSelector.Requirements()[0]
	indexValues := c.indexes[indexKey{reflect.TypeOf(object), wanted.Field}]
	return indexValues(object)[0] == wanted.Value
}

func (c *storeClient) Create(_ context.Context, object client.Object, options ...client.CreateOption) error {
	if review, isReview := object.(*authorizationv1.SelfSubjectAccessReview); isReview {
		review.Status.Allowed = true
		return nil
	}
	_, isExternalRequest := object.(*unstructured.Unstructured)
	isDryRun := isExternalRequest && len(options) > 0
	if isDryRun {
		return c.beforeRead()
	}
	if err := c.admit(object); err != nil {
		return err
	}
	return c.aroundWrite(func() error { return c.store.create(object) })
}

func (c *storeClient) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	if err := c.admit(object); err != nil {
		return err
	}
	return c.aroundWrite(func() error { return c.store.update(object) })
}

// Patch is an update, since the controllers make every patch under optimistic lock.
func (c *storeClient) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return c.Update(ctx, object)
}

func (c *storeClient) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	return c.aroundWrite(func() error { return c.store.delete(object) })
}

// RESTMapper knows only the remediator's kinds.
func (c *storeClient) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []string{rebootTemplate.Kind, strings.TrimSuffix(rebootTemplate.Kind, "Template")} {
		mapper.Add(schema.FromAPIVersionAndKind(rebootTemplate.APIVersion, kind), meta.RESTScopeNamespace)
	}
	return mapper
}

func (c *storeClient) Status() client.SubResourceWriter { return statusClient{parent: c} }

type statusClient struct {
	client.SubResourceWriter
	parent *storeClient
}

func (c statusClient) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return c.parent.aroundWrite(func() error { return c.parent.store.updateStatus(object) })
}

func (c statusClient) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
	return c.Update(ctx, object)
}
