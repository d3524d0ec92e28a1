package delivery

import (
	"context"
	"sync"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/remote"
)

// engines keeps one apply engine for each connection, and knows which ClusterAddons use it.
// It is only in memory: losing it costs reads, and nothing else.
type engines struct {
	clock clock.PassiveClock

	mu           sync.Mutex
	byConnection map[*remote.Connection]*apply.Cluster
	users        map[ctrl.Request]engineUser
}

// engineUser is what is kept for one ClusterAddon.
type engineUser struct {
	engine *apply.Cluster
	slot   string
	// needs says which changes call for another render.
	needs addon.Needs
	// tried is of the last pass that read the inventory, or is nil.
	tried *assignment
}

func newEngines(clock clock.PassiveClock) *engines {
	return &engines{
		clock:        clock,
		byConnection: map[*remote.Connection]*apply.Cluster{},
		users:        map[ctrl.Request]engineUser{},
	}
}

// get returns the engine of a connection, and notes that a ClusterAddon uses it. A new
// engine will call changed whenever a slot needs another pass.
func (e *engines) get(connection *remote.Connection, request ctrl.Request, slot string, changed func(slot string)) (*apply.Cluster, error) {
	e.mu.Lock()
	defer e.mu.Unlock()

	engine := e.byConnection[connection]
	if engine == nil {
		var err error
		engine, err = apply.NewCluster(connection.Context(), connection.Config, connection.HTTPClient, connection.MaxObjectSilence, changed)
		if err != nil {
			return nil, err
		}
		engine.Clock = e.clock
		e.byConnection[connection] = engine
		context.AfterFunc(connection.Context(), func() { e.dropConnection(connection) })
	}

	user := e.users[request]
	user.engine = engine
	user.slot = slot
	e.users[request] = user
	return engine, nil
}

func (e *engines) dropConnection(connection *remote.Connection) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.byConnection, connection)
}

// forget stops the watches of a ClusterAddon.
func (e *engines) forget(request ctrl.Request) {
	e.mu.Lock()
	user := e.users[request]
	delete(e.users, request)
	e.mu.Unlock()

	if user.engine != nil {
		user.engine.Forget(user.slot)
	}
}

// setNeeds must be called before the facts are read, or a change in between is missed.
func (e *engines) setNeeds(request ctrl.Request, needs addon.Needs) {
	e.mu.Lock()
	defer e.mu.Unlock()
	user := e.users[request]
	user.needs = needs
	e.users[request] = user
}

func (e *engines) needs(request ctrl.Request) addon.Needs {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.users[request].needs
}

func (e *engines) setTried(request ctrl.Request, tried *assignment) {
	e.mu.Lock()
	defer e.mu.Unlock()
	user := e.users[request]
	user.tried = tried
	e.users[request] = user
}

func (e *engines) tried(request ctrl.Request) *assignment {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.users[request].tried
}
