package delivery

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/remote"
)

// workersPerCluster is how many passes run at a time in one cluster. Slow passes do not count.
const workersPerCluster = 8

// inCluster runs work against the workload cluster, if it is connected and has
// a worker to spare. Otherwise an event brings the ClusterAddon back.
func (p *pass) inCluster(work func(*apply.Cluster) (outcome, error)) (outcome, error) {
	if p.link.Connection == nil {
		return p.notConnected(), nil
	}
	if reported, _ := condition.Get(p.clusterAddon.Status.Conditions, p.clusterAddon.Generation); reported.Phase == condition.Ready && p.clusterAddon.Spec.Change == nil && p.headStart.park(p.request) {
		return outcome{}, nil
	}
	cluster := client.ObjectKeyFromObject(p.cluster)
	link, err := p.links.enter(p.link.Connection, p.request, p.clusterAddon.Spec.Slot, func(slot string) {
		p.queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: names.ClusterAddon(cluster.Name, slot)}})
	})
	if link == nil {
		return outcome{}, err
	}
	leave := sync.OnceFunc(func() {
		for _, request := range p.links.leave(link) {
			p.queue.Add(request)
		}
	})
	defer leave()
	slow := time.AfterFunc(slowAfter, func() {
		leave()
		close(p.run.slow)
	})
	defer slow.Stop()
	return work(link.cluster)
}

func (p *pass) notConnected() outcome {
	switch p.link.Reason {
	case v1alpha1.ConnectingReason:
		return p.connecting(p.link.Message)
	case v1alpha1.WaitingForControlPlaneReason:
		return waiting(condition.Progressing.Because(p.link.Reason, "%s", p.link.Message))
	case v1alpha1.KubeconfigRefusedReason:
		return waiting(condition.Stalled.Because(p.link.Reason, "%s", p.link.Message))
	}
	return waiting(condition.Unknown.Because(p.link.Reason, "%s", p.link.Message))
}

// connecting keeps a status that is there, or every restart would rewrite every
// status twice.
func (p *pass) connecting(message string) outcome {
	if _, reported := condition.Get(p.clusterAddon.Status.Conditions, p.clusterAddon.Generation); reported {
		return outcome{}
	}
	return waiting(condition.Progressing.Because(v1alpha1.ConnectingReason, "%s", message))
}

// link is what delivery keeps for one connection.
type link struct {
	cluster *apply.Cluster
	workers int
	waiting sets.Set[ctrl.Request]
}

// user is what delivery keeps for one ClusterAddon.
type user struct {
	link *link
	slot string
	// needs says which changes call for another render.
	needs addon.Needs
}

// links is delivery's memory. Losing it costs reads, and nothing else.
type links struct {
	clock clock.PassiveClock

	mu           sync.Mutex
	byConnection map[*remote.Connection]*link
	users        map[ctrl.Request]user
}

func newLinks(clock clock.PassiveClock) links {
	return links{clock: clock, byConnection: map[*remote.Connection]*link{}, users: map[ctrl.Request]user{}}
}

// enter takes one of a cluster's workers. It returns nil if none is free.
func (l *links) enter(connection *remote.Connection, request ctrl.Request, slot string, changed func(slot string)) (*link, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entered := l.byConnection[connection]
	if entered == nil {
		cluster, err := apply.NewCluster(connection.Context(), connection.Config, connection.HTTPClient, connection.MaxObjectSilence, changed)
		if err != nil {
			return nil, err
		}
		cluster.Clock = l.clock
		entered = &link{cluster: cluster, waiting: sets.New[ctrl.Request]()}
		l.byConnection[connection] = entered
		context.AfterFunc(connection.Context(), func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.byConnection, connection)
		})
	}
	if entered.workers == workersPerCluster {
		entered.waiting.Insert(request)
		return nil, nil
	}
	entered.workers++
	l.users[request] = user{link: entered, slot: slot, needs: l.users[request].needs}
	return entered, nil
}

// leave gives the worker back, and returns those who were turned away.
func (l *links) leave(left *link) []ctrl.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	left.workers--
	waiting := left.waiting.UnsortedList()
	left.waiting.Clear()
	return waiting
}

func (l *links) forget(request ctrl.Request) {
	l.mu.Lock()
	forgotten := l.users[request]
	delete(l.users, request)
	l.mu.Unlock()
	if forgotten.link != nil {
		forgotten.link.cluster.Forget(forgotten.slot)
	}
}

// follow must be called before the facts are read, or a change in between is missed.
func (l *links) follow(request ctrl.Request, needs addon.Needs) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.users[request]
	u.needs = needs
	l.users[request] = u
}

func (l *links) needs(request ctrl.Request) addon.Needs {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.users[request].needs
}
