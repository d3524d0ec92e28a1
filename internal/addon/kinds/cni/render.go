package cni

import (
	"cmp"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// Paths in the pod.
const (
	spoke         = "/fleetwright-spoke"
	hostRoot      = "/host"
	workspace     = "/fleetwright/run"
	copyDirectory = "/fleetwright/installer"
	configFiles   = "/fleetwright/configs"
	readyFile     = workspace + "/ready"
)

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "cni-plugins"}}
}

func (r *renderer) Render(in addon.Input) (addon.Output, error) {
	on := detect(in.Facts)
	on.binDirectory, on.configDirectory = cmp.Or(r.BinDirectory, on.binDirectory), cmp.Or(r.ConfigDirectory, on.configDirectory)
	config, err := r.configMap(in.Facts)
	if err != nil {
		return addon.Output{}, err
	}
	out := addon.Output{Extras: addon.Extras{ExplainPods: true, PruneWhenReady: true}, Objects: []runtime.Object{
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: meta(in.Slot), AutomountServiceAccountToken: new(false)},
	}}
	if on.isOpenShift {
		out.Objects = append(out.Objects, r.hostAccessOnOpenShift(in.Slot)...)
	}
	pod := r.pod(in.Slot, on)
	if config != nil {
		if on.binDirectory == on.configDirectory {
			return addon.Output{}, errors.Errorf("binDirectory and configDirectory are both %s", on.binDirectory)
		}
		out.Objects = append(out.Objects, config)
		addConfigs(&pod, config.Name, on.configDirectory)
	}
	selector := addon.PodSelector(in.Slot, in.Slot)
	daemonSet := &appsv1.DaemonSet{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"}, ObjectMeta: meta(in.Slot), Spec: appsv1.DaemonSetSpec{
		Selector:       &metav1.LabelSelector{MatchLabels: selector},
		Template:       corev1.PodTemplateSpec{Spec: pod},
		UpdateStrategy: *cmp.Or(r.UpdateStrategy, &appsv1.DaemonSetUpdateStrategy{}),
	}}
	daemonSet.Spec.Template.Labels = labels.Merge(labels.Merge(daemonSet.Labels, selector), labels.Set{v1alpha1.ManagedLabel: "true"})
	out.Objects = append(out.Objects, daemonSet)
	return out, nil
}

func (r *renderer) pod(slot string, on platform) corev1.PodSpec {
	pod := corev1.PodSpec{
		// The host's network is the only one there is before a CNI.
		HostNetwork: true, DNSPolicy: corev1.DNSDefault,
		ServiceAccountName: slot, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		PriorityClassName: cmp.Or(r.PriorityClassName, on.priorityClass),
		Tolerations:       r.tolerations(),
		Affinity:          &corev1.Affinity{NodeAffinity: r.NodeAffinity.DeepCopy()},
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser: new(int64(0)), RunAsGroup: new(int64(0)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			// Under SELinux, no confined container may write to the node's directories.
			SELinuxOptions: &corev1.SELinuxOptions{Type: "spc_t"},
		},
		// It is in memory, so that a full disk can still be reported.
		Volumes: []corev1.Volume{{Name: "run", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}}},
	}
	objects.AvoidWindows(&pod)
	program, arguments := spoke, []string{"--owner=" + slot, "--host-root=" + hostRoot, "--bin-directory=" + on.binDirectory, "--existing-files=" + string(r.ExistingFiles), "--ready-file=" + readyFile}
	if r.SourceDirectory != "" {
		// The copy is on disk: in memory it would cost every node its size.
		program, arguments = copyDirectory+spoke, append(arguments, "--source="+r.SourceDirectory)
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "installer", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		pod.InitContainers = []corev1.Container{r.container("copy-installer", r.InstallerImage, spoke, "copy-self", program)}
	}
	if len(r.Plugins) > 0 {
		arguments = append(arguments, "--plugins="+strings.Join(r.Plugins, ","))
	}
	installer := r.container("install-cni", cmp.Or(r.Image, r.InstallerImage), program, "install-cni")
	installer.Args = arguments
	// Where the directory was unpacked from an archive, it is often not root's.
	installer.SecurityContext.Capabilities.Add = []corev1.Capability{"DAC_OVERRIDE"}
	installer.ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{program, "ready", readyFile}}}, PeriodSeconds: 10, TimeoutSeconds: 5, FailureThreshold: 2,
	}
	pod.Containers = []corev1.Container{installer}
	mountFromHost(&pod, "plugins", on.binDirectory)
	return pod
}

func (r *renderer) container(name, image string, command ...string) corev1.Container {
	mounts := []corev1.VolumeMount{{Name: "run", MountPath: workspace}}
	if r.SourceDirectory != "" {
		mounts = append(mounts, corev1.VolumeMount{Name: "installer", MountPath: copyDirectory})
	}
	return corev1.Container{
		Name: name, Image: image, Command: command, Resources: *r.Resources,
		VolumeMounts:             mounts,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func mountFromHost(pod *corev1.PodSpec, volume, directory string) {
	source := &corev1.HostPathVolumeSource{Path: directory, Type: new(corev1.HostPathDirectoryOrCreate)}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: source}})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: hostRoot + directory})
}

func addConfigs(pod *corev1.PodSpec, configMap, directory string) {
	mountFromHost(pod, "networks", directory)
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "configs", VolumeSource: corev1.VolumeSource{ConfigMap: source}})
	installer := &pod.Containers[0]
	installer.VolumeMounts = append(installer.VolumeMounts, corev1.VolumeMount{Name: "configs", MountPath: configFiles, ReadOnly: true})
	installer.Args = append(installer.Args, "--config-source="+configFiles, "--config-directory="+directory)
	installer.Env = []corev1.EnvVar{{Name: "NODE_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}}
}

func (r *renderer) tolerations() []corev1.Toleration {
	if len(r.Tolerations) == 0 {
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	var tolerations []corev1.Toleration
	for _, starting := range []string{
		corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable, "node.cloudprovider.kubernetes.io/uninitialized", "node.cluster.x-k8s.io/uninitialized",
	} {
		tolerations = append(tolerations, corev1.Toleration{Key: starting, Operator: corev1.TolerationOpExists})
	}
	return append(tolerations, r.Tolerations...)
}

// hostAccessOnOpenShift grants the one built-in constraint that allows both host
// paths and the host's network to root. The pod itself stays unprivileged.
func (r *renderer) hostAccessOnOpenShift(slot string) []runtime.Object {
	account := objects.Account{Namespace: r.TargetNamespace, Name: slot, Labels: meta("").Labels}
	return account.Grant(objects.PolicyRule("use", "security.openshift.io", "securitycontextconstraints", "privileged"))
}
