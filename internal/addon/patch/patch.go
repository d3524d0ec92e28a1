// Package patch applies an add-on's patches to its rendered objects.
package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// MaxPatchedBytes bounds the JSON that one render patches. An object counts once for each patch that it gets.
const MaxPatchedBytes = 40 << 20

var (
	errTooMuchWork = errors.Errorf("the patches and their targets add up to more than %d MiB: narrow the targets, or join patches that have the same target", MaxPatchedBytes>>20)
	errWithheld    = errors.New("it does not fit one of its targets. The cause is withheld because it could quote a Secret")
)

// Patcher patches the objects of one render.
type Patcher struct {
	View            template.View
	TargetNamespace string
	// Confidential is true if any object may hold what came from a Secret.
	Confidential bool
	// Normalize is called for an object after each patch.
	Normalize func(*unstructured.Unstructured)

	patchedBytes int
}

// Result is what the patches have made of some objects.
type Result struct {
	Objects []*unstructured.Unstructured
	// Unmatched describes each patch that is not optional, and found no object.
	Unmatched []string
}

// Apply applies valid patches in order. Each sees what the earlier patches have made.
func (p *Patcher) Apply(patches []v1alpha1.Patch, objects []*unstructured.Unstructured) (Result, error) {
	result := Result{Objects: objects}
	expander := template.New(p.View)
	for i, patch := range patches {
		name := fmt.Sprintf("patches[%d]", i)
		change, err := newChange(patch, expander)
		if err != nil {
			return Result{}, errors.Wrap(err, name)
		}

		var matched bool
		result.Objects, matched, err = p.changeTargets(result.Objects, patch.Target, change)
		if err != nil {
			return Result{}, errors.Wrap(err, name)
		}
		if !matched && !patch.Optional {
			result.Unmatched = append(result.Unmatched, fmt.Sprintf("%s (%s)", name, describe(patch.Target)))
		}
	}
	return result, nil
}

// changeTargets returns the objects with those that the target selects changed, and reports whether there were any.
func (p *Patcher) changeTargets(objects []*unstructured.Unstructured, target v1alpha1.PatchTarget, c change) (changed []*unstructured.Unstructured, matched bool, err error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(target.LabelSelector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, false, errors.WithStack(err)
	}

	for _, object := range objects {
		isTarget := p.isNamedBy(target, object) && selector.Matches(labels.Set(object.GetLabels()))
		if !isTarget {
			changed = append(changed, object)
			continue
		}
		matched = true
		if c.deletesObject {
			continue
		}
		patched, err := p.changeObject(object, c)
		if err != nil {
			return nil, false, p.explain(err, object)
		}
		changed = append(changed, patched)
	}
	return changed, matched, nil
}

func (p *Patcher) isNamedBy(target v1alpha1.PatchTarget, object *unstructured.Unstructured) bool {
	allows := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	kind := object.GroupVersionKind()
	isOfKind := allows(target.Group, kind.Group) && allows(target.Kind, kind.Kind)
	return isOfKind && allows(target.Namespace, p.namespaceOf(object)) && allows(target.Name, object.GetName())
}

func (p *Patcher) namespaceOf(object *unstructured.Unstructured) string {
	if manifest.LooksClusterWide(object.GetKind()) {
		return object.GetNamespace()
	}
	return cmp.Or(object.GetNamespace(), p.TargetNamespace)
}

func (p *Patcher) changeObject(object *unstructured.Unstructured, c change) (*unstructured.Unstructured, error) {
	before, err := json.Marshal(object.Object)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	p.patchedBytes += len(before) + len(c.text)
	if p.patchedBytes > MaxPatchedBytes {
		return nil, errTooMuchWork
	}

	after, err := c.apply(object.GroupVersionKind(), before)
	if err != nil {
		return nil, err
	}
	// An operation that copies can make more than it was given.
	p.patchedBytes += max(0, len(after)-len(before)-len(c.text))

	patched := &unstructured.Unstructured{}
	if err := json.Unmarshal(after, &patched.Object); err != nil {
		return nil, errors.WithStack(err)
	}
	if !p.isSameObject(object, patched) {
		return nil, errors.New("it changes the apiVersion, kind, namespace or name: take those out of the patch, since target picks the objects")
	}
	if err := manifest.CheckRendered(patched, p.Confidential); err != nil {
		return nil, err
	}
	if err := refuseNewContainerWithoutImage(object, patched); err != nil {
		return nil, err
	}
	p.Normalize(patched)
	return patched, nil
}

// refuseNewContainerWithoutImage catches a mistyped name, which adds a container in place of changing one.
func refuseNewContainerWithoutImage(before, after *unstructured.Unstructured) error {
	var known []string
	oldPod, _ := fieldref.PodSpec(before)
	for _, container := range fieldref.Containers(oldPod) {
		known = append(known, fmt.Sprint(container["name"]))
	}
	newPod, _ := fieldref.PodSpec(after)
	for _, container := range fieldref.Containers(newPod) {
		name := fmt.Sprint(container["name"])
		if container["image"] == nil && !slices.Contains(known, name) {
			return errors.Errorf("it has no container %s, and a new container needs an image. Its containers are: %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (p *Patcher) isSameObject(a, b *unstructured.Unstructured) bool {
	isSameNamespace := p.namespaceOf(a) == p.namespaceOf(b)
	return a.GroupVersionKind() == b.GroupVersionKind() && isSameNamespace && a.GetName() == b.GetName()
}

// explain names the object that a patch does not fit. The libraries' errors may quote that object.
func (p *Patcher) explain(err error, object *unstructured.Unstructured) error {
	switch {
	case errors.Is(err, errTooMuchWork):
		return err
	case p.Confidential || manifest.IsSecret(object):
		return errWithheld
	}
	return errors.Errorf("%.63s %.253s: %.400s", object.GetKind(), object.GetName(), err.Error())
}

func describe(target v1alpha1.PatchTarget) string {
	var parts []string
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, name+" "+value)
		}
	}
	add("group", target.Group)
	add("kind", target.Kind)
	add("namespace", target.Namespace)
	add("name", target.Name)
	if target.LabelSelector != nil {
		add("labels", metav1.FormatLabelSelector(target.LabelSelector))
	}
	return cmp.Or(strings.Join(parts, ", "), "any object")
}
