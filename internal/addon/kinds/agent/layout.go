package agent

import (
	"cmp"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// The label of nodes with GKE's Container-Optimized OS.
const (
	cosLabel = "cloud.google.com/gke-os-distribution"
	cosValue = "cos"
)

// layout builds an agent's DaemonSets for one cluster. The DaemonSets select nodes by the Node's
// profile label, and not by the profiles' own selectors. So each node matches exactly one DaemonSet
// at every moment, even while the hub is down, and no profile changes another profile's DaemonSet.
type layout struct {
	slot     string
	source   podSource
	strategy *appsv1.DaemonSetUpdateStrategy

	daemonSets []*appsv1.DaemonSet
	// daemonSetOf maps a node's name to the name of its DaemonSet.
	daemonSetOf map[string]string
	minPods     map[string]int32
	uncovered   v1alpha1.UncoveredNodes
}

func (l *layout) addAll(assigned assignment, nodes []*corev1.Node) error {
	byProfile := map[string][]*corev1.Node{}
	for _, node := range nodes {
		profile := assigned.profileOf[node.Name]
		byProfile[profile] = append(byProfile[profile], node)
	}
	defaultProfile := addon.Profile{}
	profiles := append([]addon.Profile{defaultProfile}, assigned.accepted...)
	for _, profile := range profiles {
		if err := l.addProfile(profile, byProfile[profile.Name]); err != nil {
			return err
		}
	}
	return nil
}

// addProfile adds a profile's DaemonSet, and a second DaemonSet if COS nodes need a different pod.
// The default DaemonSet has a profile with no name.
func (l *layout) addProfile(profile addon.Profile, nodes []*corev1.Node) error {
	usual, err := l.source.patchedPod(profile, false)
	if err != nil {
		return err
	}

	onCOS, err := l.source.patchedPod(profile, true)
	if err != nil {
		return err
	}

	if equality.Semantic.DeepEqual(usual, onCOS) {
		l.addDaemonSet(profile, false, usual, nodes)
		return nil
	}

	byCOS := map[bool][]*corev1.Node{}
	for _, node := range nodes {
		cos := node.Labels[cosLabel] == cosValue
		byCOS[cos] = append(byCOS[cos], node)
	}

	// Exclude COS nodes even if there are none yet, so that the first COS node does not restart any pod.
	objects.RequireNodes(&usual.Spec, corev1.NodeSelectorRequirement{
		Key:      cosLabel,
		Operator: corev1.NodeSelectorOpNotIn,
		Values:   []string{cosValue},
	})

	l.addDaemonSet(profile, false, usual, byCOS[false])
	if len(byCOS[true]) > 0 {
		objects.RequireNodes(&onCOS.Spec, corev1.NodeSelectorRequirement{
			Key:      cosLabel,
			Operator: corev1.NodeSelectorOpIn,
			Values:   []string{cosValue},
		})
		l.addDaemonSet(profile, true, onCOS, byCOS[true])
	}

	return nil
}

// patchedPod returns a profile's pod with its override applied. The caller may change the result.
func (s podSource) patchedPod(profile addon.Profile, cos bool) (*corev1.PodTemplateSpec, error) {
	base, err := s.pod(profile.Features, cos)
	if err != nil {
		return nil, err
	}
	pod, err := objects.PatchPod(base, profile.Override, s.optional...)
	if err == nil && profile.Override != nil {
		err = objects.ValidatePod(pod, nil).ToAggregate()
	}
	return pod, errors.Wrapf(err, "the override of AgentProfile %s", profile.Name)
}

func (l *layout) addDaemonSet(profile addon.Profile, cos bool, pod *corev1.PodTemplateSpec, nodes []*corev1.Node) {
	name := names.AgentDaemonSet(l.source.name, profile.Name, cos)
	l.recordCoverage(name, &pod.Spec, nodes)
	for _, node := range nodes {
		l.daemonSetOf[node.Name] = name
	}

	daemonSetLabels := labels.Set{v1alpha1.ComponentLabel: addon.AgentComponent}
	hasProfile := corev1.NodeSelectorRequirement{
		Key:      names.NodeProfileLabel(l.slot),
		Operator: corev1.NodeSelectorOpDoesNotExist,
	}

	if profile.Name != "" {
		daemonSetLabels[v1alpha1.ProfileLabel] = profile.Name
		hasProfile.Operator = corev1.NodeSelectorOpIn
		hasProfile.Values = []string{profile.Name}
	}

	objects.RequireNodes(&pod.Spec, hasProfile)
	// When a node changes profile, the new pod is created while the old pod is still stopping. It must wait.
	objects.ExcludeNodes(&pod.Spec, addon.ComponentSelector(l.slot, addon.AgentComponent))
	selector := addon.PodSelector(l.slot, name)
	pod.Labels = labels.Merge(pod.Labels, daemonSetLabels)
	pod.Labels = labels.Merge(pod.Labels, selector)
	l.daemonSets = append(l.daemonSets, &appsv1.DaemonSet{
		TypeMeta:   objects.AppsType("DaemonSet"),
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: daemonSetLabels},
		Spec: appsv1.DaemonSetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: selector},
			Template:       *pod,
			UpdateStrategy: *cmp.Or(profile.UpdateStrategy, l.strategy, &appsv1.DaemonSetUpdateStrategy{}),
		},
	})
}
