package apply

// This file watches a cluster's delivered objects, and tells a slot when it needs another pass.

import (
	"context"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/remote/informer"
)

// listWait is how long a pass waits for a new watch to list its objects. It is real time.
const listWait = 10 * time.Second

// purpose lets a slot keep several independent sets of topics.
type purpose int

const (
	forObjects purpose = iota
	forCRDs
	forPods
	forAPIServices
	forRuntimeClasses
	forDaemonSets
)

type subscriber struct {
	slot    string
	purpose purpose
}

type topicWatch struct {
	cache       *informer.Cache[metav1.Object, observation]
	subscribers sets.Set[subscriber]
	stop        context.CancelFunc
	startedAt   time.Time
}

// watches shares one watch for each topic among a cluster's slots.
type watches struct {
	ctx        context.Context
	client     topicClient
	changed    func(slot string)
	maxSilence time.Duration
	checks     *healthChecks
	echoes     *echoes

	mu     sync.Mutex
	topics map[topic]*topicWatch
	// waiting are the subscribers that are about to read the caches, and need not be told of them.
	waiting sets.Set[subscriber]
	// namespaces has the Namespaces that each slot lists. They carry no slot's label.
	namespaces map[string]sets.Set[string]
}

func newWatches(ctx context.Context, client topicClient, maxSilence time.Duration, changed func(slot string)) *watches {
	w := &watches{
		ctx:        ctx,
		client:     client,
		changed:    changed,
		maxSilence: maxSilence,
		checks:     newHealthChecks(),
		topics:     map[topic]*topicWatch{},
		waiting:    sets.New[subscriber](),
		namespaces: map[string]sets.Set[string]{},
	}
	w.echoes = &echoes{list: w.all, changed: changed, slots: map[string]*slotEchoes{}}
	return w
}

// followNamespaces sets the Namespaces whose changes a slot is told of.
func (w *watches) followNamespaces(slot string, names sets.Set[string]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(names) == 0 {
		delete(w.namespaces, slot)
	} else {
		w.namespaces[slot] = names
	}
}

// subscribe sets the topics of a subscriber, and starts and stops watches to match.
// It returns the topics whose watch was already running when the subscriber joined it.
func (w *watches) subscribe(who subscriber, wanted sets.Set[topic]) []topic {
	w.mu.Lock()
	defer w.mu.Unlock()

	var joined []topic
	for t := range wanted {
		if w.topics[t] == nil {
			w.topics[t] = w.start(t)
		} else if !w.topics[t].subscribers.Has(who) {
			joined = append(joined, t)
		}
		w.topics[t].subscribers.Insert(who)
	}

	for t, running := range w.topics {
		if wanted.Has(t) {
			continue
		}
		running.subscribers.Delete(who)
		if len(running.subscribers) == 0 {
			running.stop()
			delete(w.topics, t)
		}
	}
	return joined
}

// subscribeAfterReading is for a subscriber that has already read the objects. Another slot's
// watch may have listed them since, and a list is announced only to the subscribers of that time.
func (w *watches) subscribeAfterReading(who subscriber, wanted sets.Set[topic]) {
	for _, t := range w.subscribe(who, wanted) {
		w.announceListTo(who, t)
	}
}

// subscribeAndWait subscribes, and gives new watches a moment to list their objects.
func (w *watches) subscribeAndWait(ctx context.Context, who subscriber, wanted sets.Set[topic]) {
	w.mu.Lock()
	w.waiting.Insert(who)
	w.mu.Unlock()

	w.subscribe(who, wanted)
	for t := range wanted {
		running := w.running(t)
		if running == nil {
			continue
		}
		select {
		case <-running.cache.FirstListDone():
		case <-time.After(listWait - time.Since(running.startedAt)):
		case <-ctx.Done():
		}
	}

	w.mu.Lock()
	w.waiting.Delete(who)
	w.mu.Unlock()
}

// cached returns an object's observation. It is nil if there is no such object, or if the watch
// cannot be trusted.
func (w *watches) cached(t topic, key Key) *observation {
	running := w.running(t)
	if !running.isLive() {
		return nil
	}
	return running.cache.Get(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
}

// all returns every object of the topic. It returns false if the watch cannot be trusted.
func (w *watches) all(t topic) ([]*observation, bool) {
	running := w.running(t)
	if !running.isLive() {
		return nil, false
	}
	return running.cache.List(), true
}

func (t *topicWatch) isLive() bool { return t != nil && t.cache.State().Live() }

// running returns nil if nobody has subscribed to the topic.
func (w *watches) running(t topic) *topicWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.topics[t]
}

func (w *watches) start(t topic) *topicWatch {
	cache := informer.New(informer.Options[metav1.Object, observation]{
		List: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return w.client.list(ctx, t, options)
		},
		Watch: func(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
			return w.client.watch(ctx, t, options)
		},
		Decode:      t.decode,
		Project:     w.project,
		OnChange:    func(before, after *observation) { w.notifyAbout(t, before, after) },
		OnState:     func() { w.announceList(t) },
		ListTimeout: time.Minute,
		MaxSilence:  w.maxSilence,
	})

	ctx, cancel := context.WithCancel(w.ctx)
	go cache.Run(ctx)
	return &topicWatch{cache: cache, subscribers: sets.New[subscriber](), stop: cancel, startedAt: time.Now()}
}

// project returns what is kept of a whole object, of a workload's outline, or of an object's metadata.
func (w *watches) project(object metav1.Object) *observation {
	switch object := object.(type) {
	case *unstructured.Unstructured:
		return w.checks.observe(object)
	case *outline:
		return w.checks.observeOutline(object)
	}
	return observeStatusless(object)
}

// notifyAbout tells the slots that a change concerns. One side is nil for a creation or a deletion.
func (w *watches) notifyAbout(t topic, before, after *observation) {
	if after != nil {
		rememberIfFinishedJob(after)
		for _, slot := range w.slotsOf(t, after) {
			isFact := t.name != ""
			if isFact || w.echoes.isNews(slot, after) {
				w.changed(slot)
			}
		}
	}
	if before == nil {
		return
	}

	rememberIfFinishedJob(before)
	hasLeftSlot := after == nil || after.slot != before.slot
	if hasLeftSlot {
		for _, slot := range w.slotsOf(t, before) {
			w.changed(slot)
		}
	}
}

// slotsOf returns the slots that an object concerns.
func (w *watches) slotsOf(t topic, observed *observation) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case observed.namespace != nil:
		return keysWith(w.namespaces, observed.namespace.name)
	case observed.slot != "" && t.name == "":
		return []string{observed.slot}
	}

	var slots []string
	for who := range w.listeners(t) {
		slots = append(slots, who.slot)
	}
	return slots
}

// listeners returns the subscribers that are told of a topic. The caller must hold the lock.
func (w *watches) listeners(t topic) sets.Set[subscriber] {
	running := w.topics[t]
	if running == nil {
		return nil
	}
	return running.subscribers.Difference(w.waiting)
}

// announceList is called after each list of a topic, and when its watch breaks or recovers.
func (w *watches) announceList(t topic) {
	w.mu.Lock()
	listeners := w.listeners(t)
	w.mu.Unlock()

	for who := range listeners {
		w.announceListTo(who, t)
	}
}

func (w *watches) announceListTo(who subscriber, t topic) {
	if who.purpose != forObjects || w.echoes.isListNews(who.slot, t) {
		w.changed(who.slot)
	}
}
