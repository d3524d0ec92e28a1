package dcgm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

const (
	listenVariable    = "DCGM_EXPORTER_LISTEN"
	countersVariable  = "DCGM_EXPORTER_COLLECTORS"
	webConfigVariable = "DCGM_EXPORTER_WEB_CONFIG_FILE"

	containerName         = "exporter"
	podResourcesDirectory = "/var/lib/kubelet/pod-resources"
)

func (r *renderer) daemonSet(facts addon.Facts, counters string) *appsv1.DaemonSet {
	slot := facts.Slot
	meta := objectMeta(slot)
	selector := addon.PodSelector(slot, slot)
	podMeta := metav1.ObjectMeta{
		Labels: labels.Merge(meta.Labels, selector),
		Annotations: map[string]string{
			// New counters cause a rolling restart, which shows whether the exporter accepts them.
			"fleetwright.dev/counters-checksum":             fmt.Sprintf("%x", sha256.Sum256([]byte(counters))),
			"ad.datadoghq.com/" + containerName + ".checks": r.datadogCheck(),
		},
	}
	return &appsv1.DaemonSet{
		TypeMeta:   objects.AppsType("DaemonSet"),
		ObjectMeta: meta,
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{ObjectMeta: podMeta, Spec: r.pod(facts)},
		},
	}
}

func (r *renderer) pod(facts addon.Facts) corev1.PodSpec {
	slot := facts.Slot
	gpuToleration := corev1.Toleration{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists}
	counters := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMapName(slot)}}
	podResources := &corev1.HostPathVolumeSource{Path: podResourcesDirectory}
	pod := corev1.PodSpec{
		ServiceAccountName: slot,
		PriorityClassName:  r.priorityClass(facts),
		RuntimeClassName:   r.runtimeClass(facts),
		Affinity:           r.affinity(),
		Tolerations:        append([]corev1.Toleration{gpuToleration}, r.Tolerations...),
		Containers:         []corev1.Container{r.container()},
		Volumes: []corev1.Volume{
			{Name: "counters", VolumeSource: corev1.VolumeSource{ConfigMap: counters}},
			{Name: "pod-resources", VolumeSource: corev1.VolumeSource{HostPath: podResources}},
		},
	}

	if r.TLS != nil {
		secret := &corev1.SecretVolumeSource{SecretName: tlsSecretName(slot)}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: secret}})
	}

	return pod
}

// datadogCheck returns the annotation that makes a Datadog agent on the same node scrape the pod.
// The agent dials the pod's IP address, which no certificate names, so it cannot verify TLS.
func (r *renderer) datadogCheck() string {
	scheme := "http"
	options := ""
	if r.TLS != nil {
		scheme = "https"
		options = `,"tls_verify":false`
	}
	return fmt.Sprintf(`{"dcgm":{"instances":[{"openmetrics_endpoint":"%s://%s:%d/metrics"%s}]}}`, scheme, "%%host%%", port, options)
}

func (r *renderer) container() corev1.Container {
	health := &corev1.HTTPGetAction{Path: "/health", Port: intstr.FromString(portName)}
	container := corev1.Container{
		Name:      containerName,
		Image:     r.Image,
		Resources: *r.Resources,
		Ports:     []corev1.ContainerPort{{Name: portName, Protocol: corev1.ProtocolTCP, ContainerPort: port}},
		Env: []corev1.EnvVar{
			{Name: "DCGM_EXPORTER_KUBERNETES", Value: "true"},
			{Name: listenVariable, Value: fmt.Sprintf(":%d", port)},
			{Name: countersVariable, Value: configDirectory + "/" + countersFile},
			objects.FieldEnv("NODE_NAME", "spec.nodeName"),
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "counters", MountPath: configDirectory, ReadOnly: true},
			{Name: "pod-resources", MountPath: podResourcesDirectory, ReadOnly: true},
		},
		// DCGM can take minutes to start on a node with many GPUs.
		StartupProbe: &corev1.Probe{
			ProbeHandler:     corev1.ProbeHandler{HTTPGet: health},
			PeriodSeconds:    5,
			FailureThreshold: 60,
		},
		LivenessProbe:   &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: health}, TimeoutSeconds: 5},
		ReadinessProbe:  &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: health}, TimeoutSeconds: 5},
		SecurityContext: r.securityContext(),
	}

	if r.TLS != nil {
		health.Scheme = corev1.URISchemeHTTPS
		container.Env = append(container.Env, corev1.EnvVar{
			Name:  webConfigVariable,
			Value: configDirectory + "/" + webConfigFile,
		})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{
			Name:      "tls",
			MountPath: tlsDirectory,
			ReadOnly:  true,
		})
	}

	// The user's variables replace Fleetwright's.
	for _, variable := range r.Env {
		container.Env = slices.DeleteFunc(container.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name })
		container.Env = append(container.Env, variable)
	}

	return container
}

func (r *renderer) securityContext() *corev1.SecurityContext {
	security := &corev1.SecurityContext{RunAsUser: new(int64(0))}
	if r.Faults.Enabled && ptr.Deref(r.Faults.KernelLog, false) {
		// A mount of /dev/kmsg would not do: the device cgroup lets only a privileged container open it.
		security.Privileged = new(true)
		return security
	}
	// The profiling counters need SYS_ADMIN.
	security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"SYS_ADMIN"}}
	return security
}

func (r *renderer) affinity() *corev1.Affinity {
	terms := gpuNodeTerms()
	if r.NodeSelector != nil {
		terms = []corev1.NodeSelectorTerm{nodeSelectorTerm(r.NodeSelector)}
	}
	if ptr.Deref(r.FollowClientLabel, false) {
		terms = whereClientsMayRun(terms)
	}
	if len(terms[0].MatchExpressions) == 0 {
		return nil // An empty term would match no node.
	}
	required := &corev1.NodeSelector{NodeSelectorTerms: terms}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

// gpuNodeTerms matches the GPU Operator's label, and the labels of Node Feature
// Discovery from which the GPU Operator derives its label.
func gpuNodeTerms() []corev1.NodeSelectorTerm {
	gpuLabels := []string{
		"nvidia.com/gpu.present",
		"feature.node.kubernetes.io/pci-10de.present",
		"feature.node.kubernetes.io/pci-0302_10de.present",
		"feature.node.kubernetes.io/pci-0300_10de.present",
	}
	var terms []corev1.NodeSelectorTerm
	for _, label := range gpuLabels {
		terms = append(terms, nodeSelectorTerm(&metav1.LabelSelector{MatchLabels: map[string]string{label: "true"}}))
	}
	return terms
}

func nodeSelectorTerm(selector *metav1.LabelSelector) corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{
				Key:      key,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{selector.MatchLabels[key]},
			})
	}

	for _, expression := range selector.MatchExpressions {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{
				Key:      expression.Key,
				Operator: corev1.NodeSelectorOperator(expression.Operator),
				Values:   expression.Values,
			})
	}
	return term
}
