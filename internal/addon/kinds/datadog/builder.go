package datadog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// build is the three components as the features leave them. All three are made,
// so that a feature need not ask; only those that are wanted are delivered.
type build struct {
	*Stack
	// settings hide the Stack's, with a profile's features on top.
	settings *v1alpha1.Datadog
	features *v1alpha1.DatadogFeatures
	wanted   role
	// cos is true for GKE's Container-Optimized OS.
	cos bool

	node, cluster, runner *component
}

func (s *Stack) assemble(settings *v1alpha1.Datadog, cos bool) *build {
	b := &build{Stack: s, settings: settings, features: &settings.Features, wanted: wantedBy(settings), cos: cos}
	b.node, b.cluster, b.runner = b.newNodeAgent(), b.newClusterAgent(), b.newRunner()
	for _, f := range features(b.features) {
		if f.enabled() {
			f.configure(b)
		} else if f.off != "" {
			for _, c := range b.components(f.needs) {
				c.env.disable(f.off)
			}
		}
	}
	b.configureProvider()
	for _, c := range b.components(nodeAgent | clusterAgent | runner) {
		b.addChecks(c)
	}
	return b
}

func (b *build) components(roles role) []*component {
	return slices.DeleteFunc([]*component{b.node, b.cluster, b.runner}, func(c *component) bool { return !roles.has(c.role) })
}

// newComponent starts a component with what all three have.
func (b *build) newComponent(r role, repository string) *component {
	own := r.settingsIn(b.settings)
	registry := strings.TrimRight(cmp.Or(own.Registry, b.settings.Registry), "/")
	tag := b.settings.Version
	if r == clusterAgent {
		// Only the agent's image has these variants.
		tag = strings.TrimSuffix(strings.TrimSuffix(tag, "-jmx"), "-full")
	}
	c := &component{role: r, image: cmp.Or(own.Image, registry+"/"+repository+":"+tag), checks: map[string]checkFile{}}
	c.pod.ServiceAccountName = r.name(b.slot)
	objects.AvoidWindows(&c.pod)
	for _, secret := range own.PullSecrets {
		c.pod.ImagePullSecrets = append(c.pod.ImagePullSecrets, corev1.LocalObjectReference{Name: names.PullSecret(b.slot, secret.Name)})
	}
	c.env.fromSecret("DD_API_KEY", credentialsName(b.slot), apiKeyKey)
	c.env.set("DD_SITE", b.settings.Site)
	c.env.set("DD_CLUSTER_NAME", b.identity.clusterName)
	if len(b.identity.tags) > 0 {
		c.env.set("DD_TAGS", strings.Join(b.identity.tags, " "))
	}
	c.env.set("DD_AUTH_TOKEN_FILE_PATH", configDirectory+"/auth/token")
	if b.wanted.has(clusterAgent) {
		c.env.set("DD_CLUSTER_AGENT_KUBERNETES_SERVICE_NAME", clusterAgent.name(b.slot))
		c.env.fromSecret("DD_CLUSTER_AGENT_AUTH_TOKEN", b.tokenSecretName(), tokenKey)
	}
	if r != clusterAgent {
		c.env.set("KUBERNETES", "yes")
		c.env.set("DD_CLUSTER_AGENT_ENABLED", strconv.FormatBool(b.wanted.has(clusterAgent)))
	}
	return c
}

// addChecks mounts the features' check configs and the user's, which win.
func (b *build) addChecks(c *component) {
	for key, text := range c.role.settingsIn(b.settings).Checks {
		clean, _, _ := manifest.ParseConfig(text) // Validate has reported its errors.
		c.checks[checkName(key)] = checkFile{checkName(key) + ".yaml", clean}
	}
	switch {
	case len(c.checks) == 0:
	case c.role == nodeAgent:
		// The image's start-up scripts copy these beside its own checks.
		c.inits[len(c.inits)-1].mount(fromConfigMap("checks", checksName(c.role, b.slot), "/conf.d"))
	default:
		for i, check := range slices.Sorted(maps.Keys(c.checks)) {
			c.main().mount(fromConfigMap("check-"+strconv.Itoa(i), checksName(c.role, b.slot), configDirectory+"/conf.d/"+check+".d", c.checks[check].name))
		}
	}
}

func checkName(key string) string {
	return strings.TrimSuffix(strings.TrimSuffix(key, ".yaml"), ".yml")
}

func checksName(r role, slot string) string { return r.name(slot) + "-checks" }

// template returns a component's pod as the features made it.
func (b *build) template(c *component) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{Spec: c.pod, ObjectMeta: metav1.ObjectMeta{
		Labels:      map[string]string{"agent.datadoghq.com/component": c.role.String()},
		Annotations: map[string]string{"fleetwright.dev/config-checksum": b.checksum(c)},
	}}
	finish := func(containers []*container) (finished []corev1.Container) {
		for _, container := range containers {
			var env variables
			if container.Name != initVolumeContainer {
				env = slices.Clone(c.env)
			}
			for _, variable := range container.env {
				env.put(variable)
			}
			container.Env = env
			finished = append(finished, container.Container)
		}
		return finished
	}
	template.Spec.InitContainers, template.Spec.Containers = finish(c.inits), finish(c.containers)
	return template
}

func (b *build) overridden(c *component) (*corev1.PodTemplateSpec, error) {
	patched, err := objects.PatchPod(b.template(c), c.role.settingsIn(b.settings).Override, OptionalContainers()...)
	return patched, errors.Wrapf(err, "datadog.%s.override", c.role.field())
}

// checksum restarts the pods when what they read only at their start changes.
// The keys are random and long, so it tells nothing of them.
func (b *build) checksum(c *component) string {
	parts := []string{b.credentials.apiKey, b.credentials.token}
	for _, check := range slices.Sorted(maps.Keys(c.checks)) {
		parts = append(parts, c.checks[check].name, c.checks[check].content)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
