package delivery

// This file puts off the writes of a status that say little. It is only in memory: a manager that
// forgets it writes the status at its next pass.

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// quickUpdate is how long after a write the objects may take to become ready, before the status says that they are not.
	quickUpdate = 3 * time.Second
	// countsInterval is the least time between a status and another that differs only in counts.
	countsInterval = 30 * time.Second
)

// pace is what is kept for one ClusterAddon.
type pace struct {
	writtenAt time.Time
	// held is the status of an update that may yet be quick, or nil.
	held *heldStatus
}

type heldStatus struct {
	status *v1alpha1.ClusterAddonStatus
	// over is the stored ClusterAddon whose status it would have replaced.
	over  *v1alpha1.ClusterAddon
	until time.Time
}

type paces struct {
	mu        sync.Mutex
	byRequest map[ctrl.Request]pace
}

func (p *paces) get(request ctrl.Request) pace {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byRequest[request]
}

// set forgets a ClusterAddon that is given the zero pace.
func (p *paces) set(request ctrl.Request, next pace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byRequest == nil {
		p.byRequest = map[ctrl.Request]pace{}
	}
	p.byRequest[request] = next
	if next == (pace{}) {
		delete(p.byRequest, request)
	}
}

// resumeHeldStatus has the pass go on from a status that was held back, as if it had been written.
// So what the cluster holds is reported even if it cannot be reached again.
func (p *pass) resumeHeldStatus() {
	p.stored = p.clusterAddon.DeepCopy()
	p.pace = p.reconciler.paces.get(p.request)
	held := p.pace.held
	if held == nil {
		return
	}

	isOutdated := held.over.UID != p.stored.UID || held.over.Status.ObservedGeneration != p.stored.Status.ObservedGeneration
	if isOutdated {
		p.pace.held = nil
		return
	}
	// The trial is the gate controller's part of the status.
	trial := p.clusterAddon.Status.Trial
	p.clusterAddon.Status = *held.status.DeepCopy()
	p.clusterAddon.Status.Trial = trial
}

// statusDelay returns how long the write of the pass's status is put off, or zero.
func (p *pass) statusDelay(result outcome) time.Duration {
	now := p.reconciler.Clock.Now()
	status := &p.clusterAddon.Status

	awaitsObjects := result.Applied && result.Reason == v1alpha1.ObjectsNotReadyReason
	isFirstReport := p.stored.Status.ObservedGeneration != p.stored.Generation
	mayBeQuick := awaitsObjects && isFirstReport && (result.Touched || p.pace.held != nil)
	if mayBeQuick {
		until := now.Add(quickUpdate)
		if p.pace.held != nil {
			until = p.pace.held.until
		}
		p.pace.held = &heldStatus{status: status.DeepCopy(), over: p.stored, until: until}
		p.reconciler.paces.set(p.request, p.pace)
		return max(0, until.Sub(now))
	}

	remaining := p.pace.writtenAt.Add(countsInterval).Sub(now)
	if remaining > 0 && countsPods(result.Reason) && equality.Semantic.DeepEqual(withoutCounts(&p.stored.Status), withoutCounts(status)) {
		return remaining
	}
	return 0
}

// countsPods reports whether the numbers in a reason's message are counts of pods and objects.
func countsPods(reason string) bool {
	return slices.Contains([]string{v1alpha1.ReadyReason, v1alpha1.ObjectsNotReadyReason, v1alpha1.PodsFailingReason}, reason)
}

// count matches a number that is no part of a name, a version or a time.
var count = regexp.MustCompile(`(^|[ (])\d+(/\d+)?\b`)

func withoutCounts(status *v1alpha1.ClusterAddonStatus) *v1alpha1.ClusterAddonStatus {
	status = status.DeepCopy()
	for i := range status.Workloads {
		status.Workloads[i].PodCounts = v1alpha1.PodCounts{}
	}
	for i := range status.Conditions {
		status.Conditions[i].Message = count.ReplaceAllString(status.Conditions[i].Message, "$1")
	}
	return status
}
