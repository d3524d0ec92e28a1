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
	spokeBinary        = "/fleetwright-spoke"
	hostRoot           = "/host"
	runDirectory       = "/fleetwright/run"
	installerDirectory = "/fleetwright/installer"
	configMountPath    = "/fleetwright/configs"
	readyFile          = runDirectory + "/ready"
)

func objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "cni-plugins"}}
}

func (r *renderer) Render(in addon.Input) (addon.Output, error) {
	platform := detectPlatform(in.Facts)
	platform.binDirectory = cmp.Or(r.BinDirectory, platform.binDirectory)
	platform.configDirectory = cmp.Or(r.ConfigDirectory, platform.configDirectory)
	config, err := r.configMap(in.Facts)
	if err != nil {
		return addon.Output{}, err
	}

	account := &corev1.ServiceAccount{
		TypeMeta:                     objects.CoreType("ServiceAccount"),
		ObjectMeta:                   objectMeta(in.Slot),
		AutomountServiceAccountToken: new(false),
	}

	rendered := []runtime.Object{account}
	if platform.isOpenShift {
		rendered = append(rendered, r.hostAccessOnOpenShift(in.Slot)...)
	}

	pod := r.pod(in.Slot, platform)
	if config != nil {
		if platform.binDirectory == platform.configDirectory {
			return addon.Output{}, errors.Errorf("binDirectory and configDirectory are both %s", platform.binDirectory)
		}
		rendered = append(rendered, config)
		addConfigs(&pod, config.Name, platform.configDirectory)
	}

	rendered = append(rendered, r.daemonSet(in.Slot, pod))

	return addon.Output{Objects: rendered, Extras: addon.Extras{ExplainPods: true, PruneWhenReady: true}}, nil
}

func (r *renderer) daemonSet(slot string, pod corev1.PodSpec) *appsv1.DaemonSet {
	meta := objectMeta(slot)
	selector := addon.PodSelector(slot, slot)
	podLabels := labels.Merge(meta.Labels, selector)
	podLabels[v1alpha1.ManagedLabel] = "true"
	return &appsv1.DaemonSet{
		TypeMeta:   objects.AppsType("DaemonSet"),
		ObjectMeta: meta,
		Spec: appsv1.DaemonSetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: selector},
			Template:       corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: pod},
			UpdateStrategy: *cmp.Or(r.UpdateStrategy, &appsv1.DaemonSetUpdateStrategy{}),
		},
	}
}

func (r *renderer) pod(slot string, platform platform) corev1.PodSpec {
	// The run volume is in memory, so that the installer can still report a full disk.
	inMemory := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}
	pod := corev1.PodSpec{
		// Until a CNI is installed, only the host's network exists.
		HostNetwork:                  true,
		DNSPolicy:                    corev1.DNSDefault,
		ServiceAccountName:           slot,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		PriorityClassName:            cmp.Or(r.PriorityClassName, platform.priorityClass),
		Tolerations:                  r.tolerations(),
		Affinity:                     &corev1.Affinity{NodeAffinity: r.NodeAffinity.DeepCopy()},
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser:      new(int64(0)),
			RunAsGroup:     new(int64(0)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			// Under SELinux, no confined container may write to the node's directories.
			SELinuxOptions: &corev1.SELinuxOptions{Type: "spc_t"},
		},
		Volumes: []corev1.Volume{{Name: "run", VolumeSource: inMemory}},
	}

	objects.AvoidWindows(&pod)

	program := spokeBinary
	if r.SourceDirectory != "" {
		// The user's image has plugins but no installer, so an init container copies the installer in.
		// The copy is on disk, since in memory it would cost every node its size.
		program = installerDirectory + spokeBinary
		onDisk := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "installer", VolumeSource: onDisk})
		pod.InitContainers = []corev1.Container{r.container("copy-installer", r.InstallerImage, spokeBinary, "copy-self", program)}
	}

	pod.Containers = []corev1.Container{r.installer(slot, program, platform.binDirectory)}
	mountFromHost(&pod, "plugins", platform.binDirectory)
	return pod
}

