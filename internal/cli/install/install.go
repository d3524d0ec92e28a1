// Package install returns the objects that install Fleetwright on a hub.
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
	// ManagerName is the name of the manager's Deployment, and of its ClusterRoleBinding.
	ManagerName = "fleetwright-manager"

	spokeImageFlag = "--spoke-image"
)

// Options are what differs between installs. An empty field keeps the value in config/default.
type Options struct {
	Namespace  string
	Image      string
	SpokeImage string
	// Flags are added to the manager's arguments.
	Flags []string
}

// Objects returns the objects of an install, in the order in which to apply them.
func Objects(options Options) ([]*unstructured.Unstructured, error) {
	text := string(config.Install)
	if options.Namespace != "" {
		// The namespace is also in the certificate's host name, and in cert-manager's annotation.
		text = strings.ReplaceAll(text, v1alpha1.DefaultManagerNamespace, options.Namespace)
	}
	objects, err := decode([]byte(text))
	if err != nil {
		return nil, err
	}

	for _, object := range objects {
		if object.GetKind() != "Deployment" {
			continue
		}
		if err := configureManager(object, options); err != nil {
			return nil, err
		}
	}

	// The CRDs follow the Namespace, which is the first object.
	crds, err := sharedCRDs()
	if err != nil {
		return nil, err
	}
	for i, crd := range crds {
		objects = slices.Insert(objects, 1+i, crd.DeepCopy())
	}
	return objects, nil
}

// configureManager sets the image and the arguments of the manager's container. It edits
// the Deployment in place, since a round trip through the Go type would add empty fields.
func configureManager(deployment *unstructured.Unstructured, options Options) error {
	path := []string{"spec", "template", "spec", "containers"}
	containers, _, err := unstructured.NestedSlice(deployment.Object, path...)
	if err != nil {
		return errors.WithStack(err)
	}
	manager, _ := containers[0].(map[string]any)
	if options.Image != "" {
		manager["image"] = options.Image
	}

	args, _, err := unstructured.NestedStringSlice(manager, "args")
	if err != nil {
		return errors.WithStack(err)
	}
	for i, arg := range args {
		if options.SpokeImage != "" && strings.HasPrefix(arg, spokeImageFlag+"=") {
			args[i] = spokeImageFlag + "=" + options.SpokeImage
		}
	}
	args = append(args, options.Flags...)

	if err := unstructured.SetNestedStringSlice(manager, args, "args"); err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(unstructured.SetNestedSlice(deployment.Object, containers, path...))
}

// SpokeImageOf returns the value of --spoke-image in a manager's Deployment, or "". The last value counts.
func SpokeImageOf(deployment *appsv1.Deployment) string {
	var image string
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for i, arg := range container.Args {
			if value, ok := strings.CutPrefix(arg, spokeImageFlag+"="); ok {
				image = value
			}
			if arg == spokeImageFlag && i+1 < len(container.Args) {
				image = container.Args[i+1]
			}
		}
	}
	return image
}

// CRD returns the CustomResourceDefinition of one of Fleetwright's kinds. The object is shared: do not change it.
func CRD(kind string) (*unstructured.Unstructured, error) {
	crds, err := sharedCRDs()
	if err != nil {
		return nil, err
	}
	for _, crd := range crds {
		name, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		if name == kind {
			return crd, nil
		}
	}
	return nil, errors.Errorf("%s has no kind %s", v1alpha1.GroupVersion, kind)
}

// sharedCRDs decodes the embedded CRDs once.
var sharedCRDs = sync.OnceValues(readCRDs)

func readCRDs() ([]*unstructured.Unstructured, error) {
	// The kustomizations add these labels too.
	installLabels := labels.Set{"clusterctl.cluster.x-k8s.io": "", "app.kubernetes.io/part-of": "fleetwright"}

	files, err := fs.Glob(config.CRDs, "crd/bases/*.yaml")
	if err != nil {
		return nil, errors.WithStack(err)
	}

	var crds []*unstructured.Unstructured
	for _, file := range files {
		text, err := config.CRDs.ReadFile(file)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		objects, err := decode(text)
		if err != nil {
			return nil, err
		}

		crd := objects[0]
		crd.SetLabels(labels.Merge(crd.GetLabels(), installLabels))
		crds = append(crds, crd)
	}
	return crds, nil
}

func decode(text []byte) ([]*unstructured.Unstructured, error) {
	documents, err := new(manifest.Parser).ParseFile(text)
	if err != nil {
		return nil, err
	}

	objects := make([]*unstructured.Unstructured, len(documents))
	for i, document := range documents {
		objects[i] = &unstructured.Unstructured{}
		if err := runtime.DecodeInto(unstructured.UnstructuredJSONScheme, document, objects[i]); err != nil {
			return nil, errors.WithStack(err)
		}
	}
	return objects, nil
}
