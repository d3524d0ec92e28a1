package waves

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const good = "good"

// site is the truth about one cluster. Its Member is what the hub has.
type site struct {
	Member
	nodes   *v1alpha1.NodeReport
	offline bool
	// runs is the revision that has been applied, since appliedAt.
	runs      string
	appliedAt time.Time
	// unchecked is set from when it is handed a revision until it is ready at it, or has dropped out.
	unchecked bool
}

// revision says what it does to each cluster: "never" gets ready, or "sickens" nodes after 20s.
type revision map[string]string

type fleet struct {
	random    *rand.Rand
	in        Input
	sites     []*site
	revisions map[string]revision
	limit     int
	// violations are the promises that were broken, and failures how often a gate failed.
	violations []string
	failures   int
}

func (f *fleet) chance(percent int) bool { return f.random.IntN(100) < percent }

func newFleet(seed uint64) *fleet {
	f := &fleet{random: rand.New(rand.NewPCG(seed, 0)), revisions: map[string]revision{}} //nolint:gosec // It must repeat.
	f.limit = 1 + f.random.IntN(3)
	onFailure := []v1alpha1.FailureAction{"", "Halt", "Rollback"}[f.random.IntN(3)]
	rollout := v1alpha1.Rollout{MaxConcurrent: new(intstr.FromInt(f.limit)), Timeout: "2m", OnFailure: onFailure}
	for i := range f.random.IntN(3) {
		rollout.Waves = append(rollout.Waves, v1alpha1.Wave{Name: fmt.Sprint("w", i), Soak: "1m"})
	}
	f.in = Input{Settings: NewSettings(rollout, v1alpha1.AddonReference{}, nil), Now: time.Unix(1e9, 0), Target: good, LastGood: good}
	for i := range len(f.in.Settings.Waves) + f.random.IntN(6) {
		f.sites = append(f.sites, &site{Member: Member{Name: fmt.Sprint("c", i), Wave: i % len(f.in.Settings.Waves), Revision: good}, runs: good})
	}
	return f
}

func (f *fleet) change(harmful bool) {
	id, effects := fmt.Sprint("r", len(f.revisions)), revision{}
	for _, s := range f.sites {
		if harmful && f.chance(40) {
			effects[s.Name] = []string{"never", "sickens"}[f.random.IntN(2)]
		}
	}
	f.revisions[id], f.in.Target = effects, id
}

func (f *fleet) isSick(s *site) bool {
	return f.revisions[s.runs][s.Name] == "sickens" && f.in.Now.Sub(s.appliedAt) >= 20*time.Second
}

// deliver is the delivery controller's look at one cluster.
func (f *fleet) deliver(s *site) {
	s.Unreachable = nil
	s.nodes = nil
	if s.offline {
		s.Report = condition.Unknown.Because(v1alpha1.ClusterUnreachableReason, "offline")
		s.unchecked = false
		s.Unreachable = new(s.Report)
		return
	}
	if s.runs != s.Revision {
		s.runs, s.appliedAt = s.Revision, f.in.Now
	}
	s.Report = condition.State{Phase: condition.Ready}
	s.Applied = true
	isStarting := f.in.Now.Sub(s.appliedAt) < 10*time.Second
	if isStarting || f.revisions[s.runs][s.Name] == "never" {
		s.Report.Phase = condition.Progressing
	} else {
		s.unchecked = false
	}
	if s.Change != nil {
		s.nodes = &v1alpha1.NodeReport{}
		if f.isSick(s) {
			s.nodes.Sickened = 1
			s.nodes.SickenedAt = new(metav1.NewTime(s.appliedAt.Add(20 * time.Second)))
		}
	}
}

func (f *fleet) judge(s *site) gate.Results {
	if s.Change == nil {
		return gate.Results{}
	}
	clusterAddon := &v1alpha1.ClusterAddon{Spec: v1alpha1.ClusterAddonSpec{Change: s.Change}}
	clusterAddon.Status.Nodes = s.nodes
	if s.hasReport() {
		s.Report.Set(&clusterAddon.Status.Conditions, clusterAddon.Generation)
	}
	return gate.Judge(&f.in.Settings.Rollout, clusterAddon, f.in.Now)
}

// step lets time pass, which is long if the manager was down, and then plans. Statuses may be stale, and writes may fail.
func (f *fleet) step(calm bool) {
	f.in.Now = f.in.Now.Add(10 * time.Second)
	if !calm && f.chance(5) {
		f.in.Now = f.in.Now.Add(10 * time.Minute)
	}
	f.in.Members = nil
	for _, s := range f.sites {
		s.offline = !calm && ((s.offline && f.chance(80)) || f.chance(1))
		if calm || f.chance(60) {
			f.deliver(s)
		}
		s.Unproven = s.Revision != f.in.LastGood && s.Revision != good
		s.CanRevert = s.Change != nil
		s.Gates = f.judge(s)
		f.in.Members = append(f.in.Members, &s.Member)
	}
	before := f.in.Progress
	out := Plan(f.in)
	f.checkWaves(before, out)
	f.in.Progress, f.in.LastGood = out.Progress, out.LastGood
	for _, s := range f.sites {
		if calm || !f.chance(10) {
			f.carryOut(s, out.Orders[s.Name])
		}
	}
}

