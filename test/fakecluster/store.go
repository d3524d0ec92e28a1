package fakecluster

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// keptEvents is how far back a watch of one resource can start. Before that, its version has expired.
const keptEvents = 100

// object is one version of an API object. It is never changed.
type object struct {
	target
	uid                 types.UID
	version, generation int64
	created             metav1.Time
	// content is shared between clusters, which is what lets a thousand fit. A Node has node instead.
	*content
	status string
	node   *corev1.Node
	// roll is set once a DaemonSet has pods.
	roll *roll
}

// content is an object's JSON without the outer braces, and without what differs between clusters.
type content struct {
	labels         labels.Set
	metadata, rest string
	// nodeName is set for a Pod.
	nodeName string
}

// event has no before for a creation, and no after for a deletion.
type event struct {
	version       int64
	before, after *object
}

// store is guarded by its Cluster's lock.
type store struct {
	version   int64
	objects   map[*resource]map[target]*object
	histories map[*resource]*history
	watchers  map[*watcher]bool
}

// history has a resource's events after expiredUpTo.
type history struct {
	events      []event
	expiredUpTo int64
}

func newStore() store {
	s := store{objects: map[*resource]map[target]*object{}, histories: map[*resource]*history{}, watchers: map[*watcher]bool{}}
	for _, served := range resources {
		s.histories[served] = &history{}
	}
	return s
}

func (s *store) get(t target) *object { return s.objects[t.resource][t] }

// put gives a new version of an object its identity, and stores it.
func (s *store) put(after *object) *object {
	before := s.get(after.target)
	s.version++
	after.version = s.version
	if before == nil {
		after.uid = uuid.NewUUID()
		after.created = metav1.Now().Rfc3339Copy()
	} else {
		after.uid = before.uid
		after.created = before.created
	}
	if after.node != nil {
		after.node.UID = after.uid
		after.node.ResourceVersion = strconv.FormatInt(s.version, 10)
		after.node.CreationTimestamp = after.created
	}

	if s.objects[after.resource] == nil {
		s.objects[after.resource] = map[target]*object{}
	}
	s.objects[after.resource][after.target] = after
	s.announce(event{version: s.version, before: before, after: after})
	return after
}

func (s *store) remove(before *object) {
	s.version++
	delete(s.objects[before.resource], before.target)
	s.announce(event{version: s.version, before: before})
}

func (s *store) announce(e event) {
	past := s.histories[cmp.Or(e.after, e.before).resource]
	past.events = append(past.events, e)
	if len(past.events) > keptEvents {
		past.expiredUpTo = past.events[0].version
		past.events = slices.Delete(past.events, 0, 1)
	}
	for w := range s.watchers {
		w.offer(e)
	}
}

// filter picks objects for a list or a watch.
type filter struct {
	target
	labels labels.Selector
	fields fields.Selector
}

func (f filter) matches(o *object) bool {
	if o == nil || o.resource != f.resource {
		return false
	}
	inNamespace := f.namespace == "" || o.namespace == f.namespace
	if !inNamespace || !f.labels.Matches(o.labels) {
		return false
	}
	if f.fields.Empty() {
		return true
	}
	return f.fields.Matches(fields.Set{metav1.ObjectNameField: o.name, "metadata.namespace": o.namespace, "spec.nodeName": o.nodeName})
}

func (s *store) list(f filter) []*object {
	found := slices.Collect(maps.Values(s.objects[f.resource]))
	if f.resource == pods {
		found = append(found, s.daemonPods(f)...)
	}
	found = slices.DeleteFunc(found, func(o *object) bool { return !f.matches(o) })
	slices.SortFunc(found, func(a, b *object) int { return strings.Compare(a.key(), b.key()) })
	return found
}

// key is the order of a list.
func (t target) key() string { return t.namespace + "/" + t.name }

// Wipe deletes the objects whose name has a prefix, with no request.
func (c *Cluster) Wipe(prefix string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, all := range c.objects {
		for t, o := range all {
			if strings.HasPrefix(t.name, prefix) {
				c.remove(o)
			}
		}
	}
}
