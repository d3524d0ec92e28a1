package datadog

// This file has the features that reach into the node's kernel or its devices.

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const podResourcesDirectory = "/var/lib/kubelet/pod-resources"

func networkMonitoring(b *build) {
	for _, c := range []*container{b.node.main(), b.systemProbe()} {
		c.env.enable("DD_SYSTEM_PROBE_NETWORK_ENABLED", "DD_NETWORK_CONFIG_DIRECT_SEND")
	}
	if !b.features.NetworkMonitoring.KernelHeaders {
		return
	}
	b.systemProbe().mount(fromHost("modules", "/lib/modules", "/lib/modules"))
	// COS has no such directory, and its root is read-only.
	if !b.cos {
		b.systemProbe().mount(fromHost("sources", "/usr/src", "/usr/src"))
	}
}

// systemProbe returns the container that runs eBPF programs, and adds it for the
// first feature that asks.
func (b *build) systemProbe() *container {
	if probe := b.node.container(probeContainer); probe != nil {
		return probe
	}
	b.node.pod.HostPID = true
	probe, socket := b.addSidecar(probeContainer, "--config="+configDirectory+"/system-probe.yaml"), scratch("probe-socket", "/var/run/sysprobe")
	probe.SecurityContext.Capabilities = &corev1.Capabilities{Add: []corev1.Capability{
		"SYS_ADMIN", "SYS_RESOURCE", "SYS_PTRACE", "NET_ADMIN", "NET_BROADCAST", "NET_RAW", "IPC_LOCK", "CHOWN", "DAC_READ_SEARCH",
	}}
	probe.SecurityContext.AppArmorProfile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeUnconfined}
	// With SYS_ADMIN the runtime's profile allows bpf, and no file need be put on the node.
	probe.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	probe.mount(socket, fromHost("debugfs", "/sys/kernel/debug", "/sys/kernel/debug").writable())
	b.node.main().mount(socket.unwritable())
	for _, c := range []*container{b.node.main(), probe} {
		c.env.enable("DD_SYSTEM_PROBE_ENABLED")
		c.env.set("DD_SYSPROBE_SOCKET", socket.path+"/sysprobe.sock")
	}
	return probe
}

func gpu(b *build) {
	settings := b.features.GPU
	b.node.pod.HostPID = true
	if class := ptr.Deref(settings.RuntimeClassName, "nvidia"); class != "" {
		b.node.pod.RuntimeClassName = &class
	}
	b.node.env.enable("DD_GPU_ENABLED")
	readers := []*container{b.node.main()}
	if settings.Privileged {
		readers = append(readers, b.systemProbe())
	}
	for _, c := range readers {
		c.env.enable("DD_ENABLE_NVML_DETECTION")
		c.env.set("NVIDIA_VISIBLE_DEVICES", "all")
		c.env.set("DD_KUBERNETES_KUBELET_PODRESOURCES_SOCKET", podResourcesDirectory+"/kubelet.sock")
		// NVIDIA's runtime takes the first mount as a request for all GPUs.
		c.mount(fromHost("all-gpus", "/dev/null", "/var/run/nvidia-container-devices/all"), fromHost("pod-resources", podResourcesDirectory, podResourcesDirectory))
		if b.cos {
			c.mount(fromHost("gpu-driver", "/home/kubernetes/bin/nvidia/lib64", "/host/run/nvidia/driver/usr/lib/x86_64-linux-gnu").created())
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
