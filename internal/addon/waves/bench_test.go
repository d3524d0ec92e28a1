package waves

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// largeUpdate is a new revision for clusters that are ready. Their names have 30 characters, and come in no order, as from a cache.
func largeUpdate(clusters int, onFailure v1alpha1.FailureAction) Input {
	settings := NewSettings(v1alpha1.Rollout{OnFailure: onFailure}, v1alpha1.AddonReference{}, nil)
	in := Input{Settings: settings, Now: time.Unix(1e9, 0), Target: "new", LastGood: good}
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(clusters) { //nolint:gosec // It must repeat.
		name := fmt.Sprintf("tenant-%05d/production-%06d", i/10, i)
		in.Members = append(in.Members, &Member{Name: name, Revision: good, Report: condition.State{Phase: condition.Ready}})
	}
	return in
}

// planned stores a plan's progress, and puts the members that it starts on trial with this verdict.
func planned(in Input, verdict v1alpha1.Verdict) Input {
	out := Plan(in)
	in.Progress = out.Progress
	now := metav1.NewTime(in.Now)
	for _, m := range in.Members {
		if order := out.Orders[m.Name]; order.Move == Start {
			m.Revision = order.Revision
			m.Report.Phase = condition.Progressing
			m.Change = &v1alpha1.Change{StartedAt: now, CheckAt: &now, DueAt: metav1.NewTime(now.Add(time.Hour))}
			m.Gates = gate.Results{Ready: v1alpha1.GateResult{Name: v1alpha1.ReadyGate, Verdict: verdict, At: now}}
		}
	}
	return in
}

func BenchmarkPlan(b *testing.B) {
	stages := []struct {
		name  string
		input func(clusters int) Input
	}{
		{"FirstInstall", func(clusters int) Input {
			in := largeUpdate(clusters, v1alpha1.FailureHalt)
			in.LastGood = ""
			for _, m := range in.Members {
				*m = Member{Name: m.Name, FirstInstall: true}
			}
			return in
		}},
		{"Update", func(clusters int) Input {
			return planned(largeUpdate(clusters, v1alpha1.FailureHalt), v1alpha1.VerdictUnknown)
		}},
		{"MassFailure", func(clusters int) Input {
			in := largeUpdate(clusters, v1alpha1.FailureContinue)
			for range 3 {
				in = planned(in, v1alpha1.VerdictFail)
			}
			return in
		}},
		{"Rollback", func(clusters int) Input {
			return planned(largeUpdate(clusters, v1alpha1.FailureRollback), v1alpha1.VerdictFail)
		}},
	}
	for _, stage := range stages {
		for _, clusters := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", stage.name, clusters), func(b *testing.B) {
				in := stage.input(clusters)
				b.ReportAllocs()
				for b.Loop() {
					Plan(in)
				}
			})
		}
	}
}

func BenchmarkPlanRemoval(b *testing.B) {
	for _, clusters := range []int{1000, 10000} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			in := largeUpdate(clusters, v1alpha1.FailureHalt)
			removal := Removal{Settings: in.Settings, Now: in.Now, Deletes: true}
			for _, m := range in.Members {
				removal.Leavers = append(removal.Leavers, &Leaver{Name: m.Name, DecidedAt: in.Now})
			}
			b.ReportAllocs()
			for b.Loop() {
				PlanRemoval(removal)
			}
		})
	}
}

func TestAnUpdateOfFiftyThousandClustersFitsIntoEtcd(t *testing.T) {
	const etcdLimit = 1536 << 10
	g := NewWithT(t)

	stored, err := json.Marshal(Plan(largeUpdate(50000, v1alpha1.FailureHalt)).Progress)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(stored)).To(BeNumerically("<", etcdLimit*2/3))
}
