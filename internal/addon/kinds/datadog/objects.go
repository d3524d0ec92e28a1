package datadog

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "datadog"}}
}

// Companions returns every object but the node agent's DaemonSets, which it is given.
func (s *Stack) Companions(daemonSets []*appsv1.DaemonSet) ([]runtime.Object, error) {
	b := s.assemble(s.settings, false)
	objects := s.secrets()
	onHostNetwork := slices.ContainsFunc(daemonSets, func(d *appsv1.DaemonSet) bool { return d.Spec.Template.Spec.HostNetwork })
	for _, c := range b.components(b.wanted) {
		objects = slices.Concat(objects, b.rights(c), b.checks(c), b.service(c))
		if c.role == nodeAgent {
			continue
		}
		deployment, err := b.deployment(c)
		if err != nil {
			return nil, err
		}
		onHostNetwork = onHostNetwork || deployment.Spec.Template.Spec.HostNetwork
		objects = append(objects, deployment, budgetOf(deployment))
	}
	policies, err := b.networkPolicies(onHostNetwork)
	return append(objects, policies...), err
}

func (b *build) rights(c *component) []runtime.Object {
	account := objects.Account{Namespace: b.namespace, Name: c.role.name(b.slot), Labels: meta("").Labels}
	return slices.Concat([]runtime.Object{account.Object()}, account.GrantEverywhere(c.clusterRules...), account.Grant(c.rules...))
}

func (b *build) checks(c *component) []runtime.Object {
	if len(c.checks) == 0 {
		return nil
	}
	config := &corev1.ConfigMap{TypeMeta: core("ConfigMap"), ObjectMeta: meta(checksName(c.role, b.slot)), Data: map[string]string{}}
	for _, file := range c.checks {
		config.Data[file.name] = file.content
	}
	return []runtime.Object{config}
}

func (c *component) ports() []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, container := range c.containers {
		ports = append(ports, container.Ports...)
	}
	return ports
}

func (b *build) service(c *component) []runtime.Object {
	service := &corev1.Service{TypeMeta: core("Service"), ObjectMeta: meta(c.role.name(b.slot))}
	service.Spec.Selector = addon.ComponentSelector(b.slot, c.role.String())
	for _, port := range c.ports() {
		service.Spec.Ports = append(service.Spec.Ports,
			corev1.ServicePort{Name: port.Name, Protocol: port.Protocol, Port: port.ContainerPort, TargetPort: intstr.FromInt32(port.ContainerPort)})
	}
	if len(service.Spec.Ports) == 0 {
		return nil
	}
	if c.role == nodeAgent {
		// Another node's agent would tag the data with the wrong host.
		service.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal)
	}
	return []runtime.Object{service}
}

func (b *build) deployment(c *component) (*appsv1.Deployment, error) {
	template, err := b.overridden(c)
	if err != nil {
		return nil, err
	}
	name, settings := c.role.name(b.slot), c.role.deploymentIn(b.settings)
	selector := addon.PodSelector(b.slot, name)
	template.Labels = labels.Merge(labels.Merge(template.Labels, selector), addon.ComponentSelector(b.slot, c.role.String()))
	deployment := &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: meta(name),
		Spec: appsv1.DeploymentSpec{Replicas: settings.Replicas, Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: *template},
	}
	deployment.Labels[v1alpha1.ComponentLabel] = c.role.String()
	if settings.UpdateStrategy != nil {
		deployment.Spec.Strategy = *settings.UpdateStrategy
	}
	return deployment, nil
}

// budgetOf lets one pod go at a time, so that even a single replica never blocks a drain.
func budgetOf(deployment *appsv1.Deployment) runtime.Object {
	return &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: meta(deployment.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: deployment.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
