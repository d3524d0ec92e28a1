package datadog

import (
	corev1 "k8s.io/api/core/v1"
)

// mount is a volume and where a container sees it.
type mount struct {
	volume   corev1.Volume
	path     string
	readOnly bool
}

func emptyDirMount(name, path string) mount {
	return mount{
		volume: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		path:   path,
	}
}

// hostMount returns a read-only mount of a path on the node.
func hostMount(name, hostPath, path string) mount {
	return mount{
		volume: corev1.Volume{
			Name:         name,
			VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: hostPath}},
		},
		path:     path,
		readOnly: true,
	}
}

func configMapMount(name, configMap, path string, keys ...string) mount {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	for _, key := range keys {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return mount{
		volume:   corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}},
		path:     path,
		readOnly: true,
	}
}

func (m mount) asWritable() mount {
	m.readOnly = false
	return m
}

func (m mount) asReadOnly() mount {
	m.readOnly = true
	return m
}

// createIfMissing makes the kubelet create the directory on the node.
func (m mount) createIfMissing() mount {
	m.volume.HostPath = &corev1.HostPathVolumeSource{
		Path: m.volume.HostPath.Path,
		Type: new(corev1.HostPathDirectoryOrCreate),
	}
	return m
}

// mount adds mounts and their volumes. Each replaces any mount and volume of the same name.
func (c *container) mount(mounts ...mount) {
	pod := &c.owner.pod
	for _, m := range mounts {
		pod.Volumes = upsert(pod.Volumes, m.volume, func(v corev1.Volume) string { return v.Name })
		volumeMount := corev1.VolumeMount{Name: m.volume.Name, MountPath: m.path, ReadOnly: m.readOnly}
		c.VolumeMounts = upsert(c.VolumeMounts, volumeMount, func(v corev1.VolumeMount) string { return v.Name })
	}
}