// installer returns the container that installs the plugins. program is the path of fleetwright-spoke in it.
func (r *renderer) installer(slot, program, binDirectory string) corev1.Container {
	installer := r.container("install-cni", cmp.Or(r.Image, r.InstallerImage), program, "install-cni")
	installer.Args = []string{
		"--owner=" + slot,
		"--host-root=" + hostRoot,
		"--bin-directory=" + binDirectory,
		"--existing-files=" + string(r.ExistingFiles),
		"--ready-file=" + readyFile,
	}

	if r.SourceDirectory != "" {
		installer.Args = append(installer.Args, "--source="+r.SourceDirectory)
	}
	if len(r.Plugins) > 0 {
		installer.Args = append(installer.Args, "--plugins="+strings.Join(r.Plugins, ","))
	}

	// A plugin directory that was unpacked from an archive often does not belong to root.
	installer.SecurityContext.Capabilities.Add = []corev1.Capability{"DAC_OVERRIDE"}
	installer.ReadinessProbe = &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{program, "ready", readyFile}}},
		PeriodSeconds:    10,
		TimeoutSeconds:   5,
		FailureThreshold: 2,
	}

	return installer
}

func (r *renderer) container(name, image string, command ...string) corev1.Container {
	mounts := []corev1.VolumeMount{{Name: "run", MountPath: runDirectory}}
	if r.SourceDirectory != "" {
		mounts = append(mounts, corev1.VolumeMount{Name: "installer", MountPath: installerDirectory})
	}
	return corev1.Container{
		Name:                     name,
		Image:                    image,
		Command:                  command,
		Resources:                *r.Resources,
		VolumeMounts:             mounts,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          objects.RestrictedContext(),
	}
}

// mountFromHost mounts a directory of the node into the installer, below hostRoot.
func mountFromHost(pod *corev1.PodSpec, volume, directory string) {
	source := &corev1.HostPathVolumeSource{Path: directory, Type: new(corev1.HostPathDirectoryOrCreate)}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: source}})
	installer := &pod.Containers[0]
	installer.VolumeMounts = append(installer.VolumeMounts, corev1.VolumeMount{
		Name:      volume,
		MountPath: hostRoot + directory,
	})
}

// addConfigs makes the installer copy the configs in a ConfigMap to a directory of the node.
func addConfigs(pod *corev1.PodSpec, configMap, directory string) {
	mountFromHost(pod, "networks", directory)
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "configs", VolumeSource: corev1.VolumeSource{ConfigMap: source}})
	installer := &pod.Containers[0]
	installer.VolumeMounts = append(installer.VolumeMounts, corev1.VolumeMount{
		Name:      "configs",
		MountPath: configMountPath,
		ReadOnly:  true,
	})
	installer.Args = append(installer.Args, "--config-source="+configMountPath, "--config-directory="+directory)
	installer.Env = []corev1.EnvVar{objects.FieldEnv("NODE_NAME", "spec.nodeName")}
}

// tolerations tolerates every taint by default. If the user lists tolerations,
// it adds the taints that a node has while it starts.
func (r *renderer) tolerations() []corev1.Toleration {
	if len(r.Tolerations) == 0 {
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	startupTaints := []string{
		corev1.TaintNodeNotReady,
		corev1.TaintNodeNetworkUnavailable,
		"node.cloudprovider.kubernetes.io/uninitialized",
		"node.cluster.x-k8s.io/uninitialized",
	}
	var tolerations []corev1.Toleration
	for _, taint := range startupTaints {
		tolerations = append(tolerations, corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists})
	}
	return append(tolerations, r.Tolerations...)
}

// hostAccessOnOpenShift grants the only built-in SecurityContextConstraints that allow root
// to use both host paths and the host's network. The pod itself stays unprivileged.
func (r *renderer) hostAccessOnOpenShift(slot string) []runtime.Object {
	account := objects.Account{Namespace: r.TargetNamespace, Name: slot, Labels: objectMeta("").Labels}
	return account.Grant(objects.PolicyRule("use", "security.openshift.io", "securitycontextconstraints", "privileged"))
}
