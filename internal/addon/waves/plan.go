// Package waves decides which clusters get an add-on's revision now, which wait,
// and when a rollout has failed. It is pure.
package waves

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/window"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Input is an add-on's rollout at one time.
type Input struct {
	*Settings
	Now              time.Time
	Target, LastGood string
	// Progress is as it was stored, or nil. It is not changed.
	Progress *v1alpha1.RolloutProgress
	Members  []*Member
}

// Output is what follows. Store Progress before carrying out any order.
type Output struct {
	Progress *v1alpha1.RolloutProgress
	LastGood string
	Orders   map[string]*Order
	// Wave is the current one, and State what the rollout as a whole waits for, if anything.
	Wave   string
	State  *condition.State
	WakeAt time.Time
}

type planner struct {
	in  Input
	out Output
	*Settings
	progress *v1alpha1.RolloutProgress
	// updating is Progress.Updating, by cluster.
	updating map[string]v1alpha1.ClusterUpdate
	// current is the index of the first wave that has not passed.
	current int
}

// Plan takes a rollout as far as it can go now.
func Plan(in Input) Output {
	in.Members = slices.SortedFunc(slices.Values(in.Members), func(a, b *Member) int { return cmp.Or(a.Wave-b.Wave, cmp.Compare(a.Name, b.Name)) })
	p := &planner{in: in, Settings: in.Settings, updating: map[string]v1alpha1.ClusterUpdate{}, out: Output{LastGood: in.LastGood, Orders: map[string]*Order{}}}
	p.resume()
	for _, m := range in.Members {
		p.out.Orders[m.Name] = &Order{}
		p.judge(m)
	}
	if p.isStopped() {
		p.stop()
	} else {
		for p.hand(); p.passWave(); p.hand() {
			p.current, p.out.State = p.firstOpenWave(), nil
		}
	}
	p.finish()
	return p.out
}

// resume starts afresh for a new revision, or when a person asks for another attempt.
func (p *planner) resume() {
	p.progress = cmp.Or(p.in.Progress.DeepCopy(), &v1alpha1.RolloutProgress{})
	stored, fresh := p.progress, &v1alpha1.RolloutProgress{Revision: p.in.Target, StartedAt: *p.now()}
	if stored.Revision != p.in.Target {
		p.progress = fresh
	} else if stored.Failure != nil && (p.Says(v1alpha1.RetryAnnotation, p.retryWord()) || stored.Retries == 0 && p.Says(v1alpha1.RetryAnnotation, p.in.Target)) {
		p.progress, fresh.Retries = fresh, stored.Retries+1
		// Only a cluster that was catching up has failed.
		if stored.Complete && p.in.LastGood == p.in.Target {
			fresh.Complete, fresh.PassedWaves, fresh.UnapprovedWaves = true, stored.PassedWaves, stored.UnapprovedWaves
		}
	}
	for _, update := range stored.Updating {
		update.Superseded = update.Superseded || p.progress == fresh
		p.updating[update.Cluster] = update
	}
	members := make(map[string]bool, len(p.in.Members))
	for _, m := range p.in.Members {
		members[m.Name] = true
	}
	maps.DeleteFunc(p.updating, func(name string, _ v1alpha1.ClusterUpdate) bool { return !members[name] })
	p.current = p.firstOpenWave()
}

func (p *planner) retryWord() string {
	return p.in.Target + "/" + strconv.Itoa(int(p.progress.Retries)+1)
}

func (p *planner) firstOpenWave() int {
	if i := slices.IndexFunc(p.Waves, func(wave v1alpha1.Wave) bool { return !slices.Contains(p.progress.PassedWaves, wave.Name) }); i >= 0 && !p.progress.Complete {
		return i
	}
	p.progress.Complete = true
	return len(p.Waves)
}

func (p *planner) now() *metav1.Time { return new(metav1.NewTime(p.in.Now).Rfc3339Copy()) }

// isPast reports whether a time has come, and otherwise asks to be woken then.
func (p *planner) isPast(at time.Time) bool {
	if at.After(p.in.Now) {
		p.out.WakeAt = mhc.Earliest(p.out.WakeAt, at)
	}
	return !at.After(p.in.Now)
}

func (p *planner) isStopped() bool {
	return p.progress.Failure != nil && p.OnFailure != v1alpha1.FailureContinue && !p.progress.Complete
}

// isApproved asks no approval for going back to the last good revision.
func (p *planner) isApproved(wave int) bool {
	name := p.Waves[wave].Name
	return !p.Waves[wave].RequireApproval || p.Says(v1alpha1.ApproveAnnotation, p.in.Target, p.in.Target+"/"+name) ||
		!slices.Contains(p.progress.UnapprovedWaves, name) && (wave < p.current || p.in.Target == p.in.LastGood)
}

