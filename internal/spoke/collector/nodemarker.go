package collector

import (
	"context"
	"encoding/json"
	"maps"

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
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/spoke/nodecondition"
)

// nodeIndex indexes Pods and NodeMetricsConfigs by their node's name.
const nodeIndex = "node"

// nodeMarker keeps one condition on Nodes, together with the collector's memory in an
// annotation. It also builds the controller, whose requests are the names of Nodes.
type nodeMarker struct {
	client        client.Client
	conditionType corev1.NodeConditionType
	// memoryKey is the key of the annotation.
	memoryKey string

	// These two fields are set when the controller starts. Pollers run until controllerCtx ends.
	controllerCtx context.Context
	queue         workqueue.TypedRateLimitingInterface[string]
}

func newNodeMarker(c client.Client, conditionType corev1.NodeConditionType, slot string) *nodeMarker {
	return &nodeMarker{client: c, conditionType: conditionType, memoryKey: names.ConditionMemory(slot)}
}

// newController returns a builder for a controller that watches Nodes, and ignores their heartbeats.
func (m *nodeMarker) newController(mgr ctrl.Manager, name string) *builder.TypedBuilder[string] {
	log := mgr.GetLogger().WithName(name)
	onStart := source.TypedFunc[string](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) error {
		m.controllerCtx = ctx
		m.queue = queue
		return nil
	})
	enqueueSelf := enqueueNodes(func(_ context.Context, node *corev1.Node) []string {
		return []string{node.Name}
	})

	return builder.TypedControllerManagedBy[string](mgr).
		Named(name).
		WithOptions(priority.Workers[string](8)).
		WithLogConstructor(func(node *string) logr.Logger { return log.WithValues("Node", node) }).
		WatchesRawSource(onStart).
		Watches(&corev1.Node{}, enqueueSelf, builder.WithPredicates(predicate.Funcs{UpdateFunc: nodeChanged}))
}

// nodeChanged compares trimmed Nodes, which have no heartbeat times.
func nodeChanged(update event.UpdateEvent) bool {
	before, _ := update.ObjectOld.(*corev1.Node)
	after, _ := update.ObjectNew.(*corev1.Node)
	return before.UID != after.UID ||
		!maps.Equal(before.Annotations, after.Annotations) ||
		!equality.Semantic.DeepEqual(before.Status, after.Status)
}

// enqueueNodes returns a handler that enqueues the nodes that an object of type T affects.
func enqueueNodes[T client.Object](nodesOf func(context.Context, T) []string) handler.TypedEventHandler[client.Object, string] {
	return handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []string {
		typed, _ := object.(T)
		return nodesOf(ctx, typed)
	})
}

// addIndex adds an index of objects of type T to the manager's cache.
func addIndex[T client.Object](ctx context.Context, mgr ctrl.Manager, kind T, name string, valuesOf func(T) []string) error {
	err := mgr.GetCache().IndexField(ctx, kind, name, func(object client.Object) []string {
		typed, _ := object.(T)
		return valuesOf(typed)
	})
	return errors.Wrapf(err, "indexing %T by %s", kind, name)
}

// conditionOf returns a Node's condition, or an empty condition if the Node lacks it.
func conditionOf(node *corev1.Node, conditionType corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// getNode returns a cached Node, or nil.
func (m *nodeMarker) getNode(ctx context.Context, name string) *corev1.Node {
	var node corev1.Node
	if err := m.client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return nil
	}
	return &node
}

// readMemory decodes the Node's annotation into memory. It leaves memory as it is if the
// annotation is missing or is not JSON.
func (m *nodeMarker) readMemory(node *corev1.Node, memory any) {
	_ = json.Unmarshal([]byte(node.Annotations[m.memoryKey]), memory)
}

// set writes the condition and the memory in one patch, if either has changed.
func (m *nodeMarker) set(ctx context.Context, node *corev1.Node, condition corev1.NodeCondition, memory any) error {
	encoded, err := json.Marshal(memory)
	if err != nil {
		return errors.WithStack(err)
	}
	current := conditionOf(node, m.conditionType)
	sameCondition := current.Status == condition.Status && current.Reason == condition.Reason && current.Message == condition.Message
	sameMemory := node.Annotations[m.memoryKey] == string(encoded)
	if sameCondition && sameMemory {
		return nil
	}

	condition.LastHeartbeatTime = metav1.Now()
	condition.LastTransitionTime = current.LastTransitionTime
	if current.Status != condition.Status {
		condition.LastTransitionTime = metav1.Now()
		ctrl.LoggerFrom(ctx).Info("Changing a condition", "type", m.conditionType, "status", condition.Status, "message", condition.Message)
	}
	return m.patch(ctx, node.Name, nodecondition.Set(node, condition, m.memoryKey, string(encoded)))
}

// clear removes the condition and the memory from a Node that this collector has marked.
func (m *nodeMarker) clear(ctx context.Context, node *corev1.Node) error {
	if _, ok := node.Annotations[m.memoryKey]; !ok {
		return nil
	}
	return m.patch(ctx, node.Name, nodecondition.Clear(m.conditionType, m.memoryKey))
}

func (m *nodeMarker) patch(ctx context.Context, name string, patch []byte) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err := m.client.Status().Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, patch))
	// The conflicting write may be a heartbeat, which triggers no reconcile.
	if apierrors.IsConflict(err) {
		m.queue.AddRateLimited(name)
		return nil
	}
	return errors.Wrapf(client.IgnoreNotFound(err), "writing the condition %s", m.conditionType)
}
