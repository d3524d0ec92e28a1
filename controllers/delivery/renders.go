package delivery

// This file renders a plan, unless a recent pass in any cluster has rendered it from the same facts.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/dump"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/common/bytecache"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/jsontree"
)

const (
	renderCacheBytes = 64 << 20
	// bytesPerObject is about what the apply engine adds to an object when it prepares it.
	bytesPerObject = 1500
	// The facts point to the Nodes in their cache, few of which are outdated. They have a copy of each Machine.
	bytesPerNode    = 128
	bytesPerMachine = 1 << 10
)

// rendering is the result of one render. It is shared: do not change it.
type rendering struct {
	objects  []*unstructured.Unstructured
	extras   addon.Extras
	runsPods bool
	// err is what the renderer found wrong with its input.
	err error

	key renderKey
	// facts are what it was rendered from.
	facts    addon.Facts
	prepared *apply.Prepared
	bytes    int64
}

// renderKey finds the rendering that is likely to have the same facts.
type renderKey struct {
	plan  render.PlanID
	facts [sha256.Size]byte
	// cluster stands for the facts about nodes, which are too large to hash in each pass.
	cluster types.UID
}

type renderCache = bytecache.Cache[renderKey, *rendering]

func newRenderCache() *renderCache {
	return bytecache.New[renderKey](renderCacheBytes, func(r *rendering) int64 { return r.bytes })
}

// render renders within the share of the add-on's namespace.
func (p *pass) render(ctx context.Context, plan *render.Plan, gathered addon.Facts) (*rendering, error) {
	r := p.reconciler
	key := p.renderKey(plan, gathered)
	if known := r.recall(key, gathered); known != nil {
		return known, nil
	}

	release, err := r.renderLimit.Acquire(ctx, p.clusterAddon.Spec.Addon.Namespace, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	// Another cluster's pass may have rendered it during the wait.
	if known := r.recall(key, gathered); known != nil {
		return known, nil
	}

	rendered := newRendering(plan, gathered)
	rendered.key = key
	r.Counters.Renders.Inc()
	r.keep(rendered)
	return rendered, nil
}

// keep puts a new rendering in the cache. The first of a plan is kept under the plan alone, as the model for the others.
func (r *Reconciler) keep(rendered *rendering) {
	modelKey := renderKey{plan: rendered.key.plan}
	model, hasModel := r.renders.Peek(modelKey)
	rendered.shareWith(model)

	// A render that filled the cache would push every other add-on's out.
	if rendered.bytes > renderCacheBytes/2 {
		return
	}
	r.renders.Put(rendered.key, rendered)
	if !hasModel && rendered.err == nil {
		r.renders.Put(modelKey, &rendering{objects: rendered.objects, extras: rendered.extras, prepared: rendered.prepared, bytes: rendered.bytes})
	}
}

// dropOwnRendering frees a rendering that no other cluster can use, once no further pass is expected.
func (p *pass) dropOwnRendering(plan *render.Plan, rendered *rendering, result outcome) {
	needs := plan.Needs
	isOwn := needs.View || needs.Nodes || needs.Machines || needs.Token || plan.Settings.RestartOnConfigChange
	isSettled := result.Phase == condition.Ready && p.clusterAddon.Spec.Change == nil
	if isOwn && isSettled {
		p.reconciler.renders.Forget(rendered.key)
	}
}

// recall returns nil unless the cache has a rendering of just these facts.
func (r *Reconciler) recall(key renderKey, gathered addon.Facts) *rendering {
	known, isKnown := r.renders.Peek(key)
	if !isKnown || !reflect.DeepEqual(&known.facts, &gathered) {
		return nil
	}
	return known
}

func (p *pass) renderKey(plan *render.Plan, gathered addon.Facts) renderKey {
	key := renderKey{plan: plan.ID()}
	if plan.Needs.Nodes || plan.Needs.Machines {
		key.cluster = p.cluster.UID
	}

	hash := sha256.New()
	for _, object := range chartObjects(gathered) {
		hash.Write(object)
	}
	small := gathered
	small.Chart = addon.RenderedChart{}
	small.Nodes = nil
	small.Machines = nil
	small.Hosts = nil
	hash.Write([]byte(dump.ForHash(small)))
	hash.Sum(key.facts[:0])
	return key
}

func chartObjects(gathered addon.Facts) []json.RawMessage {
	return slices.Concat(gathered.Chart.CRDs, gathered.Chart.Objects)
}

func newRendering(plan *render.Plan, gathered addon.Facts) *rendering {
	r := &rendering{facts: gathered, prepared: &apply.Prepared{}}
	r.objects, r.extras, r.err = plan.Render(gathered)
	r.runsPods = slices.ContainsFunc(r.objects, hasPodSpec)

	r.bytes = int64(len(gathered.Nodes)*bytesPerNode + len(gathered.Machines)*bytesPerMachine)
	for _, object := range chartObjects(gathered) {
		r.bytes += int64(len(object))
	}
	return r
}

// shareWith replaces what the rendering has in common with its plan's model by the model's copy, and
// counts its memory. The clusters of one plan differ in a few names and keys. The model may be nil.
func (r *rendering) shareWith(model *rendering) {
	counterparts := map[apply.Key]*unstructured.Unstructured{}
	if model != nil {
		for _, object := range model.objects {
			counterparts[apply.KeyOf(object)] = object
		}
		if preparesAlike(r.extras, model.extras) {
			r.prepared.Model = model.prepared
		}
	}

	for i, object := range r.objects {
		var like map[string]any
		counterpart := counterparts[apply.KeyOf(object)]
		if counterpart != nil {
			like = counterpart.Object
		}
		content, ownBytes := jsontree.Share(object.Object, like)
		if ownBytes == 0 {
			r.objects[i] = counterpart
			continue
		}
		r.objects[i] = &unstructured.Unstructured{Object: content}
		r.bytes += ownBytes + bytesPerObject
	}
}

// preparesAlike compares the extras that change how an object is applied.
func preparesAlike(a, b addon.Extras) bool {
	return a.KeepsSharedCRDs == b.KeepsSharedCRDs && slices.Equal(a.SharedCRDs, b.SharedCRDs)
}