// hand gives the revision to every member whose turn it is, and tells the others what they wait for.
func (p *planner) hand() {
	limit := p.limit(len(p.in.Members))
	for _, m := range p.in.Members {
		order := p.out.Orders[m.Name]
		if order.Move == Start || order.Move == Revert || p.pin(m, order) || p.rollBackAlone(m, order) || m.Revision == p.in.Target {
			continue
		}
		*order = Order{}
		_, busy := p.updating[m.Name]
		switch excuse := excuseOf(m); {
		case excuse != nil:
			order.Wait, order.Skipped = excuse, true
		case m.First:
			p.install(m, order)
		default:
			if order.Wait = p.turnOf(m); order.Wait == nil && !busy && len(p.updating) >= limit {
				order.Wait = new(condition.Progressing.Because(v1alpha1.WaitingForTurnReason, "Waiting for another cluster's update to end: rollout.maxConcurrent is %d here", limit))
			}
			if order.Wait == nil {
				p.start(m, order)
				p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now()}
			}
		}
	}
}

// excuseOf says why the waves pass a member by, if they do. A first install is how a cluster comes to be reached at all.
func excuseOf(m *Member) *condition.State {
	if m.First {
		return cmp.Or(m.Held, m.Blocked)
	}
	return cmp.Or(m.Held, m.Unreachable, m.Blocked)
}

func (p *planner) pin(m *Member, order *Order) (pinned bool) {
	if m.Pin == nil {
		return false
	}
	if *order = (Order{Skipped: *m.Pin != p.in.Target, Settle: m.Change != nil}); *m.Pin != m.Revision {
		order.Move, order.Revision = Give, *m.Pin
	}
	return true
}

func (p *planner) start(m *Member, order *Order) {
	order.Move, order.Revision = Start, p.in.Target
	if m.Wave == p.current {
		p.progress.SoakingSince = nil
	}
}

// turnOf says what a member's update waits for, apart from room.
func (p *planner) turnOf(m *Member) *condition.State {
	switch {
	case m.Wave > p.current:
		return new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason, "It is in wave %s, and waits for wave %s", p.Waves[m.Wave].Name, p.Waves[p.current].Name))
	case !p.isApproved(m.Wave):
		p.out.State = new(condition.Stalled.Because(v1alpha1.WaitingForApprovalReason, "Wave %s needs approval for revision %s: %s",
			p.Waves[m.Wave].Name, p.in.Target, p.HowToSay(v1alpha1.ApproveAnnotation, p.in.Target+"/"+p.Waves[m.Wave].Name)))
		return new(condition.Progressing.Because(v1alpha1.WaitingForApprovalReason, "Its wave needs approval"))
	}
	// A cluster that is in the middle of a change may well be broken by it.
	if open, next := window.Check(p.MaintenanceWindows, p.in.Now); !open && !m.First && m.Change == nil {
		p.isPast(next)
		return new(condition.Progressing.Because(v1alpha1.WaitingForWindowReason, "Waiting for the maintenance window that opens on %s", window.Describe(next)))
	}
	return nil
}

// install is for a cluster that has nothing to lose, and so waits for no room and no window.
func (p *planner) install(m *Member, order *Order) {
	if p.progress.Complete || p.in.Target == p.in.LastGood {
		order.Move, order.Revision = Give, p.in.Target
		return
	}
	switch wait := p.turnOf(m); {
	// A cluster that is booting may need the add-on to come up at all.
	case wait == nil || p.in.LastGood == "" && m.Booting:
		p.start(m, order)
	default:
		order.Wait = wait
		p.giveLastGood(m, order)
	}
}

func (p *planner) giveLastGood(m *Member, order *Order) {
	if m.Revision == "" && p.in.LastGood != "" {
		order.Move, order.Revision = Give, p.in.LastGood
	}
}

// passWave reports whether the current wave has just passed.
func (p *planner) passWave() bool {
	if p.progress.Complete || len(p.in.Members) == 0 {
		return false
	}
	wave := p.Waves[p.current]
	t := p.tally()
	switch {
	case t.pending > 0:
		return false
	case t.checked == 0 && !p.mayPassUnchecked(t):
		return false
	case len(t.watched) > 0 && wave.Soak.Or(0) > 0 && !p.hasSoaked(t.watched):
		return false
	}
	// Its clusters may yet come, as in a move.
	if !p.isApproved(p.current) {
		p.progress.UnapprovedWaves = append(p.progress.UnapprovedWaves, wave.Name)
	}
	p.progress.PassedWaves, p.progress.SoakingSince = append(p.progress.PassedWaves, wave.Name), nil
	return true
}

