package main

import (
	"strings"
	"sync"
	"time"
)

// stopwatch measures how long each cluster takes to get all the objects of an add-on.
type stopwatch struct {
	mu        sync.Mutex
	prefix    string
	startedAt time.Time
	// created counts the add-on's objects in each cluster.
	created map[string]int
	// took has the times of the clusters that are done.
	took map[string]time.Duration
}

func (w *stopwatch) start(a addon) {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.prefix = a.objectPrefix()
	w.startedAt = time.Now()
	w.created = map[string]int{}
	w.took = map[string]time.Duration{}
}

func (w *stopwatch) recordCreation(cluster, object string) {
	w.mu.Lock()
	defer w.mu.Unlock()

	isTimed := w.prefix != "" && strings.HasPrefix(object, w.prefix)
	if !isTimed {
		return
	}

	w.created[cluster]++
	if w.created[cluster] == objectsInAddon {
		w.took[cluster] = time.Since(w.startedAt)
	}
}

// read returns how many of these clusters are done, and the seconds that the slowest of them took.
func (w *stopwatch) read(clusters []string) (int, float64) {
	w.mu.Lock()
	defer w.mu.Unlock()

	done := 0
	var slowest time.Duration
	for _, cluster := range clusters {
		if took, ok := w.took[cluster]; ok {
			done++
			slowest = max(slowest, took)
		}
	}
	return done, slowest.Seconds()
}
