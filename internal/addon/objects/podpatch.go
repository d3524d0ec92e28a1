package objects

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"
)

// PatchPod applies a strategic merge patch, which may be nil, to a copy of a pod template.
// optional names containers that only some clusters have. If such a container is absent, its part
// of the patch is dropped, so that one patch suits all clusters.
func PatchPod(template *corev1.PodTemplateSpec, patch *runtime.RawExtension, optional ...string) (*corev1.PodTemplateSpec, error) {
	if patch == nil || len(patch.Raw) == 0 {
		return template.DeepCopy(), nil
	}
	if len(patch.Raw) > MaxPatchBytes {
		return nil, errors.Errorf("it is larger than %d KiB", MaxPatchBytes>>10)
	}

	original, err := json.Marshal(template)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	merged, err := StrategicMerge(original, patch.Raw, template)
	if err != nil {
		return nil, err
	}

	var patched corev1.PodTemplateSpec
	unknown, err := strictjson.UnmarshalStrict(merged, &patched)
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) {
		return nil, errors.New("a value under resources, or a sizeLimit, is not a quantity such as 512Mi, 1Gi or 250m")
	}
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(unknown) > 0 {
		return nil, errors.Errorf("%s: a pod template has metadata and spec, as in \"kubectl explain daemonset.spec.template\"", unknown[0])
	}

	pod := &patched.Spec
	isAbsent := func(c corev1.Container) bool { return c.Image == "" && slices.Contains(optional, c.Name) }
	pod.Containers = slices.DeleteFunc(pod.Containers, isAbsent)
	resolveEnvConflicts(pod.InitContainers, template.Spec.InitContainers)
	resolveEnvConflicts(pod.Containers, template.Spec.Containers)
	return &patched, nil
}

// resolveEnvConflicts lets a patch turn a variable's value into a valueFrom, or back.
// Merging alone would leave both set, which the API server refuses.
func resolveEnvConflicts(patched, original []corev1.Container) {
	for _, before := range original {
		index := slices.IndexFunc(patched, func(c corev1.Container) bool { return c.Name == before.Name })
		if index < 0 {
			continue
		}
		env := patched[index].Env
		for i := range env {
			dropOriginalSource(&env[i], before.Env)
		}
	}
}

// dropOriginalSource clears whichever of value and valueFrom a variable had before the patch, if it now has both.
func dropOriginalSource(variable *corev1.EnvVar, original []corev1.EnvVar) {
	hasBoth := variable.Value != "" && variable.ValueFrom != nil
	index := slices.IndexFunc(original, func(v corev1.EnvVar) bool { return v.Name == variable.Name })
	if !hasBoth || index < 0 {
		return
	}
	if original[index].ValueFrom == nil {
		variable.Value = ""
	} else {
		variable.ValueFrom = nil
	}
}
