package apply

// A StatefulSet replaces no pod while one is not ready, not even the pod that a
// bad revision made. Kubernetes leaves it to a person to delete that pod.

import (
	"context"
	"fmt"
	"strconv"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// replaceStuckPods does that for a rollback.
func (p *pass) replaceStuckPods(ctx context.Context) error {
	if !p.request.Rollback {
		return nil
	}
	waiting := filter(p.items, func(i *item) bool {
		isApplied := i.key.is("apps", "StatefulSet") && i.problem == nil && i.seen != nil && !p.inventory.entries[i.key].Pending
		return isApplied && !i.seen.ready() && i.seen.rollout.observed && !i.seen.rollout.onDelete
	})
	return each(ctx, waiting, p.replaceStuckPodsOf)
}

func (p *pass) replaceStuckPodsOf(ctx context.Context, i *item) error {
	live, err := p.read(ctx, i)
	if err != nil || live == nil || !isObserved(live) {
		return err
	}
	pods, err := p.podsOf(ctx, i)
	if err != nil {
		return err
	}
	wanted, partition := stringAt(live, "status", "updateRevision"), integerAt(live, "spec", "updateStrategy", "rollingUpdate", "partition")
	for _, pod := range pods {
		index, _ := strconv.ParseInt(pod.Labels[appsv1.PodIndexLabel], 10, 64)
		isOutdated := pod.Labels[appsv1.StatefulSetRevisionLabel] != wanted && index >= partition
		if isOutdated && !isPodReady(pod) && pod.DeletionTimestamp == nil {
			if err := p.deleteStuckPod(ctx, i, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) deleteStuckPod(ctx context.Context, i *item, pod corev1.Pod) error {
	if err := p.beforeWrite(ctx); err != nil {
		return err
	}
	err := p.cluster.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if status, isRefusal := refusalIn(err); isRefusal {
		return errors.Errorf("Pod %s holds the rollback of %s up, and could not be deleted: %s", pod.Name, i.key, summarize(i.key, status))
	}
	if err == nil {
		p.notice(Notice{
			Reason: "Deleted", Object: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, ResourceVersion: pod.ResourceVersion},
			Message: fmt.Sprintf("Deleted Pod %s, which is not ready and holds the rollback of %s up", pod.Name, i.key),
		})
	}
	return errors.WithStack(err)
}