func (f *fleet) carryOut(s *site, order *Order) {
	now := metav1.NewTime(f.in.Now)
	switch {
	case order.Move == Start:
		if order.Revision == f.in.Target {
			f.checkStart(s)
		}
		s.Change = &v1alpha1.Change{StartedAt: now, DueAt: metav1.NewTime(now.Add(3 * time.Minute)), From: &v1alpha1.SlotContent{Revision: s.Revision}}
		s.Revision = order.Revision
		s.Applied = false
		s.unchecked = order.Revision == f.in.Target
	case order.Move == Revert:
		s.Revision, s.Change = s.Change.From.Revision, nil
	case order.EndChange:
		s.Change = nil
	case order.Recheck:
		s.Change.CheckAt = &now
	default:
		return
	}
	s.Report, s.nodes = condition.State{}, nil
}

func (f *fleet) violate(format string, args ...any) {
	f.violations = append(f.violations, fmt.Sprintf(format, args...))
}

func (f *fleet) checkStart(s *site) {
	busy := 1
	for _, other := range f.sites {
		if other != s && other.unchecked && other.Revision == f.in.Target {
			busy++
		}
	}
	switch progress := f.in.Progress; {
	case busy > f.limit:
		f.violate("%s exceeds maxConcurrent: %d of %d", s.Name, busy, f.limit)
	case progress.Failure != nil && (!progress.Complete || slices.Contains(progress.PassedOver, s.Name)):
		f.violate("%s is started after a failure", s.Name)
	case !progress.Complete && s.Wave > len(progress.PassedWaves):
		f.violate("%s is started before its wave", s.Name)
	}
}

// checkWaves holds a wave that has just passed against the truth.
func (f *fleet) checkWaves(before *v1alpha1.RolloutProgress, out Output) {
	passed := 0
	if before != nil && before.Revision == f.in.Target {
		passed = len(before.PassedWaves)
		if before.Failure == nil && out.Progress.Failure != nil {
			f.failures++
		}
	}
	for wave := passed; wave < len(out.Progress.PassedWaves) && f.in.Target != good; wave++ {
		tried := false
		for _, s := range f.sites {
			if s.Wave != wave || s.runs != f.in.Target {
				continue
			}
			tried = true
			// Only a soak can find what takes time to show.
			effect := f.revisions[s.runs][s.Name]
			mustBeFound := effect == "never" || (effect == "sickens" && f.in.Settings.Waves[wave].Soak != "")
			if s.Revision == s.runs && mustBeFound {
				f.violate("wave %d passes a failed gate: %s %s", wave, s.Name, effect)
			}
		}
		if !tried {
			f.violate("wave %d passes though no cluster was checked", wave)
		}
	}
}

func TestThePlannerNeverExceedsMaxConcurrentOrPassesAFailedGate(t *testing.T) {
	g := NewWithT(t)
	var failures, stragglers int
	for seed := range uint64(2000) {
		f := newFleet(seed)
		f.change(true)
		for range 80 {
			if f.chance(2) {
				f.change(f.chance(60))
			}
			f.step(false)
		}
		for range 40 {
			f.step(true)
		}
		if f.in.Progress.Failure != nil && f.in.Settings.OnFailure == v1alpha1.FailureRollback {
			// Once every wave has passed, only a cluster that caught up and failed goes back.
			g.Expect(f.sites).To(HaveEach(Satisfy(func(s *site) bool {
				return s.runs != f.in.Target || f.in.Progress.Complete && f.revisions[s.runs][s.Name] != "never" && s.Name != f.in.Progress.Failure.Cluster
			})), "seed %d is not rolled back", seed)
			if f.in.Progress.Complete {
				stragglers++
			}
		}
		f.change(false)
		for range 100 {
			f.step(true)
		}
		g.Expect(f.violations).To(BeEmpty(), "seed %d", seed)
		g.Expect(f.in.LastGood).To(Equal(f.in.Target), "seed %d: a good revision must get through", seed)
		g.Expect(slices.IndexFunc(f.sites, func(s *site) bool { return s.runs != f.in.Target || s.Change != nil })).To(Equal(-1), "seed %d", seed)
		failures += f.failures
	}
	g.Expect(failures).To(BeNumerically(">", 500), "too few histories have a gate that fails")
	g.Expect(stragglers).NotTo(BeZero(), "no history has a cluster that catches up and fails")
}
