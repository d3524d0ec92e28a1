package job

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// maxNamePrefix leaves room for the hash, and for the suffixes in the names of the Job's pods.
const maxNamePrefix = 36

// Name names a gate's Job in one trial. Records refer to it, so it must never change between releases.
func Name(slot, trialID string, g v1alpha1.Gate) string {
	sum := sha256.Sum256(fmt.Appendln(nil, slot, g.Name, trialID, g.Job.Namespace, string(g.Job.Spec.Raw)))
	prefix := slot + "-" + g.Name
	prefix = strings.TrimRight(prefix[:min(len(prefix), maxNamePrefix)], "-")
	return fmt.Sprintf("%s-%x", prefix, sum[:6])
}

// Build returns a gate's Job, suspended, with the add-on's image mirrors and pull secrets.
func Build(slot, trialID string, g v1alpha1.Gate, settings v1alpha1.DeliverySettings) (*batchv1.Job, error) {
	spec, err := gate.JobSpec(g.Job)
	if err != nil {
		return nil, err
	}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(g.Job.Namespace, settings.TargetNamespace),
			Name:      Name(slot, trialID, g),
			Labels:    map[string]string{v1alpha1.GateSlotLabel: slot, v1alpha1.GateLabel: g.Name},
		},
		Spec: *spec,
	}
	job.Spec.Suspend = new(true)

	pod := &job.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Image = objects.Mirrored(containers[i].Image, settings.Images.Mirrors)
			containers[i].TerminationMessagePolicy = cmp.Or(containers[i].TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
		}
	}
	for i := range settings.Images.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: pullSecretName(job, i)})
	}
	return job, nil
}

func pullSecretName(job *batchv1.Job, index int) string {
	return fmt.Sprintf("%s-pull-%d", job.Name, index)
}

// newPullSecret returns a copy that goes with its Job. The add-on's own copies are only in the
// namespaces in which it has pods.
func newPullSecret(job *batchv1.Job, index int, dockerConfig []byte) *corev1.Secret {
	owner := metav1.OwnerReference{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Name: job.Name, UID: job.UID}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: pullSecretName(job, index), OwnerReferences: []metav1.OwnerReference{owner}},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig},
	}
}
