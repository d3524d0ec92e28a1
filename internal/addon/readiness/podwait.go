package readiness

// This file decides when the pods of objects that are not ready are read. No watch covers
// them: a cluster's pods are many, and most waits end well.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// minPodPoll is how long a wait must last before pods are read, and the least time between two reads.
	minPodPoll = 5 * time.Second
	// maxPodPoll is the longest time between two reads. It doubles until then.
	maxPodPoll = 5 * time.Minute
	// maxInspected is how many objects have their pods read at a time.
	maxInspected = 3
)

// RunsPods reports whether DiagnosePods applies to a kind.
func RunsPods(kind schema.GroupKind) bool {
	isWorkload := kind.Group == appsv1.GroupName && slices.Contains([]string{daemonSetKind, deploymentKind, statefulSetKind}, kind.Kind)
	return isWorkload || kind == jobKind || kind == podKind
}

// PodQuestion asks what is wrong with a slot's pods.
type PodQuestion struct {
	Slot string
	// Objects are those that run pods and are not ready.
	Objects []Object
	// Changed is true if the slot's objects have just been written, which starts a new wait.
	Changed   bool
	DownNodes sets.Set[string]
	// Redactor is called only if pods are read.
	Redactor func() Redactor
}

// podWait is a slot's wait for pods. Only that slot's pass uses it.
type podWait struct {
	since  time.Time
	readAt time.Time
	dueAt  time.Time
	// progress is what the objects said of themselves in the last pass.
	progress string
	// failed names the objects that had failed by the last read.
	failed sets.Set[string]
	found  inspection
}

// DiagnosePods names a failing or stuck pod, or says why pods cannot be created. It is to be
// asked in every pass, even with no objects, and answers from memory between its reads.
func (c *Checker) DiagnosePods(ctx context.Context, question PodQuestion, now time.Time) (Diagnosis, error) {
	wait := c.waitOf(question, now)
	if wait == nil {
		return Diagnosis{}, nil
	}

	// The slot's message is about the first object that has failed, or else about the first of all.
	failed := slices.DeleteFunc(slices.Clone(question.Objects), func(o Object) bool { return o.Status.State != Failed })
	waiting := slices.DeleteFunc(slices.Clone(question.Objects), func(o Object) bool { return o.Status.State == Failed })
	objects := slices.Concat(failed, waiting)

	hasRecovered := wait.found.object != "" && !namesOf(objects).Has(wait.found.object)
	if hasRecovered {
		wait.found = inspection{}
		wait.dueAt = now.Add(minPodPoll)
	}
	if wait.isDue(objects, failed, now) {
		wait.found = c.inspectAll(ctx, question, objects[:min(len(objects), maxInspected)], wait.found)
		wait.failed = namesOf(failed)
		wait.readAt = now
		wait.dueAt = now.Add(min(max(now.Sub(wait.since), minPodPoll), maxPodPoll))
	}
	wait.progress = progressOf(objects)

	diagnosis := Diagnosis{Message: wait.found.message}
	// A Job or a Pod that has failed stays as it is.
	canChange := slices.ContainsFunc(objects, func(o Object) bool { return o.Status.State != Failed || o.Status.Workload != nil })
	if canChange {
		diagnosis.RetryAfter = wait.dueAt.Sub(now)
	}
	return diagnosis, ctx.Err()
}

// waitOf starts, continues or ends a slot's wait. It returns nil if there is nothing to wait for.
func (c *Checker) waitOf(question PodQuestion, now time.Time) *podWait {
	c.mu.Lock()
	defer c.mu.Unlock()
	wait, isKnown := c.waits[question.Slot]
	switch {
	case len(question.Objects) == 0:
		wait = nil
	case !isKnown && !question.Changed:
		// The wait began before this connection, so its timeout may be up already.
		wait = &podWait{since: now, dueAt: now}
	case wait == nil || question.Changed:
		wait = &podWait{since: now, readAt: now, dueAt: now.Add(minPodPoll)}
	}
	c.waits[question.Slot] = wait
	return wait
}

func (w *podWait) isDue(objects, failed []Object, now time.Time) bool {
	hasNewFailure := !w.failed.IsSuperset(namesOf(failed))
	// A pass that no progress explains was asked for, as rollout does before it fails a gate.
	isAskedFor := progressOf(objects) == w.progress && now.Sub(w.readAt) >= minPodPoll
	return hasNewFailure || isAskedFor || !now.Before(w.dueAt)
}

// Forget drops what is known of a slot's pods.
func (c *Checker) Forget(slot string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waits, slot)
}

func namesOf(objects []Object) sets.Set[string] {
	names := sets.New[string]()
	for _, object := range objects {
		names.Insert(object.Name)
	}
	return names
}

func progressOf(objects []Object) string {
	var text strings.Builder
	for _, object := range objects {
		fmt.Fprintln(&text, object.Name, object.Status.Message)
		if object.Status.Workload != nil {
			fmt.Fprintln(&text, object.Status.Workload.Pods.PodCounts)
		}
	}
	return text.String()
}
