package apply

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/spoke/nodecondition"
)

// uptake bounds the wait for DaemonSets to count newly labelled Nodes. One that
// a webhook has narrowed may never count them.
const uptake = 30 * time.Second

// markNodes gives the requested label to its Nodes, and takes it off the others.
func (p *pass) markNodes(ctx context.Context) error {
	label := p.request.NodeLabel
	if label == nil {
		return nil
	}
	wrong := slices.DeleteFunc(slices.Clone(p.request.Nodes), func(node *corev1.Node) bool {
		has, labelled := node.Labels[label.Key]
		wants, wanted := label.Values[node.Name]
		daemonSet := p.byKey[Key{Group: "apps", Kind: "DaemonSet", Namespace: p.request.Settings.TargetNamespace, Name: label.DaemonSets[node.Name]}]
		return has == wants && labelled == wanted || daemonSet == nil || daemonSet.seen == nil || daemonSet.seen.slot != p.Name
	})
	if len(label.Values) > 0 && len(p.inventory.entries) > 0 {
		p.inventory.NodeLabel = label.Key
		if err := p.saveInventory(ctx); err != nil {
			return err
		}
	}
	if len(wrong) > 0 {
		p.cluster.markedAt.Store(p.Name, p.now())
	}
	return each(ctx, wrong, func(ctx context.Context, node *corev1.Node) error {
		return p.labelNode(ctx, node.Name, label.Key, label.Values[node.Name])
	})
}

// awaitUptake keeps the result from Ready while a DaemonSet has yet to count the
// Nodes that it was just given.
func (p *pass) awaitUptake() {
	stored, _ := p.cluster.markedAt.Load(p.Name)
	markedAt, _ := stored.(time.Time)
	remaining := markedAt.Add(uptake).Sub(p.now())
	if remaining <= 0 || p.result.Phase != condition.Ready {
		return
	}
	for _, workload := range p.result.Workloads {
		if workload.Desired < p.request.MinPods[workload.Name] {
			p.result.State = condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason, "Waiting for %s %s/%s to take up its nodes", workload.Kind, workload.Namespace, workload.Name)
			p.retryAfter(remaining)
			return
		}
	}
}

// unmarkNodes takes off a label and a condition that are recorded and no longer
// requested. The collector has lost its rights by now, so it cannot write that back.
func (p *pass) unmarkNodes(ctx context.Context) error {
	if key := p.inventory.NodeLabel; key != "" && p.request.NodeLabel == nil {
		if err := p.eachNode(ctx, key, func(ctx context.Context, node corev1.Node) error { return p.labelNode(ctx, node.Name, key, "") }); err != nil {
			return err
		}
		p.inventory.NodeLabel = ""
	}
	if kind, memory := p.inventory.NodeCondition, names.ConditionMemory(p.Name); kind != "" && p.request.NodeCondition == "" {
		err := p.eachNode(ctx, "", func(ctx context.Context, node corev1.Node) error {
			if _, ours := node.Annotations[memory]; !ours {
				return nil
			}
			return p.patchNode(ctx, node.Name, "condition "+string(kind), nodecondition.Clear(kind, memory), "status")
		})
		if err != nil {
			return err
		}
		p.inventory.NodeCondition = ""
	}
	return p.saveInventory(ctx)
}

func (p *pass) eachNode(ctx context.Context, selector string, visit func(context.Context, corev1.Node) error) error {
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: 250}); ; {
		nodes, err := p.cluster.core.Nodes().List(ctx, options)
		if err != nil {
			return errors.Wrap(err, "listing Nodes")
		}
		if err := each(ctx, nodes.Items, visit); err != nil || nodes.Continue == "" {
			return err
		}
		options.Continue = nodes.Continue
	}
}

// labelNode sets one label, or removes it for "".
func (p *pass) labelNode(ctx context.Context, node, key, value string) error {
	var patch struct {
		Metadata struct {
			Labels map[string]*string `json:"labels"`
		} `json:"metadata"`
	}
	if patch.Metadata.Labels = map[string]*string{key: nil}; value != "" {
		patch.Metadata.Labels[key] = &value
	}
	text, err := json.Marshal(patch)
	if err != nil {
		return errors.WithStack(err)
	}
	return p.patchNode(ctx, node, "label "+key, text)
}

func (p *pass) patchNode(ctx context.Context, node, what string, patch []byte, subresources ...string) error {
	if err := p.beforeWrite(ctx); err != nil {
		return err
	}
	_, err := p.cluster.core.Nodes().Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager(p.Name)}, subresources...)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return stopped{condition.Stalled.Because(v1alpha1.ApplyFailedReason, "The %s of Node %s could not be written: %s", what, node, err)}
	}
	return errors.Wrapf(err, "writing the %s of Node %s", what, node)
}
