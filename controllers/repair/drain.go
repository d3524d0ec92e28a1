package repair

// This file reads what package drain needs, and evicts the pods that it chooses.
// Whatever cannot be read or understood holds the step.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/drain"
	"github.com/fleetwright/fleetwright/remote"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedrainrules,verbs=list

// drainInputs is what one poll of a drain reads. Pods reads it, and Evict uses it again.
type drainInputs struct {
	// pods are the pods that may have to go.
	pods []*corev1.Pod
	// rules are all the MachineDrainRules of the Cluster's namespace.
	rules []clusterv1.MachineDrainRule
	// daemonSets says whether each of the pods' DaemonSets exists.
	daemonSets map[client.ObjectKey]bool
	// namespaces has the labels of the pods' namespaces. It is nil until a rule needs them.
	namespaces map[string]labels.Set
}

// podsToDrain names the pods that keep a drain from being complete.
func (a *actuator) podsToDrain(ctx context.Context) ([]string, error) {
	step := a.drainStep()
	waiver := step.Waiver()
	if waiver != "" {
		if step.Action == v1alpha1.ActionDrain {
			a.recordAction(ctx, "DrainSkipped", waiver)
		}
		return nil, nil
	}

	pods, err := a.podsOnNode(ctx)
	if err != nil {
		return nil, err
	}
	if step.Action == v1alpha1.ActionWaitForPods {
		// A pod that has finished has ended, although a drain has yet to remove it.
		pods = slices.DeleteFunc(pods, drain.IsFinished)
	}
	if len(pods) == 0 {
		return nil, nil
	}

	inputs, err := a.readDrainInputs(ctx, pods)
	if err != nil {
		return nil, err
	}
	remaining, err := a.planDrain(ctx, step, inputs)
	if err != nil {
		return nil, err
	}

	var names []string
	inputs.pods = nil
	for _, pod := range remaining {
		inputs.pods = append(inputs.pods, pod.Pod)
		names = append(names, pod.Key())
	}
	a.drainInputs = inputs
	return names, nil
}

// Evict works on the pods that Pods has just found. It plans again, because the Machine and the
// Node have been read from the API server since.
func (a *actuator) Evict(ctx context.Context) (string, error) {
	step := a.drainStep()
	ban := step.Ban()
	if ban != "" {
		return ban, nil
	}
	if a.drainInputs == nil {
		return "", nil
	}
	remaining, err := a.planDrain(ctx, step, a.drainInputs)
	if err != nil {
		return "", err
	}

	firstRefusal := ""
	for _, pod := range remaining.ToEvict() {
		err := a.workload.connection.Evict(ctx, pod)
		if remote.IsLinkError(err) {
			return "", a.workload.failure("evict a pod", err)
		}
		isRefused := err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err)
		if isRefused && firstRefusal == "" {
			firstRefusal = fmt.Sprintf("Pod %s/%s blocks the drain: %s", pod.Namespace, pod.Name, explainRefusal(err))
		}
	}
	return cmp.Or(firstRefusal, remaining.Obstacle(a.hub.Clock.Now())), nil
}

// explainRefusal prefers the error's cause, which names the disruption budget.
func explainRefusal(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return cause.Message
	}
	return remote.Explain(err)
}

// drainStep describes the running step. If no step is running, the caller is looking ahead at a WaitForPods.
func (a *actuator) drainStep() drain.Step {
	spec := &a.incident.Spec
	step := drain.Step{
		RepairStep: v1alpha1.RepairStep{Action: v1alpha1.ActionWaitForPods},
		Later:      spec.Plan.Steps,
		Machine:    a.finding.Machine,
		Node:       a.finding.Node,
	}
	if step.Machine == nil {
		step.Machine = drain.MachineOf(a.finding.MachinePool)
	}
	if spec.RunningStep() != nil {
		step.RepairStep = spec.Plan.Steps[0]
		step.Later = spec.Plan.Steps[1:]
		step.Elapsed = a.hub.Clock.Since(spec.FirstTriedAt())
	}
	return step
}

func (a *actuator) planDrain(ctx context.Context, step drain.Step, inputs *drainInputs) (drain.Remaining, error) {
	rules, err := drain.RulesFor(inputs.rules, step.Machine.Labels, a.cluster.Labels)
	if err != nil {
		return nil, drainFailure(err.Error())
	}
	if rules.SelectNamespaces() && inputs.namespaces == nil {
		inputs.namespaces, err = a.readNamespaceLabels(ctx, inputs.pods)
		if err != nil {
			return nil, err
		}
	}

	remaining, err := drain.Plan(drain.Input{
		Now:        a.hub.Clock.Now(),
		Node:       step.Node,
		Pods:       inputs.pods,
		Rules:      rules,
		Namespaces: inputs.namespaces,
		DaemonSets: inputs.daemonSets,
	})
	if err != nil {
		return nil, drainFailure(err.Error())
	}
	return remaining, nil
}

func drainFailure(why string) error {
	return stepFailure("No pod is evicted while " + why)
}

func (a *actuator) readDrainInputs(ctx context.Context, pods []*corev1.Pod) (*drainInputs, error) {
	var rules clusterv1.MachineDrainRuleList
	if err := a.hub.Live.List(ctx, &rules, client.InNamespace(a.cluster.Namespace)); err != nil {
		return nil, drainFailure("the MachineDrainRules cannot be listed: " + remote.Explain(err))
	}
	daemonSets, err := a.findDaemonSets(ctx, pods)
	if err != nil {
		return nil, err
	}
	return &drainInputs{pods: pods, rules: rules.Items, daemonSets: daemonSets}, nil
}

// findDaemonSets reports for each of the pods' DaemonSets whether it exists.
func (a *actuator) findDaemonSets(ctx context.Context, pods []*corev1.Pod) (map[client.ObjectKey]bool, error) {
	workload, err := a.workload.client()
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
			return nil, a.workload.failure("read DaemonSet "+key.String(), err)
		}
		exists[key] = err == nil
	}
	return exists, nil
}

// readNamespaceLabels returns the labels of the pods' namespaces. It leaves out a namespace that does not exist.
func (a *actuator) readNamespaceLabels(ctx context.Context, pods []*corev1.Pod) (map[string]labels.Set, error) {
	workload, err := a.workload.client()
	if err != nil {
		return nil, err
	}
	namespaces := map[string]labels.Set{}
	for _, pod := range pods {
		if _, ok := namespaces[pod.Namespace]; ok {
			continue
		}
		var namespace corev1.Namespace
		err := workload.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, a.workload.failure("read Namespace "+pod.Namespace, err)
		}
		namespaces[pod.Namespace] = namespace.Labels
	}
	return namespaces, nil
}
