package nodemetrics

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

//go:embed zz_generated.crd.yaml
var configCRD []byte

const (
	configKind  = "NodeMetricsConfig"
	metricsPort = 8080
)

func (r *renderer) Render(in addon.Input) (addon.Output, error) {
	definition := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(configCRD, definition); err != nil {
		return addon.Output{}, errors.WithStack(err)
	}
	out := addon.Output{Objects: []runtime.Object{definition}}
	collector := objects.Collector{
		Settings: r.Collector, Slot: in.Slot, Namespace: r.TargetNamespace, Condition: v1alpha1.InletOverheatCondition,
		Arguments: []string{"--metrics-bind-address=:" + strconv.Itoa(metricsPort), "--allowed-networks=" + r.networks()},
		Ports:     []corev1.ContainerPort{{Name: objects.Port, ContainerPort: metricsPort, Protocol: corev1.ProtocolTCP}},
		Rules: []rbacv1.PolicyRule{
			objects.PolicyRule("list watch", v1alpha1.GroupVersion.Group, "nodemetricsconfigs"), objects.PolicyRule("update", v1alpha1.GroupVersion.Group, "nodemetricsconfigs/status"),
			// A config written by hand may name any of them.
			objects.PolicyRule("list watch", "", "secrets"),
		},
	}
	if r.CustomMetricsAPI {
		addCustomMetrics(in.Facts, &collector, &out)
	}
	if err := r.addConfigs(in.Facts, collector, &out); err != nil {
		return addon.Output{}, err
	}
	out.Objects = append(out.Objects, serviceOf(collector))
	if in.CRDs.Has(objects.ServiceMonitorCRD) {
		// The label node must stay that of the reading, and not become the collector's.
		scrape, err := objects.NewServiceMonitor(r.ServiceMonitor, collector.Meta(collector.Name()), collector.Selector(), objects.Scrape{HonorLabels: true})
		if err != nil {
			return addon.Output{}, err
		}
		out.Objects = append(out.Objects, scrape)
	}
	err := collector.AddTo(&out)
	return out, err
}

func (r *renderer) networks() string {
	var networks []string
	for _, text := range r.AllowedNetworks {
		network, _ := device.ParseNetwork(text) // Validate has reported its errors.
		networks = append(networks, network.String())
	}
	return strings.Join(networks, ",")
}

func serviceOf(collector objects.Collector) *corev1.Service {
	service := &corev1.Service{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: collector.Meta(collector.Name())}
	service.Labels, service.Spec.Selector = labels.Merge(service.Labels, collector.Selector()), collector.Selector()
	for _, port := range collector.Ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Protocol: port.Protocol, Port: port.ContainerPort, TargetPort: intstr.FromString(port.Name)})
	}
	return service
}

// addConfigs adds each node's config and credentials. A node that fails keeps what
// it has, and holds up no other.
func (r *renderer) addConfigs(facts addon.Facts, collector objects.Collector, out *addon.Output) error {
	plans, logins := r.plan(facts), map[string]*device.Credentials{}
	var failed []nodePlan
	for _, plan := range plans {
		name := names.NodeMetricsConfig(facts.Slot, plan.node)
		resolved := plan.err == nil
		if resolved {
			plan.err = plan.copyLogins(facts, logins)
		}
		if errors.As(plan.err, &addon.CredentialsError{}) {
			return plan.err
		} else if plan.err != nil {
			failed, out.Held = append(failed, plan), append(out.Held, addon.Held{Kind: configKind, Name: name})
			out.Held = append(out.Held, plan.heldLogins(facts.Slot, resolved)...)
			continue
		}
		out.Objects = append(out.Objects, &v1alpha1.NodeMetricsConfig{
			TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: configKind}, ObjectMeta: collector.Meta(name),
			Spec: v1alpha1.NodeMetricsConfigSpec{NodeName: plan.node, NodeSensors: *plan.sensors},
		})
	}
	for _, name := range slices.Sorted(maps.Keys(logins)) {
		out.Objects = append(out.Objects, &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: collector.Meta(name), Data: map[string][]byte{
			corev1.BasicAuthUsernameKey: []byte(logins[name].Username), corev1.BasicAuthPasswordKey: []byte(logins[name].Password),
		}})
	}
	if len(failed) > 0 {
		out.Problems = append(out.Problems, condition.Stalled.Because(v1alpha1.NodesFailingReason,
			"No config could be made for %d of %d nodes. For %s: %s", len(failed), len(plans), failed[0].node, failed[0].err))
	}
	return nil
}

// heldLogins returns the copies that a failing node's last config may name: any at all, if its templates fail.
func (p nodePlan) heldLogins(slot string, resolved bool) (held []addon.Held) {
	if !resolved {
		return []addon.Held{{Kind: "Secret"}}
	}
	for _, s := range sourcesOf(p.sensors) {
		if login, has := p.logins[s.SensorSource]; has {
			held = append(held, addon.Held{Kind: "Secret", Name: names.SensorCredentials(slot, login.Name, login.OfHost)})
		}
	}
	return held
}

// copyLogins points a node's sources at the copies of their Secrets, and notes those.
func (p nodePlan) copyLogins(facts addon.Facts, copies map[string]*device.Credentials) error {
	for _, s := range sourcesOf(p.sensors) {
		login, has := p.logins[s.SensorSource]
		if !has {
			continue
		}
		data, found := facts.NodeSecrets[login.NodeSecret]
		if login.fixed {
			data, found = facts.Secrets[login.Name], true
		}
		credentials, err := device.NewCredentials(data[corev1.BasicAuthUsernameKey], data[corev1.BasicAuthPasswordKey])
		switch {
		case err != nil && login.fixed:
			return addon.CredentialsError{Message: s.field + ".basicAuthSecret: Secret " + login.Name + ": " + err.Error()}
		case !found && login.OfHost:
			return errors.Errorf("its BareMetalHost's Secret %s does not exist", login.Name)
		case !found:
			return errors.Errorf("no Secret %s has the label %s=true", login.Name, v1alpha1.SensorCredentialsLabel)
		case err != nil:
			return errors.Wrapf(err, "Secret %s", login.Name)
		}
		s.BasicAuthSecret = &v1alpha1.SecretReference{Name: names.SensorCredentials(facts.Slot, login.Name, login.OfHost)}
		copies[s.BasicAuthSecret.Name] = credentials
	}
	return nil
}
