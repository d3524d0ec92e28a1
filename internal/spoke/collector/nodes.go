package collector

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/internal/spoke/nodecondition"
)

func conditionOf(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == kind }); i >= 0 {
		return node.Status.Conditions[i]
	}
	return corev1.NodeCondition{}
}

// byNode is what the two reconcilers share. They work on one node at a time, by
// its name, and keep one condition of it with a memory in an annotation.
type byNode struct {
	client    client.Client
	kind      corev1.NodeConditionType
	memoryKey string

	// ctx lasts as long as the controller, and so do its pollers.
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[string]
}

// controller starts one that is woken by all but a Node's heartbeat.
func (b *byNode) controller(mgr ctrl.Manager, name string) *builder.TypedBuilder[string] {
	log := mgr.GetLogger().WithName(name)
	return builder.TypedControllerManagedBy[string](mgr).Named(name).
		WithOptions(controller.TypedOptions[string]{MaxConcurrentReconciles: 8}).
		WithLogConstructor(func(node *string) logr.Logger { return log.WithValues("Node", node) }).
		WatchesRawSource(source.TypedFunc[string](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) error {
			b.ctx, b.queue = ctx, queue
			return nil
		})).
		Watches(&corev1.Node{}, enqueue(func(_ context.Context, node *corev1.Node) []string { return []string{node.Name} }),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
				before, _ := e.ObjectOld.(*corev1.Node)
				after, _ := e.ObjectNew.(*corev1.Node)
				return before.UID != after.UID || !equality.Semantic.DeepEqual(before.Annotations, after.Annotations) || !equality.Semantic.DeepEqual(before.Status, after.Status)
			}}))
}

func enqueue[T client.Object](nodes func(context.Context, T) []string) handler.TypedEventHandler[client.Object, string] {
	return handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []string {
		typed, _ := object.(T)
		return nodes(ctx, typed)
	})
}

// node returns a cached Node, or nil.
func (b *byNode) node(ctx context.Context, name string) *corev1.Node {
	var node corev1.Node
	if b.client.Get(ctx, client.ObjectKey{Name: name}, &node) != nil {
		return nil
	}
	return &node
}

// recall leaves memory as it is if the Node holds none that can be read.
func (b *byNode) recall(node *corev1.Node, memory any) {
	_ = json.Unmarshal([]byte(node.Annotations[b.memoryKey]), memory)
}

// mark writes the condition and the memory together, if either has changed.
func (b *byNode) mark(ctx context.Context, node *corev1.Node, condition corev1.NodeCondition, memory any) error {
	text, err := json.Marshal(memory)
	if err != nil {
		return errors.WithStack(err)
	}
	current := conditionOf(node, b.kind)
	if current.Status == condition.Status && current.Reason == condition.Reason && current.Message == condition.Message && node.Annotations[b.memoryKey] == string(text) {
		return nil
	}
	condition.LastHeartbeatTime, condition.LastTransitionTime = metav1.Now(), current.LastTransitionTime
	if current.Status != condition.Status {
		condition.LastTransitionTime = metav1.Now()
		ctrl.LoggerFrom(ctx).Info("Changing a condition", "type", b.kind, "status", condition.Status, "message", condition.Message)
	}
	return b.patch(ctx, node, nodecondition.Set(node, condition, b.memoryKey, string(text)))
}

// unmark takes both off a Node that has this collector's memory.
func (b *byNode) unmark(ctx context.Context, node *corev1.Node) error {
	if _, ours := node.Annotations[b.memoryKey]; !ours {
		return nil
	}
	return b.patch(ctx, node, nodecondition.Clear(b.kind, b.memoryKey))
}

func (b *byNode) patch(ctx context.Context, node *corev1.Node, patch []byte) error {
	err := b.client.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}, client.RawPatch(types.StrategicMergePatchType, patch))
	if apierrors.IsConflict(err) {
		b.queue.AddRateLimited(node.Name)
		return nil
	}
	return errors.Wrapf(client.IgnoreNotFound(err), "writing the condition %s", b.kind)
}
