package objects

import (
	"slices"
	"strconv"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const collectorHealthPort = 8081

// Collector describes the collector of one add-on in one cluster: a Deployment that reads
// devices, and reports what it finds as a condition on each Node.
type Collector struct {
	Settings  v1alpha1.Collector
	Slot      string
	Namespace string
	// Condition is the condition that the collector writes on Nodes.
	Condition corev1.NodeConditionType
	Arguments []string
	Ports     []corev1.ContainerPort
	// Rules are extra permissions in the collector's namespace.
	Rules []rbacv1.PolicyRule
}

// ValidateCollector checks a collector's settings. The caller must have filled in the default image.
func ValidateCollector(settings v1alpha1.Collector, path *field.Path) field.ErrorList {
	if settings.Image == "" {
		return field.ErrorList{SpokeImageRequired(path.Child("image"))}
	}
	errs := addon.ValidateImage(settings.Image, path.Child("image"))
	if len(errs) > 0 {
		return errs
	}
	return ValidatePodPatch(Collector{Settings: settings}.pod(), settings.Override, path.Child("override"))
}

// SpokeImageRequired returns the error for a spoke image that is not set and has no default.
func SpokeImageRequired(path *field.Path) *field.Error {
	return field.Required(path, "name a Fleetwright spoke image here, or start the manager with --spoke-image")
}

// Name returns the name of the collector's Deployment, ServiceAccount and Lease.
func (c Collector) Name() string { return names.Collector(c.Slot) }

// Selector returns the labels that select the collector's pods.
func (c Collector) Selector() map[string]string { return addon.PodSelector(c.Slot, c.Name()) }

// Meta returns the metadata for one of the collector's objects.
func (Collector) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "fleetwright-collector"}}
}

// Account returns the collector's ServiceAccount, so that the caller can grant it more permissions.
func (c Collector) Account() Account {
	return Account{Namespace: c.Namespace, Name: c.Name(), Labels: c.Meta("").Labels}
}

// AddTo adds the collector to what an add-on delivers.
func (c Collector) AddTo(out *addon.Output) error {
	deployment, err := c.deployment()
	if err != nil {
		return err
	}

	// The Lease is delivered, so the collector needs no permission to create Leases, and the Lease is pruned with it.
	lease := &coordinationv1.Lease{
		TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
		ObjectMeta: c.Meta(c.Name()),
	}

	lease.Labels[v1alpha1.ConditionLabel] = string(c.Condition)
	leaseRule := PolicyRule("get update", coordinationv1.GroupName, "leases", c.Name())

	account := c.Account()
	out.Objects = slices.Concat(
		out.Objects,
		account.GrantEverywhere(PolicyRule("get list watch", "", "nodes"), PolicyRule("patch", "", "nodes/status")),
		account.Grant(append(c.Rules, leaseRule)...),
		[]runtime.Object{account.Object(), lease, deployment},
	)

	out.NodeCondition = c.Condition
	return nil
}

func (c Collector) deployment() (*appsv1.Deployment, error) {
	template, err := PatchPod(c.pod(), c.Settings.Override)
	if err != nil {
		return nil, errors.Wrap(err, "collector.override")
	}

	meta := c.Meta(c.Name())
	template.Labels = labels.Merge(template.Labels, meta.Labels)
	template.Labels = labels.Merge(template.Labels, c.Selector())

	// Only one pod has readings, so there is no surge. Recreate would wait forever for a pod on a dead node.
	update := &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	return &appsv1.Deployment{
		TypeMeta:   AppsType("Deployment"),
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: c.Selector()},
			Template: *template,
			Strategy: appsv1.DeploymentStrategy{RollingUpdate: update},
		},
	}, nil
}

func (c Collector) pod() *corev1.PodTemplateSpec {
	pod := corev1.PodSpec{
		ServiceAccountName: c.Name(),
		EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{c.container()},
		// In a cluster of only GPU nodes, the collector can run only on the control plane.
		Tolerations: []corev1.Toleration{{
			Key:    "node-role.kubernetes.io/control-plane",
			Effect: corev1.TaintEffectNoSchedule,
		}},
	}

	// Leave a dead node quickly: it may be the very node that the collector should report on.
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{
			Key:               taint,
			Operator:          corev1.TolerationOpExists,
			Effect:            corev1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(30)),
		})
	}

	AvoidWindows(&pod)
	return &corev1.PodTemplateSpec{Spec: pod}
}

func (c Collector) container() corev1.Container {
	arguments := []string{
		"collector",
		"--slot=" + c.Slot,
		"--namespace=" + c.Namespace,
		"--health-probe-bind-address=:" + strconv.Itoa(collectorHealthPort),
	}

	health := corev1.ProbeHandler{
		HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(collectorHealthPort)},
	}

	return corev1.Container{
		Name:  "collector",
		Image: c.Settings.Image,
		Ports: c.Ports,
		Args:  append(arguments, c.Arguments...),
		Env:   []corev1.EnvVar{FieldEnv("POD_NAME", "metadata.name")},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("20m"),
			corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		LivenessProbe:            &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5, FailureThreshold: 6},
		ReadinessProbe:           &corev1.Probe{ProbeHandler: health, TimeoutSeconds: 5, PeriodSeconds: 5},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          RestrictedContext(),
	}
}
