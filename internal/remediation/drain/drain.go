// Package drain decides which of a Node's pods a drain evicts, waits for and leaves,
// and in which order. It decides as Cluster API's Machine controller does, and imports no client.
package drain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// abandonAfter is how long a drain waits for a pod on an unreachable Node, from the pod's deletion time.
const abandonAfter = 2 * time.Second

// Input is everything that decides how a drain treats a Node's pods.
type Input struct {
	Now  time.Time
	Node *corev1.Node
	Pods []*corev1.Pod
	// Rules are the MachineDrainRules that apply to the Node's Machine.
	Rules Rules
	// Namespaces has the labels of the pods' namespaces. It is needed only if Rules.SelectNamespaces is true.
	Namespaces map[string]labels.Set
	// DaemonSets is true for each DaemonSet that a pod names and that exists.
	DaemonSets map[types.NamespacedName]bool
}

// Pod is a pod that must go before the drain is complete.
type Pod struct {
	*corev1.Pod
	// Order is the pod's batch. Batches with a lower order go first.
	Order int32
	// WaitsBecause names the rule or the label that forbids the pod's eviction, or is empty.
	WaitsBecause string
}

// Key returns the pod's namespace and name.
func (p Pod) Key() string { return p.Namespace + "/" + p.Name }

// Remaining are the pods that must go, by order and then by name.
type Remaining []Pod

// Plan returns the pods that keep a drain from being complete.
func Plan(in Input) (Remaining, error) {
	var remaining Remaining
	for _, pod := range in.Pods {
		if in.isAlwaysLeft(pod) {
			continue
		}
		treatment, err := in.treatmentOf(pod)
		if err != nil {
			return nil, err
		}
		switch treatment.behavior {
		case clusterv1.MachineDrainRuleDrainBehaviorSkip:
			continue
		case clusterv1.MachineDrainRuleDrainBehaviorDrain:
			remaining = append(remaining, Pod{Pod: pod, Order: treatment.order})
		case clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted:
			remaining = append(remaining, Pod{Pod: pod, WaitsBecause: treatment.source})
		default:
			return nil, fmt.Errorf("%s has the unknown behavior %q", treatment.source, treatment.behavior)
		}
	}

	slices.SortFunc(remaining, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.Key(), b.Key()))
	})
	return remaining, nil
}

// isAlwaysLeft reports whether a drain leaves a pod alone, whatever its labels and the rules say.
func (in Input) isAlwaysLeft(pod *corev1.Pod) bool {
	isPastDeletion := pod.DeletionTimestamp != nil && in.Now.Sub(pod.DeletionTimestamp.Time) >= abandonAfter
	isAbandoned := isPastDeletion && IsUnreachable(in.Node)

	daemonSet, hasDaemonSet := DaemonSetOf(pod)
	isDaemon := hasDaemonSet && in.DaemonSets[daemonSet] && !IsFinished(pod)

	return isAbandoned || isDaemon || IsStatic(pod)
}

// treatment is what a label or a rule asks a drain to do with a pod.
type treatment struct {
	behavior clusterv1.MachineDrainRuleDrainBehavior
	order    int32
	// source names the label or the rule, for messages.
	source string
}

// treatmentOf goes by the pod's drain label, and then by the first rule that matches. By default a pod is evicted.
func (in Input) treatmentOf(pod *corev1.Pod) (treatment, error) {
	value := pod.Labels[clusterv1.PodDrainLabel]
	label := "its label " + clusterv1.PodDrainLabel + "=" + value

	// Cluster API ignores case, and one hyphen at any place in WaitCompleted.
	switch {
	case strings.EqualFold(value, "Skip"):
		return treatment{behavior: clusterv1.MachineDrainRuleDrainBehaviorSkip, source: label}, nil
	case strings.EqualFold(strings.Replace(value, "-", "", 1), "WaitCompleted"):
		return treatment{behavior: clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted, source: label}, nil
	}

	namespace, exists := in.Namespaces[pod.Namespace]
	if !exists && in.Rules.SelectNamespaces() {
		return treatment{}, fmt.Errorf("the namespace of pod %s/%s does not exist, so no MachineDrainRule can be matched with it",
			pod.Namespace, pod.Name)
	}
	for _, rule := range in.Rules {
		if rule.pods.match(pod.Labels, namespace) {
			return rule.treatment, nil
		}
	}
	return treatment{behavior: clusterv1.MachineDrainRuleDrainBehaviorDrain}, nil
}

// firstBatch returns the pods of the lowest order. No other pod is touched until they have gone.
func (r Remaining) firstBatch() Remaining {
	end := slices.IndexFunc(r, func(pod Pod) bool { return pod.Order != r[0].Order })
	if end < 0 {
		return r
	}
	return r[:end]
}

// ToEvict returns the pods to evict now.
func (r Remaining) ToEvict() []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range r.firstBatch() {
		if pod.WaitsBecause == "" && pod.DeletionTimestamp == nil {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}

// Obstacle names the pods of the current batch that no eviction will move, and says why. It is empty if there are none.
func (r Remaining) Obstacle(now time.Time) string {
	var obstacles []string
	for _, pod := range r.firstBatch() {
		obstacle := pod.obstacle(now)
		if obstacle != "" {
			obstacles = append(obstacles, obstacle)
		}
	}

	const mostNamed = 3
	if len(obstacles) > mostNamed {
		obstacles = append(obstacles[:mostNamed], fmt.Sprintf("The drain waits for %d pods in all", len(r)))
	}
	return strings.Join(obstacles, ". ")
}

// obstacle says why no eviction will move a pod, or is empty.
func (p Pod) obstacle(now time.Time) string {
	isOverdue := p.DeletionTimestamp != nil && now.Sub(p.DeletionTimestamp.Time) > time.Minute
	switch {
	case isOverdue:
		return fmt.Sprintf("Pod %s is still terminating after its grace period: check its finalizers and the kubelet", p.Key())
	case p.WaitsBecause == "":
		return ""
	case IsFinished(p.Pod):
		return fmt.Sprintf("Pod %s has finished, but is only waited for, because of %s: delete the pod", p.Key(), p.WaitsBecause)
	}
	return fmt.Sprintf("Pod %s is not evicted, only waited for, because of %s: let it complete, or delete it", p.Key(), p.WaitsBecause)
}

// DaemonSetOf returns the DaemonSet that a pod names as its controller, if any.
func DaemonSetOf(pod *corev1.Pod) (types.NamespacedName, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "DaemonSet" {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}, true
}

// IsFinished reports whether a pod has succeeded or failed.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// IsStatic reports whether a pod is the mirror of a static pod, which cannot be stopped through the API.
func IsStatic(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

// IsUnreachable reports whether a Node's kubelet has stopped reporting. A kubelet that reports Ready=False can still end pods.
func IsUnreachable(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionUnknown
	})
}
