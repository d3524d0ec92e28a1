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

// ValidatePod catches common mistakes in a pod template on the hub. The workload
// cluster's API server does the full validation later.
func ValidatePod(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	labelsPath := path.Child("metadata", "labels")
	errs := metavalidation.ValidateLabels(template.Labels, labelsPath)
	errs = append(errs, apivalidation.ValidateAnnotations(template.Annotations, path.Child("metadata", "annotations"))...)
	for _, label := range []string{
		v1alpha1.SlotLabel,
		v1alpha1.WorkloadLabel,
		v1alpha1.ComponentLabel,
		v1alpha1.ProfileLabel,
	} {
		if _, ok := template.Labels[label]; ok {
			errs = append(errs, field.Forbidden(labelsPath.Key(label), "Fleetwright sets this label"))
		}
	}
	return append(errs, validatePodSpec(&template.Spec, path.Child("spec"))...)
}

func validatePodSpec(pod *corev1.PodSpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(pod.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("containers"), "name at least one container"))
	}
	if pod.RestartPolicy != "" {
		errs = append(errs, addon.OneOf(path.Child("restartPolicy"), pod.RestartPolicy, corev1.RestartPolicyAlways)...)
	}

	volumes := sets.New[string]()
	for _, volume := range pod.Volumes {
		volumes.Insert(volume.Name)
	}

	seen := sets.New[string]()
	validateAll := func(containers []corev1.Container, listPath *field.Path) {
		for _, container := range containers {
			// Errors name the container, since its index differs between a patch and the patched pod.
			containerPath := listPath.Key(container.Name)
			if seen.Has(container.Name) {
				errs = append(errs, field.Duplicate(containerPath.Child("name"), container.Name))
			}
			seen.Insert(container.Name)
			errs = append(errs, validateContainer(container, volumes, containerPath)...)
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
			mountPath := path.Child("volumeMounts").Key(mount.MountPath)
			errs = append(errs, field.Invalid(mountPath.Child("name"), mount.Name, "the pod has no such volume"))
		}
	}
	return errs
}

// InvalidUnquoted returns a field error that does not quote the field's value, which may be long or confidential.
func InvalidUnquoted(path *field.Path, cause error) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, cause.Error())
}

// ValidatePodPatch applies a patch to a template, and checks the result. path is the patch's field.
func ValidatePodPatch(template *corev1.PodTemplateSpec, patch *runtime.RawExtension, path *field.Path, optional ...string) field.ErrorList {
	if patch == nil {
		return nil
	}
	patched, err := PatchPod(template, patch, optional...)
	if err != nil {
		return field.ErrorList{InvalidUnquoted(path, err)}
	}
	return ValidatePod(patched, path)
}

// ValidateStrategy checks the update strategy, which may be nil, of a DaemonSet that must
// never have two pods on one node.
func ValidateStrategy(strategy *appsv1.DaemonSetUpdateStrategy, path *field.Path) field.ErrorList {
	if strategy == nil {
		return nil
	}

	var errs field.ErrorList
	if strategy.Type != "" {
		errs = addon.OneOf(path.Child("type"), strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
	}

	rolling := strategy.RollingUpdate
	if rolling == nil || rolling.MaxSurge == nil {
		return errs
	}

	surge, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, 100, true)
	if err != nil || surge != 0 {
		errs = append(errs, field.Forbidden(path.Child("rollingUpdate", "maxSurge"), "a node never runs two of these pods: use maxUnavailable"))
	}
	return errs
}
