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

// Collector is one add-on's collector in one cluster.
type Collector struct {
	Settings        v1alpha1.Collector
	Slot, Namespace string
	// Condition is the one that it writes on Nodes.
	Condition corev1.NodeConditionType
	Arguments []string
	Ports     []corev1.ContainerPort
	// Rules are further rights in its namespace.
	Rules []rbacv1.PolicyRule
}

// ValidateCollector checks a collector's settings, which have their default image if there is one.
func ValidateCollector(settings v1alpha1.Collector, path *field.Path) field.ErrorList {
	if settings.Image == "" {
		return field.ErrorList{field.Required(path.Child("image"), "name a Fleetwright spoke image here, or start the manager with --spoke-image")}
	}
	if errs := addon.ValidateImage(settings.Image, path.Child("image")); len(errs) > 0 {
		return errs
	}
	return ValidatePodPatch(Collector{Settings: settings}.pod(), settings.Override, path.Child("override"))
}

// Name is that of its Deployment, its ServiceAccount and its Lease.
func (c Collector) Name() string { return names.Collector(c.Slot) }

// Selector returns the labels of its pods.
func (c Collector) Selector() map[string]string { return addon.PodSelector(c.Slot, c.Name()) }

// Meta returns the metadata for one of its objects.
func (Collector) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "fleetwright-collector"}}
}

// Account returns its ServiceAccount, to grant further rights to.
func (c Collector) Account() Account {
	return Account{Namespace: c.Namespace, Name: c.Name(), Labels: c.Meta("").Labels}
}

// AddTo adds the collector to what an add-on delivers.
func (c Collector) AddTo(out *addon.Output) error {
	template, err := PatchPod(c.pod(), c.Settings.Override)
	if err != nil {
		return errors.Wrap(err, "collector.override")
	}
	template.Labels = labels.Merge(labels.Merge(template.Labels, c.Meta("").Labels), c.Selector())
	// Delivering the Lease spares the collector the right to create any, and has it removed.
	lease := &coordinationv1.Lease{TypeMeta: metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}, ObjectMeta: c.Meta(c.Name())}
	lease.Labels[v1alpha1.ConditionLabel] = string(c.Condition)
	account := c.Account()
	out.Objects = slices.Concat(out.Objects,
		account.GrantEverywhere(PolicyRule("get list watch", "", "nodes"), PolicyRule("patch", "", "nodes/status")),
		account.Grant(append(c.Rules, PolicyRule("get update", coordinationv1.GroupName, "leases", c.Name()))...),
		[]runtime.Object{account.Object(), lease, &appsv1.Deployment{
			TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: c.Meta(c.Name()),
			Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: c.Selector()}, Template: *template,
				// Only one has readings. Recreate would wait for ever for a pod on a dead node.
				Strategy: appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}},
			},
		}})
	out.NodeCondition = c.Condition
	return nil
}

func (c Collector) pod() *corev1.PodTemplateSpec {
	alive := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(collectorHealthPort)}}
	pod := corev1.PodSpec{
		ServiceAccountName: c.Name(), EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		Containers: []corev1.Container{{
			Name: "collector", Image: c.Settings.Image, Ports: c.Ports,
			Args: append([]string{"collector", "--slot=" + c.Slot, "--namespace=" + c.Namespace, "--health-probe-bind-address=:" + strconv.Itoa(collectorHealthPort)}, c.Arguments...),
			Env:  []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("20m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
			}},
			LivenessProbe: &corev1.Probe{ProbeHandler: alive, TimeoutSeconds: 5, FailureThreshold: 6}, ReadinessProbe: &corev1.Probe{ProbeHandler: alive, TimeoutSeconds: 5, PeriodSeconds: 5},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
		// A cluster of only GPU nodes has nowhere else for it but its control plane.
		Tolerations: []corev1.Toleration{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}},
	}
	// The node that dies may be the one that it should tell of.
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(30))})
	}
	AvoidWindows(&pod)
	return &corev1.PodTemplateSpec{Spec: pod}
}
