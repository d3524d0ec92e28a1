package notify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// These limits keep a record within what etcd stores. A transition that finds no room is not
// recorded, so it is found again once there is room.
const (
	// MaxQueue is how many notices can wait.
	MaxQueue = 300
	// maxQueueForIncidents leaves room for rollouts and breakers in a mass failure.
	maxQueueForIncidents = 250
	// maxProblems is how many problems are remembered before no further incident is announced.
	maxProblems = 1000
	// maxBreakerClusters is how many clusters are remembered for one breaker.
	maxBreakerClusters = 1000
	maxDetailBytes     = 1200
)

// spreadInterval is the least time between two notices of a policy whose breakers reach further clusters.
const spreadInterval = 10 * time.Minute

type tracker struct {
	record *v1alpha1.NotifierRecordSpec
	now    metav1.Time
	seen   *observation
	known  map[v1alpha1.Topic]v1alpha1.AnnouncedProblem
	wakeAt time.Time
}

// Track compares what there is with what the record has announced, and queues a notice for each
// difference. It returns when to call it again though nothing changes, or zero.
func Track(record *v1alpha1.NotifierRecordSpec, in Input) (wakeAt time.Time) {
	seen := observe(in, record.Problems)
	t := &tracker{
		record: record,
		now:    stored(in.Now),
		seen:   seen,
		known:  map[v1alpha1.Topic]v1alpha1.AnnouncedProblem{},
		wakeAt: seen.wakeAt,
	}
	isWanted := func(topic v1alpha1.Topic) bool {
		return len(in.Spec.Events) == 0 || slices.Contains(in.Spec.Events, topic.Event)
	}

	for _, known := range record.Problems {
		if isWanted(known.Topic) {
			t.known[known.Topic] = known
			t.follow(known)
		}
	}
	for _, topic := range sortedTopics(seen.problems) {
		if isWanted(topic) {
			t.announceIfNew(seen.problems[topic])
		}
	}

	record.Problems = nil
	for _, topic := range sortedTopics(t.known) {
		record.Problems = append(record.Problems, t.known[topic])
	}
	return t.wakeAt
}

// follow announces the end of a known problem, once that is certain.
func (t *tracker) follow(known v1alpha1.AnnouncedProblem) {
	current, isShown := t.seen.problems[known.Topic]
	end, seemsOver := t.seen.endings[known.Topic]
	persists := isShown && !current.isOver

	switch {
	case known.Resolved:
	case persists || !seemsOver:
		known.ClearSince = nil
	default:
		known.ClearSince = cmp.Or(known.ClearSince, &t.now)
		if t.isPast(known.ClearSince.Add(end.after)) {
			known.Resolved = t.enqueue(v1alpha1.Notice{Topic: known.Topic, Change: known.Change, Resolved: true, Detail: end.detail})
		}
	}

	if known.Resolved && !isShown && seemsOver {
		delete(t.known, known.Topic)
		return
	}
	t.known[known.Topic] = known
}

// announceIfNew lets a problem of another change take the place of the known problem, which then gets no recovery.
func (t *tracker) announceIfNew(current problem) {
	notice := current.notice
	known, isKnown := t.known[notice.Topic]
	isSame := isKnown && known.Change == notice.Change
	announced := v1alpha1.AnnouncedProblem{Topic: notice.Topic, Change: notice.Change, At: t.now, Resolved: current.isOver}
	isIncident := notice.Event == v1alpha1.EventIncidentNeedsAPerson

	switch {
	case isSame && !t.hasSpread(known, current):
		return
	case !isKnown && isIncident && len(t.known) >= maxProblems:
		return
	case current.isOver:
		// Nobody needs to hear of it, now or when the add-on is next unready for another cause.
		if !isKnown || known.Resolved {
			t.known[notice.Topic] = announced
		}
		return
	}

	if t.enqueue(notice) {
		announced.Clusters = current.clusters[:min(len(current.clusters), maxBreakerClusters)]
		t.known[notice.Topic] = announced
	}
}

// hasSpread reports whether it is time to say that a policy's breakers hold further clusters.
func (t *tracker) hasSpread(known v1alpha1.AnnouncedProblem, current problem) bool {
	hasNewCluster := !sets.New(known.Clusters...).HasAll(current.clusters...)
	return hasNewCluster && len(known.Clusters) < maxBreakerClusters && t.isPast(known.At.Add(spreadInterval))
}

// enqueue returns false if there is no room.
func (t *tracker) enqueue(notice v1alpha1.Notice) bool {
	limit := MaxQueue
	if notice.Event == v1alpha1.EventIncidentNeedsAPerson {
		limit = maxQueueForIncidents
	}
	if len(t.record.Queue) >= limit {
		return false
	}
	notice.At = t.now
	notice.Detail = clip(notice.Detail, maxDetailBytes)
	t.record.Queue = append(t.record.Queue, notice)
	return true
}

// isPast reports whether a time has come. If it has not, the tracker asks to be called then.
func (t *tracker) isPast(at time.Time) bool {
	if at.After(t.now.Time) {
		t.wakeAt = Earliest(t.wakeAt, at)
		return false
	}
	return true
}

// sortedTopics returns a map's keys. It puts incidents last, so that they hide nothing else in a digest.
func sortedTopics[V any](byTopic map[v1alpha1.Topic]V) []v1alpha1.Topic {
	type entry struct {
		topic  v1alpha1.Topic
		rank   int
		object string
	}
	entries := make([]*entry, 0, len(byTopic))
	for topic := range byTopic {
		e := &entry{topic: topic, object: topic.Object.String()}
		if topic.Event == v1alpha1.EventIncidentNeedsAPerson {
			e.rank = 1
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.topic.Event, b.topic.Event), cmp.Compare(a.object, b.object))
	})

	topics := make([]v1alpha1.Topic, len(entries))
	for i, e := range entries {
		topics[i] = e.topic
	}
	return topics
}

// stored returns a time as the API server will store it.
func stored(t time.Time) metav1.Time { return metav1.NewTime(t).Rfc3339Copy() }

func clip(text string, maxBytes int) string {
	const ellipsis = "…"
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}
