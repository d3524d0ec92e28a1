package render

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

func validateImages(images v1alpha1.Images, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, mirror := range images.Mirrors {
		if mirror.From != objects.AnyRegistry {
			errs = append(errs, addon.ValidateRegistry(mirror.From, path.Child("mirrors").Index(i).Child("from"))...)
		}
		errs = append(errs, addon.ValidateRegistry(mirror.To, path.Child("mirrors").Index(i).Child("to"))...)
	}
	for i, secret := range images.PullSecrets {
		errs = append(errs, addon.ValidateName(secret.Name, path.Child("pullSecrets").Index(i).Child("name"))...)
	}
	return errs
}

// applyImages points every pod at the mirrors and the pull secrets. It returns the objects with
// a copy of each pull secret for every namespace that has a pod.
func (p *Plan) applyImages(objects []*unstructured.Unstructured, facts addon.Facts) ([]*unstructured.Unstructured, error) {
	var namespaces []string
	for _, object := range objects {
		pod, _ := fieldref.PodSpec(object)
		if pod == nil {
			continue
		}
		namespaces = appendNew(namespaces, p.namespaceOf(object))
		p.applyImagesToPod(pod, facts.Slot)
	}

	for _, source := range p.Needs.PullSecrets {
		config := facts.Secrets[source][corev1.DockerConfigJsonKey]
		if !json.Valid(config) {
			return nil, errors.Errorf("pullSecrets: Secret %s must hold JSON under the key %s", source, corev1.DockerConfigJsonKey)
		}
		for _, namespace := range namespaces {
			objects = append(objects, pullSecret(namespace, names.PullSecret(facts.Slot, source), config))
		}
	}
	return objects, nil
}

// applyImagesToPod works on an unstructured pod spec, so that it keeps fields that this build does not know.
func (p *Plan) applyImagesToPod(pod map[string]any, slot string) {
	for _, container := range fieldref.Containers(pod) {
		if image, ok := container["image"].(string); ok {
			container["image"] = objects.Mirrored(image, p.Settings.Images.Mirrors)
		}
	}
	for _, secret := range p.Settings.Images.PullSecrets {
		listed, _ := pod["imagePullSecrets"].([]any)
		entry := map[string]any{"name": names.PullSecret(slot, secret.Name)}
		isListed := slices.ContainsFunc(listed, func(other any) bool { return reflect.DeepEqual(other, entry) })
		if !isListed {
			pod["imagePullSecrets"] = append(listed, entry)
		}
	}
}

func pullSecret(namespace, name string, dockerConfig []byte) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       string(corev1.SecretTypeDockerConfigJson),
		"metadata":   map[string]any{"namespace": namespace, "name": name},
		"data":       map[string]any{corev1.DockerConfigJsonKey: base64.StdEncoding.EncodeToString(dockerConfig)},
	}}
}
