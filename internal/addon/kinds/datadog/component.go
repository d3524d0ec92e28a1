package datadog

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// component is the node agent, the cluster agent or the checks runner while it
// is being built: its pod, its permissions and its check configs.
type component struct {
	role  role
	image string
	// env is for all containers except init-volume.
	env envVars
	pod corev1.PodSpec

	initContainers []*container
	// containers has the main container first.
	containers []*container

	// clusterRules apply in the whole cluster.
	clusterRules []rbacv1.PolicyRule
	// rules apply in the target namespace.
	rules []rbacv1.PolicyRule
	// checks are config files, by the check's name.
	checks map[string]checkFile
}

type checkFile struct{ name, content string }

type container struct {
	corev1.Container
	env   envVars
	owner *component
}

func (c *component) main() *container { return c.containers[0] }

// container returns the container with this name, or nil.
func (c *component) container(name string) *container {
	for _, candidate := range c.containers {
		if candidate.Name == name {
			return candidate
		}
	}
	return nil
}

func (c *component) newContainer(name string, command ...string) *container {
	return &container{
		owner: c,
		Container: corev1.Container{
			Name:            name,
			Image:           c.image,
			Command:         command,
			SecurityContext: &corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)},
		},
	}
}

func (c *component) addContainer(name string, command ...string) *container {
	added := c.newContainer(name, command...)
	c.containers = append(c.containers, added)
	return added
}

// allow adds a cluster-wide permission. Verbs and resources are separated by spaces.
func (c *component) allow(verbs, group, resources string, names ...string) {
	c.clusterRules = append(c.clusterRules, objects.PolicyRule(verbs, group, resources, names...))
}

func (c *component) allowURLs(urls ...string) {
	c.clusterRules = append(c.clusterRules, rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: urls})
}

func (c *container) listen(name string, port int32, protocol corev1.Protocol, onHost bool) {
	listener := corev1.ContainerPort{Name: name, ContainerPort: port, Protocol: protocol}
	if onHost {
		listener.HostPort = port
	}
	c.Ports = append(c.Ports, listener)
}
