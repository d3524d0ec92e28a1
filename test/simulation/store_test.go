package simulation

// This file stands in for an API server: it keeps objects in memory, with optimistic
// locks, generations, the status subresource and finalizers.

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objects are by kind, and sorted by name. No object or slice is ever changed in
// place, so a cache is a map of old slices.
type objects map[reflect.Type][]client.Object

func (o objects) find(kind reflect.Type, key client.ObjectKey) (index int, found bool) {
	return slices.BinarySearchFunc(o[kind], key, func(object client.Object, key client.ObjectKey) int {
		return strings.Compare(object.GetName(), key.Name)
	})
}

// get returns the stored object of this name, or nil.
func get[T client.Object](o objects, name string) T {
	kind := reflect.TypeFor[T]()
	index, found := o.find(kind, client.ObjectKey{Name: name})
	if !found {
		var none T
		return none
	}
	return o[kind][index].(T)
}

// all returns the stored objects of a kind.
func all[T client.Object](o objects) []T {
	stored := o[reflect.TypeFor[T]()]
	typed := make([]T, len(stored))
	for i, object := range stored {
		typed[i] = object.(T)
	}
	return typed
}

func copyOf[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func assign(to, from client.Object) {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem())
}

// store is one API server.
type store struct {
	objects objects
	clock   clock.PassiveClock
	version int
	// onChange sees every change. before is nil for a new object, and after is nil for an object that is gone.
	onChange func(before, after client.Object)
}

func newStore(clock clock.PassiveClock, observe func(before, after client.Object)) *store {
	return &store{objects: objects{}, clock: clock, onChange: observe}
}

func (s *store) nextVersion() string {
	s.version++
	return strconv.Itoa(s.version)
}

func (s *store) create(object client.Object) error {
	kind := reflect.TypeOf(object)
	index, exists := s.objects.find(kind, client.ObjectKeyFromObject(object))
	if exists {
		return apierrors.NewAlreadyExists(schema.GroupResource{}, object.GetName())
	}
	object.SetResourceVersion(s.nextVersion())
	object.SetUID(types.UID("uid-" + object.GetResourceVersion()))
	object.SetGeneration(1)
	object.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
	stored := copyOf(object)
	s.objects[kind] = slices.Insert(slices.Clone(s.objects[kind]), index, stored)
	s.onChange(nil, stored)
	return nil
}

// current returns the stored form of an object, unless that has changed since the object was read.
func (s *store) current(object client.Object) (client.Object, error) {
	kind := reflect.TypeOf(object)
	index, exists := s.objects.find(kind, client.ObjectKeyFromObject(object))
	if !exists {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, object.GetName())
	}
	stored := s.objects[kind][index]
	if stored.GetResourceVersion() != object.GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{}, object.GetName(), fmt.Errorf("it is at version %s", stored.GetResourceVersion()))
	}
	return stored, nil
}

func field(object client.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// update stores all but the status.
func (s *store) update(object client.Object) error {
	before, err := s.current(object)
	if err != nil {
		return err
	}
	after := copyOf(object)
	status := field(before, "Status")
	if status.IsValid() {
		field(after, "Status").Set(status)
	}
	s.replace(before, after)
	object.SetResourceVersion(after.GetResourceVersion())
	object.SetGeneration(after.GetGeneration())
	return nil
}

func (s *store) updateStatus(object client.Object) error {
	before, err := s.current(object)
	if err != nil {
		return err
	}
	after := reflect.New(reflect.TypeOf(before).Elem()).Interface().(client.Object)
	assign(after, before)
	field(after, "Status").Set(field(copyOf(object), "Status"))
	s.replace(before, after)
	object.SetResourceVersion(after.GetResourceVersion())
	return nil
}

// replace stores a new version of an object, or removes a deleted object that has no finalizer left.
func (s *store) replace(before, after client.Object) {
	kind := reflect.TypeOf(before)
	index, _ := s.objects.find(kind, client.ObjectKeyFromObject(before))
	stored := slices.Clone(s.objects[kind])
	if after.GetDeletionTimestamp() != nil && len(after.GetFinalizers()) == 0 {
		s.objects[kind] = slices.Delete(stored, index, index+1)
		s.onChange(before, nil)
		return
	}
	after.SetResourceVersion(s.nextVersion())
	if hasNewSpec(before, after) {
		after.SetGeneration(before.GetGeneration() + 1)
	}
	stored[index] = after
	s.objects[kind] = stored
	s.onChange(before, after)
}

func hasNewSpec(before, after client.Object) bool {
	if _, untyped := before.(*unstructured.Unstructured); untyped {
		return false
	}
	if (before.GetDeletionTimestamp() == nil) != (after.GetDeletionTimestamp() == nil) {
		return true
	}
	return !reflect.DeepEqual(field(before, "Spec").Addr().Interface(), field(after, "Spec").Addr().Interface())
}

func (s *store) delete(object client.Object) error {
	kind := reflect.TypeOf(object)
	index, exists := s.objects.find(kind, client.ObjectKeyFromObject(object))
	if !exists {
		return apierrors.NewNotFound(schema.GroupResource{}, object.GetName())
	}
	before := s.objects[kind][index]
	if before.GetDeletionTimestamp() == nil {
		after := copyOf(before)
		after.SetDeletionTimestamp(new(metav1.NewTime(s.clock.Now())))
		s.replace(before, after)
	}
	return nil
}

// edit changes an object, its status included, as a person or another controller would. It does nothing if the object does not exist.
func edit[T client.Object](s *store, name string, change func(T)) {
	kind := reflect.TypeFor[T]()
	index, exists := s.objects.find(kind, client.ObjectKey{Name: name})
	if !exists {
		return
	}
	before := s.objects[kind][index].(T)
	after := copyOf(before)
	change(after)
	s.replace(before, after)
}
