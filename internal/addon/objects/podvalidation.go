package objects

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
)

// ValidatePod catches the common slips on the hub. The workload cluster's API
// server has the last word on the pod.
func ValidatePod(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	errs := metavalidation.ValidateLabels(template.Labels, path.Child("metadata", "labels"))
	errs = append(errs, apivalidation.ValidateAnnotations(template.Annotations, path.Child("metadata", "annotations"))...)
	for _, label := range []string{v1alpha1.SlotLabel, v1alpha1.WorkloadLabel, v1alpha1.ComponentLabel, v1alpha1.ProfileLabel} {
		if _, set := template.Labels[label]; set {
			errs = append(errs, field.Forbidden(path.Child("metadata", "labels").Key(label), "Fleetwright sets this label"))
		}
	}
	pod, path := &template.Spec, path.Child("spec")
	if len(pod.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("containers"), "name at least one container"))
	}
	if pod.RestartPolicy != "" {
		errs = append(errs, addon.OneOf(path.Child("restartPolicy"), pod.RestartPolicy, corev1.RestartPolicyAlways)...)
	}
	volumes, taken := sets.New[string](), sets.New[string]()
	for _, volume := range pod.Volumes {
		volumes.Insert(volume.Name)
	}
	// Containers go by name: in a patch, an index would mislead.
	validateAll := func(containers []corev1.Container, path *field.Path) {
		for _, container := range containers {
			at := path.Key(container.Name)
			if taken.Has(container.Name) {
				errs = append(errs, field.Duplicate(at.Child("name"), container.Name))
			}
			taken.Insert(container.Name)
			errs = append(errs, validateContainer(container, volumes, at)...)
		}
	}
	validateAll(pod.InitContainers, path.Child("initContainers"))
	validateAll(pod.Containers, path.Child("containers"))
	return errs
}

func validateContainer(container corev1.Container, volumes sets.Set[string], path *field.Path) field.ErrorList {
	errs := addon.Invalid(path.Child("name"), container.Name, validation.IsDNS1123Label(container.Name))
	if container.Image == "" {
		errs = append(errs, field.Required(path.Child("image"), "give the container an image or, to patch one that the pod has, correct its name"))
	} else {
		errs = append(errs, addon.ValidateImage(container.Image, path.Child("image"))...)
	}
	for _, mount := range container.VolumeMounts {
		if !volumes.Has(mount.Name) {
			errs = append(errs, field.Invalid(path.Child("volumeMounts").Key(mount.MountPath).Child("name"), mount.Name, "the pod has no such volume"))
		}
	}
	return errs
}

// ValidatePodPatch checks what a patch, which is at path, makes of a template.
func ValidatePodPatch(template *corev1.PodTemplateSpec, patch *runtime.RawExtension, path *field.Path, optional ...string) field.ErrorList {
	if patch == nil {
		return nil
	}
	patched, err := PatchPod(template, patch, optional...)
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	return ValidatePod(patched, path)
}

// ValidateStrategy checks the strategy, which may be nil, of a DaemonSet that must
// never have two pods on a node.
func ValidateStrategy(strategy *appsv1.DaemonSetUpdateStrategy, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if strategy == nil {
		return nil
	}
	if strategy.Type != "" {
		errs = addon.OneOf(path.Child("type"), strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
	}
	if rolling := strategy.RollingUpdate; rolling != nil && rolling.MaxSurge != nil {
		if surge, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, 100, true); err != nil || surge != 0 {
			errs = append(errs, field.Forbidden(path.Child("rollingUpdate", "maxSurge"), "a node never runs two of these pods: use maxUnavailable"))
		}
	}
	return errs
}
