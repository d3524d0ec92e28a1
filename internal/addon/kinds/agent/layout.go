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
const cosLabel, cosValue = "cloud.google.com/gke-os-distribution", "cos"

// layout is an agent's DaemonSets in one cluster. They are told apart by the
// Nodes' profile label alone, and not by the profiles' selectors. So a node
// matches exactly one at every moment, with or without the hub, and no profile
// changes another's DaemonSet.
type layout struct {
	slot     string
	source   source
	strategy *appsv1.DaemonSetUpdateStrategy

	daemonSets []*appsv1.DaemonSet
	// daemonSetOf is by the node's name.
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
	for _, profile := range append([]addon.Profile{{}}, assigned.accepted...) {
		if err := l.addProfile(profile, byProfile[profile.Name]); err != nil {
			return err
		}
	}
	return nil
}

// addProfile takes the default as a profile with no name.
func (l *layout) addProfile(profile addon.Profile, nodes []*corev1.Node) error {
	usual, err := l.source.patched(profile, false)
	if err != nil {
		return err
	}
	onCOS, err := l.source.patched(profile, true)
	if err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(usual, onCOS) {
		l.add(profile, false, usual, nodes)
		return nil
	}
	byCOS := map[bool][]*corev1.Node{}
	for _, node := range nodes {
		cos := node.Labels[cosLabel] == cosValue
		byCOS[cos] = append(byCOS[cos], node)
	}
	// This is there without COS nodes too, so that the first restarts nothing.
	objects.RequireNodes(&usual.Spec, corev1.NodeSelectorRequirement{Key: cosLabel, Operator: corev1.NodeSelectorOpNotIn, Values: []string{cosValue}})
	l.add(profile, false, usual, byCOS[false])
	if len(byCOS[true]) > 0 {
		objects.RequireNodes(&onCOS.Spec, corev1.NodeSelectorRequirement{Key: cosLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{cosValue}})
		l.add(profile, true, onCOS, byCOS[true])
	}
	return nil
}

// patched returns a pod of the caller's own.
func (s source) patched(profile addon.Profile, cos bool) (*corev1.PodTemplateSpec, error) {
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

func (l *layout) add(profile addon.Profile, cos bool, pod *corev1.PodTemplateSpec, nodes []*corev1.Node) {
	name := names.AgentDaemonSet(l.source.name, profile.Name, cos)
	l.cover(name, &pod.Spec, nodes)
	for _, node := range nodes {
		l.daemonSetOf[node.Name] = name
	}

	own := labels.Set{v1alpha1.ComponentLabel: addon.AgentComponent}
	marked := corev1.NodeSelectorRequirement{Key: names.NodeProfileLabel(l.slot), Operator: corev1.NodeSelectorOpDoesNotExist}
	if profile.Name != "" {
		own[v1alpha1.ProfileLabel] = profile.Name
		marked.Operator, marked.Values = corev1.NodeSelectorOpIn, []string{profile.Name}
	}
	objects.RequireNodes(&pod.Spec, marked)
	// When a node changes hands, the new pod is made while the old one is still stopping.
	objects.ExcludeNodes(&pod.Spec, addon.ComponentSelector(l.slot, addon.AgentComponent))
	selector := addon.PodSelector(l.slot, name)
	pod.Labels = labels.Merge(labels.Merge(pod.Labels, own), selector)
	l.daemonSets = append(l.daemonSets, &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: own},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: *pod,
			UpdateStrategy: *cmp.Or(profile.UpdateStrategy, l.strategy, &appsv1.DaemonSetUpdateStrategy{}),
		},
	})
}
