package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// podState is what is kept of a workload's pod.
type podState struct {
	namespace, name, node string
	created               time.Time
	// starting is true until a container has been made.
	starting bool
	// trouble says why a container keeps failing, or is empty.
	trouble string
}

// observePod returns nil for anything but a DaemonSet's pod.
func observePod(object *unstructured.Unstructured) *observation {
	var pod corev1.Pod
	if object.GetAPIVersion() != "v1" || object.GetKind() != "Pod" || object.GetLabels()[templateGenerationLabel] == "" ||
		metav1.GetControllerOfNoCopy(object) == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
		return nil
	}
	state := &podState{namespace: pod.Namespace, name: pod.Name, node: pod.Spec.NodeName, created: pod.CreationTimestamp.Time}
	if pod.DeletionTimestamp == nil {
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		state.starting = pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending
		for _, container := range containers {
			state.trouble = cmp.Or(state.trouble, troubleOf(container))
		}
	}
	return &observation{uid: pod.UID, slot: pod.Labels[v1alpha1.SlotLabel], template: pod.Labels[templateGenerationLabel], pod: state}
}

// These tell which of a DaemonSet's templates a pod was made from.
const (
	templateGenerationLabel      = "pod-template-generation"
	templateGenerationAnnotation = appsv1.DeprecatedTemplateGeneration
)

func troubleOf(container corev1.ContainerStatus) string {
	if container.Ready {
		return ""
	}
	if waiting := container.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			// The kubelet's own wording flips at every retry.
			return fmt.Sprintf("the image %s cannot be pulled: check its name, images.mirrors and images.pullSecrets", container.Image)
		case "CreateContainerError", "CreateContainerConfigError":
			return waiting.Message
		}
	}
	// A node's reboot ends every container with 255, and is no failure.
	if ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); ended != nil && ended.ExitCode != 0 && ended.Reason != "Unknown" {
		return cmp.Or(strings.Join(strings.Fields(ended.Message), " "), fmt.Sprintf("%s, with exit code %d", ended.Reason, ended.ExitCode))
	}
	return ""
}

// explainPods replaces the wait for a DaemonSet with what its pods say, if they
// are failing. They are watched only for as long as it is not ready.
func (p *pass) explainPods(ctx context.Context) error {
	pods, wanted := topic{resource: corev1.SchemeGroupVersion.WithResource("pods")}, sets.New[topic]()
	at := slices.IndexFunc(p.items, func(i *item) bool { return i.key.Kind == "DaemonSet" && i.seen != nil && !i.seen.ready() })
	if p.request.ExplainPods && at >= 0 && p.result.Reason == v1alpha1.ObjectsNotReadyReason {
		wanted.Insert(pods)
	}
	if p.cluster.watches.subscribe(subscriber{p.Name, forPods}, wanted); len(wanted) == 0 {
		return nil
	}
	seen, listed := p.cluster.watches.all(pods)
	if !listed {
		// The list brings another pass. Until then a failure that was reported must stand.
		p.result.Provisional = true
		return nil
	}
	var failing, starting []podState
	for _, o := range seen {
		switch {
		case o.pod == nil || o.slot != p.Name || o.template != p.items[at].seen.template:
		case o.pod.trouble != "":
			failing = append(failing, *o.pod)
		case o.pod.starting:
			starting = append(starting, *o.pod)
		}
	}
	byNode := func(a, b podState) int { return cmp.Compare(a.node, b.node) }
	if len(failing) == 0 && len(starting) > 0 {
		oldest := slices.MinFunc(starting, func(a, b podState) int { return cmp.Or(a.created.Compare(b.created), byNode(a, b)) })
		var err error
		if failing, err = p.withMountFailure(ctx, oldest); err != nil {
			return err
		}
	}
	if len(failing) > 0 {
		first := slices.MinFunc(failing, byNode)
		p.result.State = condition.Stalled.Because(v1alpha1.PodsFailingReason, "%s fails on %d of %d nodes. On %s: %s",
			p.items[at].key, len(failing), p.items[at].seen.workload.Desired, first.node, first.trouble)
	}
	return nil
}
