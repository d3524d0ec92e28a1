package apply

import (
	"context"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/remote/informer"
)

// topic is the delivered objects of one resource or, with a name, that one
// object whoever made it.
type topic struct {
	resource schema.GroupVersionResource
	name     string
}

type purpose int

const (
	forObjects purpose = iota
	forCRDs
	forPods
	forAPIServices
)

type subscriber struct {
	slot    string
	purpose purpose
}

type topicWatch struct {
	cache       *informer.Cache[*unstructured.Unstructured, observation]
	subscribers sets.Set[subscriber]
	stop        context.CancelFunc
	startedAt   time.Time
}

// watches shares one watch for each topic among a cluster's slots.
type watches struct {
	ctx        context.Context
	client     dynamic.Interface
	raw        rest.Interface
	changed    func(slot string)
	maxSilence time.Duration

	mu     sync.Mutex
	topics map[topic]*topicWatch
	// priming are about to look at the caches, and need not be told of them.
	priming sets.Set[subscriber]
	// namespaces has the Namespaces that each slot lists. They carry no slot's label.
	namespaces map[string]sets.Set[string]
}

func newWatches(ctx context.Context, client dynamic.Interface, raw rest.Interface, maxSilence time.Duration, changed func(slot string)) *watches {
	return &watches{
		ctx: ctx, client: client, raw: raw, changed: changed, maxSilence: maxSilence,
		topics: map[topic]*topicWatch{}, priming: sets.New[subscriber](), namespaces: map[string]sets.Set[string]{},
	}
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

func (w *watches) tellNamespaceUsers(name string) {
	var slots []string
	w.mu.Lock()
	for slot, names := range w.namespaces {
		if names.Has(name) {
			slots = append(slots, slot)
		}
	}
	w.mu.Unlock()
	for _, slot := range slots {
		w.changed(slot)
	}
}

// subscribe sets the topics of a subscriber, and starts and stops watches to match.
// It reports whether the subscriber has joined a watch that was already running.
func (w *watches) subscribe(who subscriber, wanted sets.Set[topic]) (joined bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for t := range wanted {
		if w.topics[t] == nil {
			w.topics[t] = w.start(t)
		} else if !w.topics[t].subscribers.Has(who) {
			joined = true
		}
		w.topics[t].subscribers.Insert(who)
	}
	for t, running := range w.topics {
		if !wanted.Has(t) && running.subscribers.Delete(who).Len() == 0 {
			running.stop()
			delete(w.topics, t)
		}
	}
	return joined
}

// subscribeLate is for one who has already looked at the objects. Another slot's watch
// may have listed them since, and a list is announced only to the subscribers of the time.
func (w *watches) subscribeLate(who subscriber, wanted sets.Set[topic]) {
	if w.subscribe(who, wanted) {
		w.changed(who.slot)
	}
}

// prime subscribes, and gives new watches a moment to list their objects.
func (w *watches) prime(ctx context.Context, who subscriber, wanted sets.Set[topic]) {
	const patience = 10 * time.Second
	w.mu.Lock()
	w.priming.Insert(who)
	w.mu.Unlock()
	w.subscribe(who, wanted)
	for t := range wanted {
		if running := w.running(t); running != nil {
			select {
			case <-running.cache.Tried():
			case <-time.After(patience - time.Since(running.startedAt)):
			case <-ctx.Done():
			}
		}
	}
	w.mu.Lock()
	w.priming.Delete(who)
	w.mu.Unlock()
}

// cached returns an object's observation, and whether its watch can be trusted.
func (w *watches) cached(t topic, key Key) (_ *observation, live bool) {
	if running := w.live(t); running != nil {
		return running.cache.Get(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}), true
	}
	return nil, false
}

// all is like cached, for every object of the topic.
func (w *watches) all(t topic) (_ []*observation, live bool) {
	if running := w.live(t); running != nil {
		return running.cache.List(), true
	}
	return nil, false
}

func (w *watches) live(t topic) *topicWatch {
	if running := w.running(t); running != nil && running.cache.State().Live() {
		return running
	}
	return nil
}

func (w *watches) running(t topic) *topicWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.topics[t]
}

func (w *watches) start(t topic) *topicWatch {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if t.name == "" {
			options.LabelSelector = v1alpha1.ManagedLabel + "=true"
		} else {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, t.name).String()
		}
		return options
	}
	client := w.client.Resource(t.resource)
	ctx, stop := context.WithCancel(w.ctx)
	cache := informer.New(informer.Options[*unstructured.Unstructured, observation]{
		List: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, narrow(options))
		},
		Watch: func(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
			prefix := []string{"/apis", t.resource.Group, t.resource.Version}
			if t.resource.Group == "" {
				prefix[0] = "/api"
			}
			return w.raw.Get().AbsPath(prefix...).Resource(t.resource.Resource).SetHeader("Accept", runtime.ContentTypeJSON).
				SpecificallyVersionedParams(new(narrow(options)), metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
		},
		Decode: func(raw []byte) (*unstructured.Unstructured, error) {
			object := &unstructured.Unstructured{}
			return object, json.Unmarshal(raw, &object.Object)
		},
		Project: observe,
		OnChange: func(before, after *observation) {
			for _, side := range []*observation{before, after} {
				rememberJob(side)
				switch {
				case side == nil:
				case side.namespace != nil:
					w.tellNamespaceUsers(side.namespace.name)
				case side.slot != "" && t.name == "":
					w.changed(side.slot)
				default:
					w.tellSubscribers(t)
				}
			}
		},
		OnState:     func() { w.tellSubscribers(t) },
		ListTimeout: time.Minute,
		MaxSilence:  w.maxSilence,
	})
	go cache.Run(ctx)
	return &topicWatch{cache: cache, subscribers: sets.New[subscriber](), stop: stop, startedAt: time.Now()}
}

func (w *watches) tellSubscribers(t topic) {
	var subscribers []subscriber
	w.mu.Lock()
	if running := w.topics[t]; running != nil {
		subscribers = running.subscribers.Difference(w.priming).UnsortedList()
	}
	w.mu.Unlock()
	for _, who := range subscribers {
		w.changed(who.slot)
	}
}
