package gate

import (
	"cmp"
	"errors"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// These times are in seconds.
const (
	defaultJobDeadline = 10 * 60
	maxJobDeadline     = 24 * 60 * 60

	// A finished Job must stay until a manager that restarts has read its outcome.
	minJobTTL     = 10 * 60
	defaultJobTTL = 60 * 60
	maxJobTTL     = 24 * 60 * 60
)

const maxJobSpecBytes = 64 << 10

// JobSpec decodes a Job gate's spec, and fills in the defaults. An unknown field is an error.
func JobSpec(job *v1alpha1.JobGate) (*batchv1.JobSpec, error) {
	spec := &batchv1.JobSpec{}
	strictErrors, err := json.UnmarshalStrict(job.Spec.Raw, spec)
	if err != nil {
		return nil, err
	}
	if len(strictErrors) > 0 {
		return nil, errors.Join(strictErrors...)
	}

	spec.BackoffLimit = cmp.Or(spec.BackoffLimit, defaultBackoffLimit(spec))
	spec.ActiveDeadlineSeconds = cmp.Or(spec.ActiveDeadlineSeconds, new(int64(defaultJobDeadline)))
	ttl := cmp.Or(spec.TTLSecondsAfterFinished, new(int32(defaultJobTTL)))
	spec.TTLSecondsAfterFinished = new(max(*ttl, minJobTTL))
	spec.Template.Spec.RestartPolicy = cmp.Or(spec.Template.Spec.RestartPolicy, corev1.RestartPolicyNever)
	return spec, nil
}

// defaultBackoffLimit leaves the limit unset if each index has its own.
func defaultBackoffLimit(spec *batchv1.JobSpec) *int32 {
	if spec.BackoffLimitPerIndex != nil {
		return nil
	}
	return new(int32(0))
}

func validateJob(job *v1alpha1.JobGate, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if job.Namespace != "" {
		errs = validateName(job.Namespace, validation.IsDNS1123Label, path.Child("namespace"))
	}

	path = path.Child("spec")
	if len(job.Spec.Raw) > maxJobSpecBytes {
		return append(errs, field.TooLong(path, field.OmitValueType{}, maxJobSpecBytes))
	}
	spec, err := JobSpec(job)
	if err != nil {
		return append(errs, field.Invalid(path, field.OmitValueType{}, "must be the spec of a Job: "+err.Error()))
	}

	forbid := func(isSet bool, name, why string) {
		if isSet {
			errs = append(errs, field.Forbidden(path.Child(name), why))
		}
	}
	forbid(spec.Suspend != nil && *spec.Suspend, "suspend", "a suspended Job would never answer")
	forbid(spec.Parallelism != nil && *spec.Parallelism < 1, "parallelism", "a Job without pods would never answer")
	forbid(spec.Completions != nil && *spec.Completions < 1, "completions", "a Job without pods would prove nothing")
	forbid(spec.Selector != nil, "selector", "each Job must select only its own pods")
	forbid(spec.ManualSelector != nil && *spec.ManualSelector, "manualSelector", "each Job must select only its own pods")

	deadline := *spec.ActiveDeadlineSeconds
	if deadline < 1 || deadline > maxJobDeadline {
		errs = append(errs, field.Invalid(path.Child("activeDeadlineSeconds"), deadline, validation.InclusiveRangeError(1, maxJobDeadline)))
	}
	if *spec.TTLSecondsAfterFinished > maxJobTTL {
		errs = append(errs, field.Invalid(path.Child("ttlSecondsAfterFinished"), *spec.TTLSecondsAfterFinished, "must be a day at most"))
	}
	return append(errs, validateJobPod(&spec.Template, path.Child("template"))...)
}

func validateJobPod(pod *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for key := range pod.Labels {
		if strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") {
			errs = append(errs, field.Forbidden(path.Child("metadata", "labels").Key(key), "Fleetwright's labels are reserved"))
		}
	}

	path = path.Child("spec")
	policy := pod.Spec.RestartPolicy
	if policy != corev1.RestartPolicyNever && policy != corev1.RestartPolicyOnFailure {
		supported := []corev1.RestartPolicy{corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure}
		errs = append(errs, field.NotSupported(path.Child("restartPolicy"), policy, supported))
	}
	if len(pod.Spec.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("containers"), "a Job needs a container"))
	}
	errs = append(errs, validateContainers(pod.Spec.Containers, path.Child("containers"))...)
	return append(errs, validateContainers(pod.Spec.InitContainers, path.Child("initContainers"))...)
}

func validateContainers(containers []corev1.Container, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, container := range containers {
		errs = append(errs, validateName(container.Name, validation.IsDNS1123Label, path.Index(i).Child("name"))...)
		if strings.TrimSpace(container.Image) == "" {
			errs = append(errs, field.Required(path.Index(i).Child("image"), ""))
		}
	}
	return errs
}
