// Package notify decides what a Notifier says, and when. It finds the problems of add-ons and
// incidents, turns their transitions into notices, and writes those as messages. It is pure.
package notify

import (
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// clearFor is how long a wait must stay away before it counts as over. A status may show
	// another reason for a moment.
	clearFor = 30 * time.Second
	// goneFor is how long an object must be missing before its problems count as over. In a
	// move, objects arrive and leave one by one.
	goneFor = 5 * time.Minute
)

// Input is what one Notifier can see at one time.
type Input struct {
	Now       time.Time
	Spec      *v1alpha1.NotifierSpec
	Addons    map[v1alpha1.TopicObject]v1alpha1.Addon
	Incidents []v1alpha1.Remediation
}

// problem is a problem that an object shows now.
type problem struct {
	notice v1alpha1.Notice
	// clusters are the clusters in which a breaker holds repairs.
	clusters []string
	// isOver is true if the status shows only the trace of a problem.
	isOver bool
}

// ending says that a problem seems to be over. It is over once it has seemed so for long enough.
type ending struct {
	after  time.Duration
	detail string
}

var gone = ending{after: goneFor, detail: "It has been deleted, or moved to another management cluster."}

// observation is the state of every topic. A topic with neither a problem nor an ending is
// undecided, as it is while its object is paused or has no status yet.
type observation struct {
	problems map[v1alpha1.Topic]problem
	endings  map[v1alpha1.Topic]ending
	// wakeAt is when time alone brings a problem, or is zero.
	wakeAt time.Time
}

func observe(in Input, announced []v1alpha1.AnnouncedProblem) *observation {
	o := &observation{problems: map[v1alpha1.Topic]problem{}, endings: map[v1alpha1.Topic]ending{}}
	exists := map[v1alpha1.TopicObject]bool{}
	for object, addon := range in.Addons {
		exists[object] = true
		o.addAddon(in, object, addon)
	}
	for i := range in.Incidents {
		incident := &in.Incidents[i]
		exists[incidentObject(incident)] = true
		o.addIncident(incident)
	}
	o.addBreakers(in.Incidents)

	for _, known := range announced {
		switch {
		case known.Event == v1alpha1.EventBreakerOpen:
			o.endBreaker(known, in.Incidents)
		case !exists[known.Object]:
			o.endings[known.Topic] = gone
		}
	}
	return o
}

// Earliest returns the earlier of two times, of which zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
