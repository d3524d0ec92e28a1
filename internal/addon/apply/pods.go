package apply

// This file acts on what package readiness finds out about pods.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

var podsTopic = topic{resource: corev1.SchemeGroupVersion.WithResource("pods")}

// awaitedWorkloads returns the workloads that exist, if the pass waits for objects to become ready.
func (p *pass) awaitedWorkloads() []readiness.Object {
	if !p.waitsForObjects {
		return nil
	}
	var workloads []readiness.Object
	for _, i := range p.items {
		if i.observed != nil && i.observed.status.Workload != nil {
			workloads = append(workloads, p.readinessObject(i))
		}
	}
	return workloads
}

// explainPods adds to the message why an object lacks working pods: what is wrong
// with one of them, or why they cannot be created.
func (p *pass) explainPods(ctx context.Context) error {
	question := readiness.PodQuestion{
		Slot:      p.slot.Name,
		Changed:   p.result.Touched,
		DownNodes: p.request.DownNodes,
		Redactor:  sync.OnceValue(p.redactor),
	}
	isAboutReadiness := p.waitsForObjects || p.result.Reason == v1alpha1.ObjectFailedReason
	for _, i := range p.items {
		isUnready := i.observed != nil && (i.state == readiness.InProgress || i.state == readiness.Failed)
		if isAboutReadiness && isUnready && readiness.RunsPods(i.key.groupKind()) {
			question.Objects = append(question.Objects, p.readinessObject(i))
		}
	}

	diagnosis, err := p.cluster.readiness.DiagnosePods(ctx, question, p.now())
	p.retryAfter(diagnosis.RetryAfter)
	if diagnosis.Message != "" {
		p.result.Message = condition.Clip(strings.TrimSuffix(p.result.Message, ".") + ". " + diagnosis.Message)
	}
	return err
}

// explainFailingPods replaces the wait for a DaemonSet with what its pods say, if they
// are failing. Pods are watched only for as long as the DaemonSet is not ready.
func (p *pass) explainFailingPods(ctx context.Context) error {
	who := subscriber{p.slot.Name, forPods}
	workloads := p.awaitedWorkloads()
	index := slices.IndexFunc(workloads, func(object readiness.Object) bool { return object.Status.IsUnreadyDaemonSet() })
	if !p.request.ExplainPods || index < 0 {
		p.cluster.watches.subscribe(who, nil)
		return nil
	}

	p.cluster.watches.subscribe(who, sets.New(podsTopic))
	observations, isListed := p.cluster.watches.all(podsTopic)
	if !isListed {
		// The list brings another pass. Until then a failure that was reported must stand.
		p.result.Provisional = true
		return nil
	}
	var pods []readiness.Pod
	for _, observed := range observations {
		if observed.pod != nil && observed.slot == p.slot.Name {
			pods = append(pods, *observed.pod)
		}
	}

	diagnosis, err := p.cluster.readiness.DiagnoseFailingPods(ctx, workloads[index], pods, p.now())
	p.retryAfter(diagnosis.RetryAfter)
	if diagnosis.Message != "" {
		p.result.State = condition.Stalled.Because(v1alpha1.PodsFailingReason, "%s", diagnosis.Message)
	}
	return err
}

// deleteStuckPods deletes the pods that keep a StatefulSet from rolling back.
func (p *pass) deleteStuckPods(ctx context.Context) error {
	if !p.request.Rollback {
		return nil
	}
	statefulSets := filter(p.items, func(i *item) bool {
		isApplied := i.problem == nil && i.observed != nil && !p.inventory.entries[i.key].Pending
		return isApplied && i.observed.status.MayHaveStuckPods()
	})
	return inParallel(ctx, statefulSets, p.deleteStuckPodsOf)
}

func (p *pass) deleteStuckPodsOf(ctx context.Context, i *item) error {
	live, err := p.read(ctx, i)
	if err != nil || live == nil {
		return err
	}
	pods, err := p.cluster.readiness.StuckPods(ctx, p.readinessObject(i), live)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if err := p.deleteStuckPod(ctx, i.key, pod); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) deleteStuckPod(ctx context.Context, statefulSet Key, pod corev1.Pod) error {
	if err := p.beforeWrite(ctx); err != nil {
		return err
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	err := p.cluster.core.Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if status, ok := refusalIn(err); ok {
		return errors.Errorf("Pod %s holds the rollback of %s up, and could not be deleted: %s", pod.Name, statefulSet, redactRefusal(statefulSet, status))
	}
	if err != nil {
		return errors.WithStack(err)
	}

	p.addNotice(Notice{
		Reason:  deletedReason,
		Message: fmt.Sprintf("Deleted Pod %s, which is not ready and holds the rollback of %s up", pod.Name, statefulSet),
		Object: corev1.ObjectReference{
			APIVersion:      "v1",
			Kind:            "Pod",
			Namespace:       pod.Namespace,
			Name:            pod.Name,
			ResourceVersion: pod.ResourceVersion,
		},
	})
	return nil
}
