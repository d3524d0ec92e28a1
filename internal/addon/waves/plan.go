// Package waves decides which clusters get an add-on's revision now, which wait, and when a
// rollout has failed. It also orders removals. It is pure.
package waves

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Input is an add-on's rollout at one time.
type Input struct {
	Settings *Settings
	Now      time.Time
	// Target is the revision to roll out. LastGood is the last revision that passed every wave, or is empty.
	Target, LastGood string
	// Progress is as it was stored, or nil. Plan does not change it.
	Progress *v1alpha1.RolloutProgress
	Members  []*Member
	// Answers are what the webhook gates have said.
	Answers []v1alpha1.WaveAnswer
	// Occupied lists the places in maxConcurrent that the add-on's other rollout has. Its
	// revisions and its credentials are rolled out side by side.
	Occupied []v1alpha1.ClusterUpdate
}

// Output is what follows from an Input. Store Progress before carrying out any order.
type Output struct {
	Progress *v1alpha1.RolloutProgress
	LastGood string
	// Orders has an order for each member, by name.
	Orders map[string]*Order
	// Wave names the current wave.
	Wave string
	// State says what the rollout as a whole waits for, or is nil.
	State *condition.State
	// AwaitedApproval is the token of the approval that it waits for, or is empty.
	AwaitedApproval string
	// HeldBy is a gate that cannot answer, or is nil.
	HeldBy *v1alpha1.PlacedGateResult
	// WakeAt is when to plan again though nothing has changed, or is zero.
	WakeAt time.Time
}

type planner struct {
	in       Input
	out      Output
	settings *Settings
	progress *v1alpha1.RolloutProgress
	// updating is progress.Updating by cluster. Each entry takes a place in maxConcurrent.
	updating map[string]v1alpha1.ClusterUpdate
	// passedOver has the clusters that stay in progress.PassedOver.
	passedOver sets.Set[string]
	// occupied has the clusters of Input.Occupied.
	occupied sets.Set[string]
	// current is the index of the first wave that has not passed.
	current int
	// webhookWait is set once this plan has found a wave that waits for its webhook gates.
	webhookWait *condition.State
	waits       sharedWaits
}

// Plan takes a rollout as far as it can go now.
func Plan(in Input) Output {
	in.Members = slices.Clone(in.Members)
	slices.SortFunc(in.Members, func(a, b *Member) int {
		return cmp.Or(cmp.Compare(a.Wave, b.Wave), strings.Compare(a.Name, b.Name))
	})
	p := &planner{
		in:       in,
		out:      Output{LastGood: in.LastGood, Orders: make(map[string]*Order, len(in.Members))},
		settings: in.Settings,
		updating: map[string]v1alpha1.ClusterUpdate{},
		occupied: sets.New[string](),
		waits:    sharedWaits{waves: map[wavePair]*condition.State{}},
	}
	for _, update := range in.Occupied {
		if !update.PassedBefore {
			p.occupied.Insert(update.Cluster)
		}
	}
	orders := make([]Order, len(in.Members))
	for i, m := range in.Members {
		p.out.Orders[m.Name] = &orders[i]
	}
	p.loadProgress()

	for _, m := range in.Members {
		p.checkPlace(m)
	}
	if !p.isStopped() {
		p.advance()
	}
	if p.isStopped() {
		p.stop()
	}
	for _, m := range in.Members {
		p.endChangeIfOver(m, p.out.Orders[m.Name])
	}

	p.storeProgress()
	return p.out
}

// advance assigns the revision in the current wave, and moves on for as long as waves pass.
func (p *planner) advance() {
	for {
		p.assignRevision()
		if p.isStopped() || !p.passWave() {
			return
		}
		p.current = p.firstOpenWave()
		p.out.State = nil
		p.out.HeldBy = nil
	}
}

// loadProgress goes on from the stored progress. It starts afresh for a new revision, for a
// new round, and when a person asks for another attempt.
func (p *planner) loadProgress() {
	stored := cmp.Or(p.in.Progress.DeepCopy(), &v1alpha1.RolloutProgress{})
	p.progress = stored
	isNewRevision := stored.Revision != p.in.Target
	isRetry := !isNewRevision && p.isRetryRequested()
	switch {
	case isNewRevision:
		p.progress = &v1alpha1.RolloutProgress{Revision: p.in.Target, StartedAt: *p.now()}
	case isRetry:
		p.progress = p.nextAttempt(stored)
	case p.needsNewRound():
		p.progress = p.newRound(stored)
	}

	p.passedOver = sets.New(p.progress.PassedOver...)
	for _, update := range stored.Updating {
		if p.progress != stored {
			update.Superseded = true
		}
		isVoid := update.Superseded && update.PassedBefore
		_, isMember := p.out.Orders[update.Cluster]
		if isMember && !isVoid {
			p.updating[update.Cluster] = update
		}
	}
	p.reopenWaves()
	p.current = p.firstOpenWave()
}

