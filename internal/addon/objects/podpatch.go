package objects

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
)

// MaxPatchBytes bounds one patch.
const MaxPatchBytes = 128 << 10

// PatchPod returns a template with a strategic merge patch, which may be nil,
// applied. What the patch says of an optional container that is absent is
// dropped, so one patch suits clusters with and without it.
func PatchPod(template *corev1.PodTemplateSpec, patch *runtime.RawExtension, optional ...string) (*corev1.PodTemplateSpec, error) {
	if patch == nil || len(patch.Raw) == 0 {
		return template.DeepCopy(), nil
	}
	if len(patch.Raw) > MaxPatchBytes {
		return nil, errors.Errorf("it is larger than %d KiB", MaxPatchBytes>>10)
	}
	merged, err := mergePodPatch(template, patch.Raw)
	if err != nil {
		return nil, err
	}
	var patched corev1.PodTemplateSpec
	unknown, err := strictjson.UnmarshalStrict(merged, &patched)
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) {
		return nil, errors.New("a value under resources, or a sizeLimit, is not a quantity such as 512Mi, 1Gi or 250m")
	} else if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(unknown) > 0 {
		return nil, errors.Errorf("%s: a pod template has metadata and spec, as in \"kubectl explain daemonset.spec.template\"", unknown[0])
	}
	pod := &patched.Spec
	pod.Containers = slices.DeleteFunc(pod.Containers, func(c corev1.Container) bool { return c.Image == "" && slices.Contains(optional, c.Name) })
	settleVariables(pod.InitContainers, template.Spec.InitContainers)
	settleVariables(pod.Containers, template.Spec.Containers)
	return &patched, nil
}

func mergePodPatch(template *corev1.PodTemplateSpec, patch []byte) (merged []byte, err error) {
	original, err := json.Marshal(template)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	// The library panics on some patches, such as one with a map for a name.
	defer func() {
		if recover() != nil {
			err = errors.New("it is not a strategic merge patch of a pod template")
		}
	}()
	merged, err = strategicpatch.StrategicMergePatch(original, patch, template)
	if err != nil && strings.Contains(err.Error(), "merge key") {
		// The library's message quotes the item, values and all.
		_, key, _ := strings.Cut(err.Error(), "merge key: ")
		return nil, errors.Errorf("an item of a list lacks its %s, by which it is merged", key)
	}
	return merged, errors.WithStack(err)
}

// settleVariables lets a patch turn a value into a valueFrom, or back. Merging
// alone leaves both, which the API server refuses.
func settleVariables(patched, original []corev1.Container) {
	for _, before := range original {
		at := slices.IndexFunc(patched, func(c corev1.Container) bool { return c.Name == before.Name })
		if at < 0 {
			continue
		}
		for i := range patched[at].Env {
			variable := &patched[at].Env[i]
			was := slices.IndexFunc(before.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name })
			switch {
			case was < 0 || variable.Value == "" || variable.ValueFrom == nil:
			case before.Env[was].ValueFrom == nil:
				variable.Value = ""
			default:
				variable.ValueFrom = nil
			}
		}
	}
}
