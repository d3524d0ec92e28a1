package datadog

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// component is a pod in the making, with its rights and its check configs.
type component struct {
	role  role
	image string
	// env is for all containers but init-volume.
	env variables
	pod corev1.PodSpec
	// containers start with the main one.
	inits, containers []*container
	// clusterRules hold everywhere, and rules in the target namespace.
	clusterRules, rules []rbacv1.PolicyRule
	// checks are config files, by the check's name.
	checks map[string]checkFile
}

type checkFile struct{ name, content string }

type container struct {
	corev1.Container
	env variables
	of  *component
}

func (c *component) main() *container { return c.containers[0] }

// container returns the one of this name, or nil.
func (c *component) container(name string) *container {
	if i := slices.IndexFunc(c.containers, func(other *container) bool { return other.Name == name }); i >= 0 {
		return c.containers[i]
	}
	return nil
}

func (c *component) newContainer(name string, command ...string) *container {
	return &container{of: c, Container: corev1.Container{
		Name: name, Image: c.image, Command: command, SecurityContext: &corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)},
	}}
}

func (c *component) addContainer(name string, command ...string) *container {
	added := c.newContainer(name, command...)
	c.containers = append(c.containers, added)
	return added
}

// allow adds a cluster-wide right. Verbs and resources are separated by spaces.
func (c *component) allow(verbs, group, resources string, names ...string) {
	c.clusterRules = append(c.clusterRules, objects.PolicyRule(verbs, group, resources, names...))
}

func (c *component) allowURLs(urls ...string) {
	c.clusterRules = append(c.clusterRules, rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: urls})
}

// mount is a volume and where a container sees it.
type mount struct {
	volume   corev1.Volume
	path     string
	readOnly bool
}

func scratch(name, path string) mount {
	return mount{volume: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}, path: path}
}

// fromHost is read-only unless made writable.
func fromHost(name, hostPath, path string) mount {
	return mount{volume: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: hostPath}}}, path: path, readOnly: true}
}

func fromConfigMap(name, configMap, path string, keys ...string) mount {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	for _, key := range keys {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return mount{volume: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}, path: path, readOnly: true}
}

func (m mount) writable() mount   { m.readOnly = false; return m }
func (m mount) unwritable() mount { m.readOnly = true; return m }

// created has the kubelet make a host directory that is missing.
func (m mount) created() mount {
	m.volume.HostPath = &corev1.HostPathVolumeSource{Path: m.volume.HostPath.Path, Type: new(corev1.HostPathDirectoryOrCreate)}
	return m
}

// mount adds mounts and their volumes, in place of any of the same name.
func (c *container) mount(mounts ...mount) {
	for _, m := range mounts {
		pod := &c.of.pod
		pod.Volumes = put(pod.Volumes, m.volume, func(v corev1.Volume) string { return v.Name })
		c.VolumeMounts = put(c.VolumeMounts, corev1.VolumeMount{Name: m.volume.Name, MountPath: m.path, ReadOnly: m.readOnly},
			func(v corev1.VolumeMount) string { return v.Name })
	}
}

func (c *container) listen(name string, port int32, protocol corev1.Protocol, onHost bool) {
	listener := corev1.ContainerPort{Name: name, ContainerPort: port, Protocol: protocol}
	if onHost {
		listener.HostPort = port
	}
	c.Ports = append(c.Ports, listener)
}

// variables are environment variables, in the order in which they were first set.
type variables []corev1.EnvVar

func (v *variables) put(variable corev1.EnvVar) {
	*v = put(*v, variable, func(other corev1.EnvVar) string { return other.Name })
}

// set keeps a value text: the kubelet would expand $(DD_API_KEY) in it.
func (v *variables) set(name, value string) {
	v.put(corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")})
}

func (v *variables) enable(names ...string) {
	for _, name := range names {
		v.set(name, "true")
	}
}

func (v *variables) disable(names ...string) {
	for _, name := range names {
		v.set(name, "false")
	}
}

func (v *variables) fromPod(name, path string) {
	v.put(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}})
}

func (v *variables) fromSecret(name, secret, key string) {
	selector := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key}
	v.put(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: selector}})
}

// put replaces the item with the same key, or appends.
func put[T any](list []T, item T, key func(T) string) []T {
	if i := slices.IndexFunc(list, func(other T) bool { return key(other) == key(item) }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}
