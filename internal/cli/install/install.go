// Package install returns the objects that put Fleetwright on a hub.
package install

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/config"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

const (
	// ManagerName is that of the Deployment, and of its ClusterRoleBinding.
	ManagerName = "fleetwright-manager"

	spokeImageFlag = "--spoke-image="
)

// Options are what differs between installs. Those that are empty stay as in config/default.
type Options struct {
	Namespace, Image, SpokeImage string
	// Flags are further ones for the manager.
	Flags []string
}

// Objects returns the install, in the order of applying.
func Objects(o Options) ([]*unstructured.Unstructured, error) {
	text := string(config.Install)
	if o.Namespace != "" {
		// It is also in the certificate's host name, and in cert-manager's annotation.
		text = strings.ReplaceAll(text, v1alpha1.DefaultManagerNamespace, o.Namespace)
	}
	objects, err := decode([]byte(text))
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			if err := o.setUp(object); err != nil {
				return nil, err
			}
		}
	}
	definitions, err := crds()
	for i, crd := range definitions {
		objects = slices.Insert(objects, 1+i, crd.DeepCopy())
	}
	return objects, err
}

func (o Options) setUp(deployment *unstructured.Unstructured) error {
	path := []string{"spec", "template", "spec", "containers"}
	containers, _, _ := unstructured.NestedSlice(deployment.Object, path...)
	manager, _ := containers[0].(map[string]any)
	args, _, _ := unstructured.NestedStringSlice(manager, "args")
	if o.Image != "" {
		manager["image"] = o.Image
	}
	if o.SpokeImage != "" {
		args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, spokeImageFlag) })] = spokeImageFlag + o.SpokeImage
	}
	if err := unstructured.SetNestedStringSlice(manager, append(args, o.Flags...), "args"); err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(unstructured.SetNestedSlice(deployment.Object, containers, path...))
}

// SpokeImageOf returns the one that a manager's Deployment names, or "".
func SpokeImageOf(deployment *appsv1.Deployment) (image string) {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for i, arg := range container.Args {
			if value, found := strings.CutPrefix(arg, spokeImageFlag); found {
				image = value
			} else if arg+"=" == spokeImageFlag && i+1 < len(container.Args) {
				image = container.Args[i+1]
			}
		}
	}
	return image
}

// CRD returns that of a kind. It is shared: do not change it.
func CRD(kind string) (*unstructured.Unstructured, error) {
	definitions, err := crds()
	for _, crd := range definitions {
		if name, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind"); name == kind {
			return crd, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, errors.Errorf("%s has no kind %s", v1alpha1.GroupVersion, kind)
}

var crds = sync.OnceValues(func() (all []*unstructured.Unstructured, _ error) {
	files, _ := fs.Glob(config.CRDs, "crd/bases/*.yaml") // The pattern is constant.
	for _, file := range files {
		text, err := config.CRDs.ReadFile(file)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		objects, err := decode(text)
		if err != nil {
			return nil, err
		}
		// The kustomizations add these.
		objects[0].SetLabels(labels.Merge(objects[0].GetLabels(), labels.Set{"clusterctl.cluster.x-k8s.io": "", "app.kubernetes.io/part-of": "fleetwright"}))
		all = append(all, objects[0])
	}
	return all, nil
})

func decode(text []byte) ([]*unstructured.Unstructured, error) {
	documents, err := new(manifest.Parser).ParseFile(text)
	objects := make([]*unstructured.Unstructured, len(documents))
	for i, document := range documents {
		objects[i] = &unstructured.Unstructured{}
		if err := runtime.DecodeInto(unstructured.UnstructuredJSONScheme, document, objects[i]); err != nil {
			return nil, errors.WithStack(err)
		}
	}
	return objects, err
}
