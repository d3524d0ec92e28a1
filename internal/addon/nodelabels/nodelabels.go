// Package nodelabels writes the marks that an add-on leaves on a workload cluster's Nodes.
// It sets and removes the label that assigns a Node to a profile's DaemonSet, and removes
// the Node condition that an add-on's collector has left behind.
package nodelabels

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/spoke/nodecondition"
)

const (
	parallelPatches = 8
	pageSize        = 250
	// countTimeout bounds the wait for a DaemonSet to count newly labelled Nodes. A DaemonSet
	// that a webhook has narrowed may never count them.
	countTimeout = 30 * time.Second
)

// Writer marks the Nodes of one cluster. It is safe for concurrent use.
type Writer struct {
	nodes corev1client.NodeInterface

	mu sync.Mutex
	// labelledAt has the time at which each slot last labelled a Node.
	labelledAt map[string]time.Time
}

// NewWriter returns a Writer that writes through this client.
func NewWriter(nodes corev1client.NodeInterface) *Writer {
	return &Writer{nodes: nodes, labelledAt: map[string]time.Time{}}
}

// Slot is the slot whose marks are written.
type Slot struct {
	Name string
	// BeforeWrite is called before every write. An error stops the writing.
	BeforeWrite func(context.Context) error
}

// RefusedError is a write that the API server refused, and will refuse again until a person acts.
type RefusedError struct{ Message string }

func (e RefusedError) Error() string { return e.Message }

// Assignment says which Nodes are to have a label.
type Assignment struct {
	Label *addon.NodeLabel
	// Nodes are all Nodes of the cluster.
	Nodes []*corev1.Node
	// DaemonSets names the slot's DaemonSets that exist. A Node keeps the label that it has
	// until the DaemonSet that it is to move to exists.
	DaemonSets sets.Set[string]
}

// SetLabel gives the label to its Nodes, and takes it off the others. It writes only what differs.
func (w *Writer) SetLabel(ctx context.Context, slot Slot, assignment Assignment, now time.Time) error {
	label := assignment.Label
	var patches []nodePatch
	for _, node := range assignment.Nodes {
		actual, isLabelled := node.Labels[label.Key]
		wanted, isWanted := label.Values[node.Name]
		isRight := actual == wanted && isLabelled == isWanted
		if !isRight && assignment.DaemonSets.Has(label.DaemonSets[node.Name]) {
			patches = append(patches, labelPatch(node.Name, label.Key, wanted))
		}
	}
	if len(patches) == 0 {
		return nil
	}

	w.mu.Lock()
	w.labelledAt[slot.Name] = now
	w.mu.Unlock()
	return w.sendAll(ctx, slot, patches)
}

// Wait is a wait for a DaemonSet to count the Nodes that it was just given.
type Wait struct {
	DaemonSet v1alpha1.WorkloadStatus
	// Remaining is the time after which the wait is given up.
	Remaining time.Duration
}

// WaitFor reports whether a workload counts fewer Nodes than minPods has for its name, shortly
// after the slot labelled Nodes. The status of such a DaemonSet cannot be believed yet.
func (w *Writer) WaitFor(slot string, workloads []v1alpha1.WorkloadStatus, minPods map[string]int32, now time.Time) (Wait, bool) {
	w.mu.Lock()
	remaining := w.labelledAt[slot].Add(countTimeout).Sub(now)
	w.mu.Unlock()
	if remaining <= 0 {
		return Wait{}, false
	}

	for _, workload := range workloads {
		if workload.Desired < minPods[workload.Name] {
			return Wait{DaemonSet: workload, Remaining: remaining}, true
		}
	}
	return Wait{}, false
}

// Forget drops what is kept in memory for a slot.
func (w *Writer) Forget(slot string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.labelledAt, slot)
}

// RemoveLabel takes a label off every Node.
func (w *Writer) RemoveLabel(ctx context.Context, slot Slot, key string) error {
	return w.patchListedNodes(ctx, slot, key, func(node *corev1.Node) (nodePatch, bool) {
		return labelPatch(node.Name, key, ""), true
	})
}

// RemoveCondition takes a condition off the Nodes on which the slot's collector wrote it.
func (w *Writer) RemoveCondition(ctx context.Context, slot Slot, conditionType corev1.NodeConditionType) error {
	annotation := names.ConditionMemory(slot.Name)
	body := nodecondition.Clear(conditionType, annotation)
	return w.patchListedNodes(ctx, slot, "", func(node *corev1.Node) (nodePatch, bool) {
		_, wasWrittenBySlot := node.Annotations[annotation]
		patch := nodePatch{
			node:         node.Name,
			subject:      "condition " + string(conditionType),
			body:         body,
			subresources: []string{"status"},
		}
		return patch, wasWrittenBySlot
	})
}

// patchListedNodes goes through the Nodes page by page, and sends the patches that patchFor asks for.
func (w *Writer) patchListedNodes(ctx context.Context, slot Slot, selector string, patchFor func(*corev1.Node) (nodePatch, bool)) error {
	options := metav1.ListOptions{LabelSelector: selector, Limit: pageSize}
	for {
		page, err := w.nodes.List(ctx, options)
		if err != nil {
			return errors.Wrap(err, "listing Nodes")
		}

		var patches []nodePatch
		for i := range page.Items {
			patch, isNeeded := patchFor(&page.Items[i])
			if isNeeded {
				patches = append(patches, patch)
			}
		}
		if err := w.sendAll(ctx, slot, patches); err != nil {
			return err
		}

		if page.Continue == "" {
			return nil
		}
		options.Continue = page.Continue
	}
}

// nodePatch is a strategic merge patch for one Node.
type nodePatch struct {
	node string
	// subject says in messages what the patch writes.
	subject      string
	body         []byte
	subresources []string
}

// labelPatch sets a label, or removes it if value is empty.
func labelPatch(node, key, value string) nodePatch {
	var patch struct {
		Metadata struct {
			Labels map[string]*string `json:"labels"`
		} `json:"metadata"`
	}
	patch.Metadata.Labels = map[string]*string{key: nil}
	if value != "" {
		patch.Metadata.Labels[key] = &value
	}
	body, _ := json.Marshal(patch) // Strings always encode.
	return nodePatch{node: node, subject: "label " + key, body: body}
}

// sendAll sends a few patches at a time, and starts no more after an error.
func (w *Writer) sendAll(ctx context.Context, slot Slot, patches []nodePatch) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPatches)
	for _, patch := range patches {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return w.send(ctx, slot, patch)
		})
	}
	return group.Wait()
}

func (w *Writer) send(ctx context.Context, slot Slot, patch nodePatch) error {
	if err := slot.BeforeWrite(ctx); err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: names.FieldManager(slot.Name)}
	_, err := w.nodes.Patch(ctx, patch.node, types.StrategicMergePatchType, patch.body, options, patch.subresources...)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return RefusedError{Message: fmt.Sprintf("The %s of Node %s could not be written: %s", patch.subject, patch.node, err)}
	}
	return errors.Wrapf(err, "writing the %s of Node %s", patch.subject, patch.node)
}