// tally is how the current wave stands.
type tally struct {
	members, pending, checked int
	// watched are those that got the revision in this attempt, and have passed their gates.
	watched []*Member
}

func (p *planner) tally() (t tally) {
	for _, update := range p.updating {
		if !update.Superseded {
			t.pending++
		}
	}
	for _, m := range p.in.Members {
		if m.Wave != p.current {
			continue
		}
		t.members++
		switch order := p.out.Orders[m.Name]; {
		case slices.Contains(p.progress.PassedOver, m.Name):
			t.checked++
		case order.Skipped || m.Held != nil || m.Pin != nil:
		case m.First && !m.isReady():
			// Only where nothing is known of the revision is a first install waited for, and not for ever.
			started := order.Move == Stay && m.Revision == p.in.Target && m.Change != nil
			if p.in.LastGood == "" && !m.Booting && m.Unreachable == nil && (!started || !p.isPast(m.Change.StartedAt.Add(p.timeout()))) {
				t.pending++
			}
		case order.Move != Stay || m.Revision != p.in.Target || m.Change != nil && !p.passesGates(m):
			t.pending++
		case m.isReady():
			if t.checked++; m.Change != nil {
				t.watched = append(t.watched, m)
			}
		}
	}
	return t
}

// mayPassUnchecked is true where the wave would protect nothing, or a person says so.
func (p *planner) mayPassUnchecked(t tally) bool {
	wave, word := p.Waves[p.current], p.in.Target+"/skip-"+p.Waves[p.current].Name
	awaits := func(isUpdate bool) bool {
		return slices.ContainsFunc(p.in.Members, func(m *Member) bool {
			return m.Wave > p.current && m.Revision != p.in.Target && (!m.First || !isUpdate)
		})
	}
	switch {
	case p.Says(v1alpha1.ConfirmAnnotation, word), p.in.Target == p.in.LastGood, t.members == 0 && !awaits(true):
		return true
	case t.members == 0:
		p.out.State = new(condition.Stalled.Because(v1alpha1.WaveUncheckedReason, "Wave %s has no cluster, so the revision cannot be tried: correct its clusterSelector or, to go on without it: %s",
			wave.Name, p.HowToSay(v1alpha1.ConfirmAnnotation, word)))
	case awaits(false):
		p.out.State = cmp.Or(p.out.State, new(condition.Progressing.Because(v1alpha1.WaveUncheckedReason,
			"No cluster of wave %s has been checked, so later waves wait: see status.notReady and status.rollout.skipped. To go on without it: %s", wave.Name, p.HowToSay(v1alpha1.ConfirmAnnotation, word))))
	}
	return false
}

func (p *planner) hasSoaked(watched []*Member) bool {
	wave := p.Waves[p.current]
	p.progress.SoakingSince = cmp.Or(p.progress.SoakingSince, new(metav1.NewTime(p.in.Now.Add(time.Second-1)).Rfc3339Copy()))
	end := p.progress.SoakingSince.Add(wave.Soak.Or(0))
	p.out.State = new(condition.Progressing.Because(v1alpha1.SoakingReason, "Wave %s has revision %s, and is watched until %s", wave.Name, p.in.Target, end.UTC().Format(time.RFC3339)))
	if !p.isPast(end) {
		return false
	}
	soaked := true
	for _, m := range watched {
		soaked = p.isSeenAfter(m, end) && soaked
	}
	return soaked
}

func (p *planner) finish() {
	allReady := len(p.in.Members) > 0
	for _, m := range p.in.Members {
		p.settle(m, p.out.Orders[m.Name])
		allReady = allReady && m.Revision == p.in.Target && m.isReady()
	}
	// Under Continue, a revision is good only once the clusters that failed have come round.
	if p.progress.Complete && (p.progress.Failure == nil || allReady) && (allReady || slices.ContainsFunc(p.in.Members, func(m *Member) bool { return m.Revision == p.in.Target && m.isReady() })) {
		p.out.LastGood = p.in.Target
	}
	p.progress.Updating = nil
	for _, name := range slices.Sorted(maps.Keys(p.updating)) {
		p.progress.Updating = append(p.progress.Updating, p.updating[name])
	}
	if p.out.Progress = p.progress; !p.progress.Complete {
		p.out.Wave = p.Waves[p.current].Name
	}
}
