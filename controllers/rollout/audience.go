package rollout

import (
	"context"
	"slices"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
)

// This file finds the add-ons that an event concerns.

// maxAudiences bounds the memory of a hub whose namespaces come and go while no add-on changes.
const maxAudiences = 100_000

// relation is how an add-on stands to a slot.
type relation int

const (
	anySlot relation = iota
	inSlot
	following
	dependingOn
)

// audience is the add-ons of one namespace that have a relation to a slot.
type audience struct {
	namespace string
	relation  relation
	slot      string
}

func (a audience) listOptions() []client.ListOption {
	inNamespace := client.InNamespace(a.namespace)
	switch a.relation {
	case inSlot:
		return []client.ListOption{inNamespace, slots.InSlot(a.slot)}
	case following:
		return []client.ListOption{inNamespace, slots.Following(a.slot)}
	case dependingOn:
		return []client.ListOption{inNamespace, slots.DependingOn(a.slot)}
	default:
		return []client.ListOption{inNamespace}
	}
}

// audiences spares each event of each cluster a list of every kind of add-on. The zero value is ready to use.
//
// An audience may lack an add-on that has just changed. That add-on's own event is then still to
// come. It calls forget first, and its pass sees whatever the add-on has missed.
type audiences struct {
	// mutex is held during a list too, so that no list from before forget is stored after it.
	mutex sync.Mutex
	known map[audience][]request
}

func (a *audiences) forget() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.known = nil
}

// find returns a slice that is shared: do not change it.
func (a *audiences) find(ctx context.Context, directory *slots.Directory, wanted audience) []request {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if requests, isKnown := a.known[wanted]; isKnown {
		return requests
	}

	requests, isComplete := listAddons(ctx, directory, wanted.listOptions()...)
	if a.known == nil || len(a.known) >= maxAudiences {
		a.known = map[audience][]request{}
	}
	if isComplete {
		a.known[wanted] = requests
	}
	return requests
}

// addonsInScope lists the add-ons that can select Clusters in a namespace: its own, and the manager's.
func (r *Reconciler) addonsInScope(ctx context.Context, namespace string, related relation, slot string) []request {
	own := r.audiences.find(ctx, r.Directory, audience{namespace: namespace, relation: related, slot: slot})
	platform := r.audiences.find(ctx, r.Directory, audience{namespace: r.Directory.ManagerNamespace, relation: related, slot: slot})
	return slices.Concat(own, platform)
}

func (r *Reconciler) addons(ctx context.Context, options ...client.ListOption) []request {
	requests, _ := listAddons(ctx, r.Directory, options...)
	return requests
}

func listAddons(ctx context.Context, directory *slots.Directory, options ...client.ListOption) (requests []request, isComplete bool) {
	add := func(kind addon.Kind, object v1alpha1.Addon) {
		requests = append(requests, kind.Reference(object))
	}
	err := directory.Each(ctx, add, options...)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the add-ons that an event concerns")
	}
	return requests, err == nil
}
