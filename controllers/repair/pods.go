package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/drain"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
	"github.com/fleetwright/fleetwright/remote"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedrainrules,verbs=list

func (w *world) podsOnNode(ctx context.Context) ([]*corev1.Pod, error) {
	workload, err := w.workloadClient()
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": w.incident.Spec.NodeName})
	if err != nil {
		return nil, w.inWorkload("list the node's pods", err)
	}
	return state.Pointers(pods.Items), nil
}

// unfinishedPods leaves out static pods too, which no API can end.
func (w *world) unfinishedPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := w.podsOnNode(ctx)
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return drain.IsFinished(pod) || drain.IsStatic(pod) }), err
}

// Pods names the pods that a Drain or a WaitForPods waits for.
func (w *world) Pods(ctx context.Context, selector *metav1.LabelSelector) ([]string, error) {
	w.listed = nil
	if selector != nil {
		return w.selectedPods(ctx, selector)
	}
	step := w.drainStep()
	waiver := step.Waiver()
	if waiver != "" {
		if step.Action == v1alpha1.ActionDrain {
			w.did(ctx, "DrainSkipped", waiver)
		}
		return nil, nil
	}
	pods, err := w.podsOnNode(ctx)
	if err != nil {
		return nil, err
	}
	if step.Action == v1alpha1.ActionWaitForPods {
		// A pod that has finished has ended, although a drain has yet to remove it.
		pods = slices.DeleteFunc(pods, drain.IsFinished)
	}
	remaining, err := w.planDrain(ctx, step, pods)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pod := range remaining {
		w.listed = append(w.listed, pod.Pod)
		names = append(names, pod.Key())
	}
	return names, nil
}

func (w *world) selectedPods(ctx context.Context, selector *metav1.LabelSelector) ([]string, error) {
	pods, err := w.unfinishedPods(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pod := range pods {
		// There may be no kubelet to say that the pod has ended.
		isAbandoned := !w.finding.IsReady() && pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(w.Clock.Now())
		if !isAbandoned && selection.Matches(selector, pod.Labels) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names, nil
}

// Evict works on the pods that Pods has just found. It plans again, because the Machine has been read live since.
func (w *world) Evict(ctx context.Context) (blocked string, _ error) {
	step := w.drainStep()
	ban := step.Ban()
	if ban != "" {
		return ban, nil
	}
	remaining, err := w.planDrain(ctx, step, w.listed)
	if err != nil {
		return "", err
	}
	for _, pod := range remaining.ToEvict() {
		err := w.Workload.Evict(ctx, pod)
		isRefused := err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err)
		switch {
		case remote.IsLinkError(err):
			return "", w.inWorkload("evict a pod", err)
		case isRefused && blocked == "":
			blocked = fmt.Sprintf("Pod %s/%s blocks the drain: %s", pod.Namespace, pod.Name, refusal(err))
		}
	}
	return cmp.Or(blocked, remaining.Obstacle(w.Clock.Now())), nil
}

// drainStep describes the running step. With none running, the caller is looking ahead at a WaitForPods.
func (w *world) drainStep() drain.Step {
	spec := &w.incident.Spec
	step := drain.Step{
		RepairStep: v1alpha1.RepairStep{Action: v1alpha1.ActionWaitForPods},
		Later:      spec.Plan.Steps,
		Machine:    w.finding.Machine,
		Node:       w.finding.Node,
	}
	if step.Machine == nil {
		step.Machine = drain.MachineOf(w.finding.MachinePool)
	}
	if spec.RunningStep() != nil {
		step.RepairStep = spec.Plan.Steps[0]
		step.Later = spec.Plan.Steps[1:]
		step.Elapsed = w.Clock.Now().Sub(spec.FirstTriedAt())
	}
	return step
}

// planDrain reads live all that decides about the pods. Whatever cannot be read or understood holds the step.
func (w *world) planDrain(ctx context.Context, step drain.Step, pods []*corev1.Pod) (drain.Remaining, error) {
	if len(pods) == 0 {
		return nil, nil
	}
	var all clusterv1.MachineDrainRuleList
	if err := w.Live.List(ctx, &all, client.InNamespace(w.Cluster.Namespace)); err != nil {
		return nil, drainHeld("the MachineDrainRules cannot be listed: " + remote.Explain(err))
	}
	rules, err := drain.RulesFor(all.Items, step.Machine.Labels, w.Cluster.Labels)
	if err != nil {
		return nil, drainHeld(err.Error())
	}
	input := drain.Input{Now: w.Clock.Now(), Node: step.Node, Pods: pods, Rules: rules}
	input.DaemonSets, err = w.daemonSetsOf(ctx, pods)
	if err != nil {
		return nil, err
	}
	if rules.SelectNamespaces() {
		input.Namespaces, err = w.namespacesOf(ctx, pods)
		if err != nil {
			return nil, err
		}
	}
	remaining, err := drain.Plan(input)
	if err != nil {
		return nil, drainHeld(err.Error())
	}
	return remaining, nil
}

func drainHeld(why string) error {
	return steps.Failure{Reason: v1alpha1.StepFailingReason, Message: "No pod is evicted while " + why}
}

// daemonSetsOf reports for each of the pods' DaemonSets whether it exists.
func (w *world) daemonSetsOf(ctx context.Context, pods []*corev1.Pod) (map[client.ObjectKey]bool, error) {
	workload, err := w.workloadClient()
	if err != nil {
		return nil, err
	}
	exists := map[client.ObjectKey]bool{}
	for _, pod := range pods {
		key, hasDaemonSet := drain.DaemonSetOf(pod)
		_, isKnown := exists[key]
		if !hasDaemonSet || isKnown {
			continue
		}
		err := workload.Get(ctx, key, &appsv1.DaemonSet{})
		if client.IgnoreNotFound(err) != nil {
			return nil, w.inWorkload("read DaemonSet "+key.String(), err)
		}
		exists[key] = err == nil
	}
	return exists, nil
}

// namespacesOf returns the labels of those of the pods' namespaces that exist.
func (w *world) namespacesOf(ctx context.Context, pods []*corev1.Pod) (map[string]labels.Set, error) {
	workload, err := w.workloadClient()
	if err != nil {
		return nil, err
	}
	namespaces := map[string]labels.Set{}
	for _, pod := range pods {
		if _, isKnown := namespaces[pod.Namespace]; isKnown {
			continue
		}
		var namespace corev1.Namespace
		err := workload.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
		if client.IgnoreNotFound(err) != nil {
			return nil, w.inWorkload("read Namespace "+pod.Namespace, err)
		}
		if err == nil {
			namespaces[pod.Namespace] = namespace.Labels
		}
	}
	return namespaces, nil
}

// refusal prefers the cause, which names the disruption budget.
func refusal(err error) string {
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return cause.Message
	}
	return remote.Explain(err)
}

func (w *world) IsVacated(ctx context.Context) (bool, error) {
	pods, err := w.unfinishedPods(ctx)
	if err != nil || slices.ContainsFunc(pods, isFreedByFence) {
		return false, err
	}
	workload, err := w.workloadClient()
	if err != nil {
		return false, err
	}
	var attachments storagev1.VolumeAttachmentList
	err = workload.List(ctx, &attachments)
	if err != nil {
		return false, w.inWorkload("list the volume attachments", err)
	}
	return !slices.ContainsFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool { return a.Spec.NodeName == w.incident.Spec.NodeName }), nil
}

func isFreedByFence(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), new(steps.Fence()), false) })
}
