package main

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// stopwatch measures how long each cluster takes to get all the objects of an add-on.
type stopwatch struct {
	mu        sync.Mutex
	prefix    string
	version   int
	objects   int
	startedAt time.Time
	// arrived names the add-on's objects in each cluster.
	arrived map[string]sets.Set[string]
	// took has the times of the clusters that are done.
	took map[string]time.Duration
}

func (w *stopwatch) start(a addon, version, objects int) {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.prefix = a.objectPrefix()
	w.startedAt = time.Now()
	w.version = version
	w.objects = objects
	w.arrived = map[string]sets.Set[string]{}
	w.took = map[string]time.Duration{}
}

// isTiming reports whether this value of versionLabel is the one that is being delivered.
func (w *stopwatch) isTiming(version string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return version == strconv.Itoa(w.version)
}

func (w *stopwatch) recordArrival(cluster, object string) {
	w.mu.Lock()
	defer w.mu.Unlock()

	isTimed := w.prefix != "" && strings.HasPrefix(object, w.prefix)
	if !isTimed || w.arrived[cluster].Has(object) {
		return
	}

	if w.arrived[cluster] == nil {
		w.arrived[cluster] = sets.New[string]()
	}
	w.arrived[cluster].Insert(object)
	if w.arrived[cluster].Len() == w.objects {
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
