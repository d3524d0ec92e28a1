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
)

const (
	renderCacheBytes = 64 << 20
	// bytesPerValue is about what a field of an unstructured object costs, beside its text.
	bytesPerValue = 96
	// bytesPerNode is about what the facts of a Node keep from being freed.
	bytesPerNode = 2 << 10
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
	prepared apply.Prepared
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
	// A render that filled the cache would push every other add-on's out.
	if rendered.bytes <= renderCacheBytes/2 {
		r.renders.Put(key, rendered)
	}
	return rendered, nil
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
	r := &rendering{facts: gathered}
	r.objects, r.extras, r.err = plan.Render(gathered)
	r.runsPods = slices.ContainsFunc(r.objects, hasPodSpec)

	r.bytes = int64(len(gathered.Nodes)+len(gathered.Machines)) * bytesPerNode
	for _, object := range chartObjects(gathered) {
		r.bytes += int64(len(object))
	}
	for _, object := range r.objects {
		// The apply engine keeps a prepared copy of each object.
		r.bytes += 2 * sizeOf(object.Object)
	}
	return r
}

// sizeOf estimates the memory of a value in an unstructured object.
func sizeOf(value any) int64 {
	size := int64(bytesPerValue)
	switch value := value.(type) {
	case string:
		size += int64(len(value))
	case []any:
		for _, element := range value {
			size += sizeOf(element)
		}
	case map[string]any:
		for _, field := range value {
			size += sizeOf(field)
		}
	}
	return size
}
