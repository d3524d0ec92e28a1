package steps

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func TestAStepSaysWhenItTimesOutAndHowToSkipIt(t *testing.T) {
	const (
		drain      = v1alpha1.ActionDrain
		powerCycle = v1alpha1.ActionPowerCycle
		replace    = v1alpha1.ActionReplace
		skipDrain  = "fleetwright repair next -n team incident --step Drain"
		skipCycle  = "fleetwright repair next -n team incident --step PowerCycle"
		end        = "fleetwright repair end -n team incident"
	)
	refusal := Failure{Reason: v1alpha1.StepFailingReason, Message: "The BMC refuses" + strings.Repeat(", and says why", 100)}
	failFor := func(age time.Duration) func(*fixture) {
		return func(f *fixture) {
			f.admit(age)
			f.powerError = refusal
		}
	}
	drainFor := func(age time.Duration) func(*fixture) {
		return func(f *fixture) {
			f.admit(age)
			f.pods = []string{"ml/job"}
		}
	}

	tests := []struct {
		name     string
		plan     []v1alpha1.Action
		arrange  func(*fixture)
		deadline time.Time
		says     string
		command  string
	}{
		{
			name: "a step that fails", plan: []v1alpha1.Action{powerCycle, replace}, arrange: failFor(time.Minute),
			deadline: now.Add(29 * time.Minute), says: "PowerCycle times out at 2030-01-01T12:29:00Z, and then Replace follows", command: skipCycle,
		},
		{
			name: "a step that gives its slot back", plan: []v1alpha1.Action{powerCycle, replace}, arrange: failFor(5 * time.Minute),
			deadline: now.Add(25 * time.Minute), says: "times out at 2030-01-01T12:25:00Z", command: skipCycle,
		},
		{
			name: "a later try, which has the deadline of the first", plan: []v1alpha1.Action{powerCycle, replace},
			arrange: func(f *fixture) {
				failFor(time.Second)(f)
				f.incident.Spec.Setback = &v1alpha1.Setback{Since: *ago(20 * time.Minute), Count: 1}
			},
			deadline: now.Add(10 * time.Minute), says: "times out at 2030-01-01T12:10:00Z", command: skipCycle,
		},
		{
			name: "the last remedy", plan: []v1alpha1.Action{powerCycle}, arrange: failFor(time.Minute),
			deadline: now.Add(29 * time.Minute), says: "goes on even after its timeout", command: end,
		},
		{
			name: "a step that cannot start", plan: []v1alpha1.Action{drain, powerCycle},
			arrange: func(f *fixture) { f.powerError = refusal },
			says:    "tried until it works", command: end,
		},
		{
			name: "a drain that is blocked", plan: []v1alpha1.Action{drain, replace}, arrange: drainFor(time.Minute),
			deadline: now.Add(29 * time.Minute), says: "Drain goes on even after its timeout, at 2030-01-01T12:29:00Z", command: skipDrain,
		},
		{
			name: "a drain that is overdue", plan: []v1alpha1.Action{drain, replace}, arrange: drainFor(time.Hour),
			says: "has passed its timeout", command: skipDrain,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			f := newFixture(tt.plan...)
			f.incident.Namespace = "team"
			f.incident.Name = "incident"
			tt.arrange(f)

			wait, err := f.advance(t.Context())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(wait.Deadline).To(Equal(tt.deadline))
			g.Expect(condition.Clip(wait.Message)).To(And(ContainSubstring(tt.says), HaveSuffix(tt.command)))
		})
	}
}

func TestASmallControlPlaneNamesTheStepToApprove(t *testing.T) {
	g := NewWithT(t)
	f := newFixture(v1alpha1.ActionDrain, v1alpha1.ActionReplace)
	f.machine.Labels[clusterv1.MachineControlPlaneLabel] = ""

	wait, err := f.advance(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(wait.AwaitedApproval).To(Equal(v1alpha1.ActionDrain))
	g.Expect(wait.Message).To(MatchRegexp("fleetwright repair approve .* --step Drain$"))
}