func (p *planner) nextAttempt(stored *v1alpha1.RolloutProgress) *v1alpha1.RolloutProgress {
	next := &v1alpha1.RolloutProgress{Revision: stored.Revision, Round: stored.Round, StartedAt: *p.now(), Retries: stored.Retries + 1}
	onlyLateClusterFailed := stored.Complete && p.in.LastGood == p.in.Target
	if onlyLateClusterFailed {
		next.Complete = true
		next.PassedWaves = stored.PassedWaves
	}
	if onlyLateClusterFailed || stored.Round != "" {
		next.UnapprovedWaves = stored.UnapprovedWaves
	}
	return next
}

func (p *planner) storeProgress() {
	if p.isTargetGood() {
		p.out.LastGood = p.in.Target
	}
	p.progress.PassedOver = slices.DeleteFunc(p.progress.PassedOver, func(name string) bool { return !p.passedOver.Has(name) })
	p.progress.Updating = nil
	for _, name := range slices.Sorted(maps.Keys(p.updating)) {
		p.progress.Updating = append(p.progress.Updating, p.updating[name])
	}
	p.out.Progress = p.progress
	if !p.progress.Complete {
		p.out.Wave = p.settings.Waves[p.current].Name
	}
}

// isTargetGood reports whether the revision has passed every wave and runs somewhere. Under
// onFailure: Continue, it is good only once the clusters that failed have come round.
func (p *planner) isTargetGood() bool {
	ready := 0
	for _, m := range p.in.Members {
		if p.hasRevision(m) && m.isReady() {
			ready++
		}
	}
	failureIsMended := p.progress.Failure == nil || ready == len(p.in.Members)
	return p.progress.Complete && ready > 0 && failureIsMended
}

// isRetryRequested accepts the bare name of the change as the token of the first retry.
func (p *planner) isRetryRequested() bool {
	if p.progress.Failure == nil {
		return false
	}
	isFirstRetry := p.progress.Retries == 0 && p.settings.HasToken(v1alpha1.RetryAnnotation, p.progress.ChangeName())
	return isFirstRetry || p.settings.HasToken(v1alpha1.RetryAnnotation, p.retryToken())
}

func (p *planner) retryToken() string {
	return p.progress.ChangeName() + "/" + strconv.Itoa(int(p.progress.Retries)+1)
}

func (p *planner) retryCommand() string {
	return command.Rollout("retry", p.settings.addon)
}

// firstOpenWave returns the index of the first wave that has not passed. If all have, it
// marks the rollout complete, and returns the number of waves.
func (p *planner) firstOpenWave() int {
	if !p.progress.Complete {
		for i, wave := range p.settings.Waves {
			if !slices.Contains(p.progress.PassedWaves, wave.Name) {
				return i
			}
		}
	}
	p.progress.Complete = true
	return len(p.settings.Waves)
}

func (p *planner) hasRevision(m *Member) bool { return m.Revision == p.in.Target }

// hasTarget reports whether a member has been given all that it is to get.
func (p *planner) hasTarget(m *Member) bool { return p.hasRevision(m) && !m.Pending }

// returnsToLastGood reports whether what is rolled out has passed every wave before.
func (p *planner) returnsToLastGood() bool { return p.in.Target == p.in.LastGood && !p.isRound() }

// isPassedOver reports whether a member has failed a gate without stopping the rollout.
func (p *planner) isPassedOver(m *Member) bool { return p.passedOver.Has(m.Name) }

// passOver lets the rollout go on without a member.
func (p *planner) passOver(m *Member) {
	p.progress.PassedOver = append(p.progress.PassedOver, m.Name)
	p.passedOver.Insert(m.Name)
	delete(p.updating, m.Name)
}

// isStopped reports whether a failure ends the rollout. A wave that a webhook gate has refused
// does so under any onFailure.
func (p *planner) isStopped() bool {
	failure := p.progress.Failure
	if failure == nil || p.progress.Complete {
		return false
	}
	return p.settings.OnFailure != v1alpha1.FailureContinue || failure.Cluster == ""
}

// now returns the time as the API server will store it.
func (p *planner) now() *metav1.Time { return new(metav1.NewTime(p.in.Now).Rfc3339Copy()) }

// isPast reports whether a time has come. If it has not, the planner asks to be woken then.
func (p *planner) isPast(at time.Time) bool {
	if !at.After(p.in.Now) {
		return true
	}
	p.wakeAt(at)
	return false
}

func (p *planner) wakeAt(at time.Time) {
	if p.out.WakeAt.IsZero() || at.Before(p.out.WakeAt) {
		p.out.WakeAt = at
	}
}
