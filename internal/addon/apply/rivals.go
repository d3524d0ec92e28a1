package apply

import (
	"maps"
	"sync"
	"time"
)

const (
	// A person edits an object a few times; a controller does not stop.
	freeRepairs = 5
	// Nobody can be named for a deletion, and an object that is gone does more
	// harm, so those get more patience.
	freeAnonymousRepairs = 20
	firstTruce           = 15 * time.Second
	longestTruce         = 5 * time.Minute
	// A contest is over once the object has been left alone this long.
	contestMemory = 3 * time.Minute
)

type contest struct {
	slot   string
	object Key
	// rival is the field managers, or empty if none is known.
	rival string
}

type score struct {
	repairs int
	// next is the earliest time for another repair.
	next time.Time
}

// rivals backs off from repairs that somebody keeps undoing. It is only in
// memory: forgetting costs a few more writes and no more.
type rivals struct {
	mu     sync.Mutex
	scores map[contest]score
}

func newRivals() *rivals { return &rivals{scores: map[contest]score{}} }

// wait returns how long a repair must be put off.
func (r *rivals) wait(c contest, now time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return max(0, r.scores[c].next.Sub(now))
}

func (r *rivals) repaired(c contest, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.scores, func(_ contest, s score) bool { return now.Sub(s.next) > contestMemory })
	s := score{repairs: r.scores[c].repairs + 1, next: now}
	free := freeRepairs
	if c.rival == "" {
		free = freeAnonymousRepairs
	}
	if s.repairs >= free {
		s.next = now.Add(min(firstTruce<<min(s.repairs-free, 8), longestTruce))
	}
	r.scores[c] = s
}

func (r *rivals) forget(slot string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.scores, func(c contest, _ score) bool { return c.slot == slot })
}
