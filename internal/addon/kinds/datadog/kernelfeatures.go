package datadog

// This file has the features that reach into the node's kernel or its devices.

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const podResourcesDirectory = "/var/lib/kubelet/pod-resources"

func configureNetworkMonitoring(b *builder) {
	for _, c := range []*container{b.nodeAgent.main(), b.systemProbe()} {
		c.env.enable("DD_SYSTEM_PROBE_NETWORK_ENABLED", "DD_NETWORK_CONFIG_DIRECT_SEND")
	}
	if !b.features.NetworkMonitoring.KernelHeaders {
		return
	}
	b.systemProbe().mount(hostMount("modules", "/lib/modules", "/lib/modules"))
	// COS has no such directory, and its root is read-only.
	if !b.cos {
		b.systemProbe().mount(hostMount("sources", "/usr/src", "/usr/src"))
	}
}

// systemProbe returns the container that runs eBPF programs, and adds the
// container if no earlier feature has.
func (b *builder) systemProbe() *container {
	existing := b.nodeAgent.container(probeContainer)
	if existing != nil {
		return existing
	}

	b.nodeAgent.pod.HostPID = true
	probe := b.addSidecar(probeContainer, "--config="+configDirectory+"/system-probe.yaml")
	socket := emptyDirMount("probe-socket", "/var/run/sysprobe")
	probe.SecurityContext.Capabilities = &corev1.Capabilities{Add: []corev1.Capability{
		"SYS_ADMIN", "SYS_RESOURCE", "SYS_PTRACE", "NET_ADMIN", "NET_BROADCAST", "NET_RAW", "IPC_LOCK", "CHOWN", "DAC_READ_SEARCH",
	}}

	probe.SecurityContext.AppArmorProfile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeUnconfined}
	// With SYS_ADMIN the runtime's default profile allows bpf, so no custom profile has to be installed on the node.
	probe.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	probe.mount(socket, hostMount("debugfs", "/sys/kernel/debug", "/sys/kernel/debug").asWritable())
	b.nodeAgent.main().mount(socket.asReadOnly())
	for _, c := range []*container{b.nodeAgent.main(), probe} {
		c.env.enable("DD_SYSTEM_PROBE_ENABLED")
		c.env.set("DD_SYSPROBE_SOCKET", socket.path+"/sysprobe.sock")
	}
	return probe
}

func configureGPU(b *builder) {
	settings := b.features.GPU
	b.nodeAgent.pod.HostPID = true
	class := ptr.Deref(settings.RuntimeClassName, "nvidia")
	if class != "" {
		b.nodeAgent.pod.RuntimeClassName = &class
	}

	b.nodeAgent.env.enable("DD_GPU_ENABLED")
	readers := []*container{b.nodeAgent.main()}
	if settings.Privileged {
		readers = append(readers, b.systemProbe())
	}

	for _, c := range readers {
		c.env.enable("DD_ENABLE_NVML_DETECTION")
		c.env.set("NVIDIA_VISIBLE_DEVICES", "all")
		c.env.set("DD_KUBERNETES_KUBELET_PODRESOURCES_SOCKET", podResourcesDirectory+"/kubelet.sock")
		// NVIDIA's runtime takes this mount as a request for all GPUs.
		c.mount(hostMount("all-gpus", "/dev/null", "/var/run/nvidia-container-devices/all"))
		c.mount(hostMount("pod-resources", podResourcesDirectory, podResourcesDirectory))
		if b.cos {
			driver := hostMount("gpu-driver", "/home/kubernetes/bin/nvidia/lib64", "/host/run/nvidia/driver/usr/lib/x86_64-linux-gnu")
			c.mount(driver.createIfMissing())
		}
		if settings.Privileged {
			c.env.enable("DD_GPU_MONITORING_ENABLED")
			if c.SecurityContext.Capabilities == nil {
				c.SecurityContext.Capabilities = &corev1.Capabilities{}
			}
			c.SecurityContext.Capabilities.Add = append(c.SecurityContext.Capabilities.Add, "MKNOD")
		}
	}
}
