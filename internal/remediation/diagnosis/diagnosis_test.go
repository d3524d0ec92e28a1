package diagnosis

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

const gpuFault = v1alpha1.GPUFaultCondition

// worker returns a Machine of a MachineSet, whose Node's GPUFault has had this status for a minute.
func worker(name string, status corev1.ConditionStatus) Subject {
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		Name:            name,
		OwnerReferences: []metav1.OwnerReference{{Kind: "MachineSet", Name: "workers", Controller: new(true)}},
	}}
	machine.Spec.ProviderID = "test://" + name

	node := &corev1.Node{}
	if status != "" {
		since := metav1.NewTime(now.Add(-time.Minute))
		node.Status.Conditions = []corev1.NodeCondition{{Type: gpuFault, Status: status, LastTransitionTime: since}}
	}
	return Subject{Subject: mhc.Subject{Machine: machine, Node: node}, NodeName: name}
}

// inputWithRule returns a cluster whose policy has one rule, which is given as YAML.
func inputWithRule(g Gomega, rule string, subjects ...Subject) Input {
	rules := make([]v1alpha1.RepairRule, 1)
	g.Expect(yaml.UnmarshalStrict([]byte(rule), &rules[0])).To(Succeed())
	return Input{Cluster: &clusterv1.Cluster{}, Rules: rules, Subjects: subjects, Now: now}
}

func TestWhenASignalIsACause(t *testing.T) {
	tests := []struct {
		name         string
		when         string
		status       corev1.ConditionStatus
		doubt        string
		wantCause    bool
		wantNotClear string
		wantDeadline time.Time
	}{
		{name: "True", status: corev1.ConditionTrue, wantCause: true, wantNotClear: "GPUFault is present"},
		{name: "False", status: corev1.ConditionFalse},
		{name: "Unknown", status: corev1.ConditionUnknown, wantNotClear: "The Node's condition GPUFault is Unknown"},
		{name: "missing", wantNotClear: "The Node has no condition GPUFault"},
		{name: "True for long enough", when: "for: 1m", status: corev1.ConditionTrue, wantCause: true, wantNotClear: "GPUFault is present"},
		{
			name:         "True, but not for long enough",
			when:         "for: 3m",
			status:       corev1.ConditionTrue,
			wantNotClear: "The Node's condition GPUFault is True",
			wantDeadline: now.Add(2 * time.Minute),
		},
		{name: "True, but not trusted", status: corev1.ConditionTrue, doubt: "it is old", wantNotClear: "GPUFault is not believed: it is old"},
		{name: "False, but not trusted", status: corev1.ConditionFalse, doubt: "it is old", wantNotClear: "GPUFault is not believed: it is old"},
		{name: "True on a Machine that the rule does not select", when: "machineSelector: {matchLabels: {a: b}}", status: corev1.ConditionTrue},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			in := inputWithRule(g, "when: {conditions: [GPUFault], "+tt.when+"}", worker("a", tt.status))
			in.WhyUntrusted = func(*corev1.Node, corev1.NodeConditionType) string { return tt.doubt }

			report := Diagnose(in)
			g.Expect(report.Findings["a"].Has(gpuFault)).To(Equal(tt.wantCause))
			g.Expect(report.Findings["a"].WhyNotClear(gpuFault)).To(Equal(tt.wantNotClear))
			g.Expect(report.Deadline).To(Equal(tt.wantDeadline))
		})
	}
}

func TestPlan(t *testing.T) {
	const ladder = "[{action: Drain}, {action: PowerCycle}, {action: Replace}]"
	tests := []struct {
		name          string
		steps         string
		repairs       int32
		hasNoOwner    bool
		isQuarantined bool
		want          string
	}{
		{name: "a first repair follows the rule", steps: ladder, want: ladder},
		{name: "a second repair follows the rule", steps: ladder, repairs: 1, want: ladder},
		{name: "a third repair keeps only the last remedy", steps: ladder, repairs: 2, want: "[{action: Drain}, {action: Replace}]"},
		{name: "a fourth repair quarantines the host", steps: ladder, repairs: 3, want: "[{action: Drain}, {action: Quarantine}]"},
		{
			name:    "the last remedy inherits the need for approval",
			steps:   "[{action: PowerCycle, requireApproval: true}, {action: Replace}]",
			repairs: 2,
			want:    "[{action: Replace, requireApproval: true}]",
		},
		{name: "a rule without a remedy never escalates", steps: "[{action: Cordon}]", repairs: 9, want: "[{action: Cordon}]"},
		{name: "a Machine without an owner gets no Replace", steps: ladder, hasNoOwner: true, want: "[{action: Drain}, {action: PowerCycle}]"},
		{name: "a quarantine outranks the rule", steps: ladder, isQuarantined: true, want: "[{action: Quarantine}]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			rule := "{when: {conditions: [GPUFault]}, steps: " + tt.steps + "}"
			subject := worker("a", corev1.ConditionTrue)
			if tt.hasNoOwner {
				subject.Machine.OwnerReferences = nil
			}
			in := inputWithRule(g, rule, subject)
			if tt.isQuarantined {
				in.Quarantined = sets.New("test://a")
			}
			var want []v1alpha1.RepairStep
			g.Expect(yaml.UnmarshalStrict([]byte(tt.want), &want)).To(Succeed())

			finding := Diagnose(in).Findings["a"]
			plan := finding.Plan(finding.Keys(), v1alpha1.HostLimits{}, tt.repairs)
			g.Expect(plan.Steps).To(Equal(want))
			g.Expect(plan.CannotReplace).To(Equal(tt.hasNoOwner))

			firstPlan := finding.Plan(finding.Keys(), v1alpha1.HostLimits{}, 0)
			g.Expect(plan.Digest).To(Equal(firstPlan.Digest), "an escalation must not look like an edit of the rule")
			g.Expect(in.Rules).To(Equal(inputWithRule(g, rule).Rules), "the policy must not be changed")
		})
	}
}

func TestAHostIsIdentifiedByItsUUIDUnlessAnotherNodeHasTheSame(t *testing.T) {
	const (
		own    = "4c4c4544-0042-3510-8052-b4c04f303233"
		shared = "4c4c4544-0042-3510-8052-b4c04f303234"
	)
	withUUID := func(name, uuid string) Subject {
		subject := worker(name, "")
		subject.Node.Status.NodeInfo.SystemUUID = uuid
		return subject
	}

	g := NewWithT(t)
	report := Diagnose(Input{Subjects: []Subject{withUUID("a", own), withUUID("b", shared), withUUID("c", shared), withUUID("d", "")}})
	g.Expect(report.Findings["a"].HostID).To(Equal(own))
	g.Expect(report.Findings["b"].HostID).To(Equal("test://b"))
	g.Expect(report.Findings["d"].HostID).To(Equal("test://d"))
}

func TestAwaitsApproval(t *testing.T) {
	tests := []struct {
		name       string
		isRequired bool
		annotation string
		want       bool
	}{
		{name: "the step requires none", want: false},
		{name: "nothing is approved", isRequired: true, want: true},
		{name: "another step is approved", isRequired: true, annotation: "Drain", want: true},
		{name: "the step is approved", isRequired: true, annotation: "Drain, replace", want: false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			incident := &v1alpha1.Remediation{}
			incident.Annotations = map[string]string{v1alpha1.ApproveAnnotation: tt.annotation}
			step := v1alpha1.RepairStep{Action: v1alpha1.ActionReplace, RequireApproval: tt.isRequired}
			NewWithT(t).Expect(AwaitsApproval(incident, step)).To(Equal(tt.want))
		})
	}
}

func TestOneSubjectAloneHasTheCausesOfAWholeDiagnosis(t *testing.T) {
	const own, shared, unused = "11111111-2222-4333-8444-555555555551", "11111111-2222-4333-8444-555555555552", "11111111-2222-4333-8444-555555555553"
	withUUID := func(name, uuid string, status corev1.ConditionStatus) Subject {
		subject := worker(name, status)
		subject.Node.Status.NodeInfo.SystemUUID = uuid
		return subject
	}
	g := NewWithT(t)
	in := inputWithRule(g, "when: {conditions: [GPUFault]}", withUUID("a", own, ""), withUUID("b", shared, ""), withUUID("c", shared, ""))
	in.Quarantined = sets.New(own, shared, unused)
	report := Diagnose(in)
	g.Expect(report.Findings["a"].Keys()).To(ConsistOf(v1alpha1.QuarantineCause))

	for name := range report.Findings {
		for _, uuid := range []string{own, shared, unused, ""} {
			live := withUUID(name, uuid, corev1.ConditionTrue)
			g.Expect(report.CauseKeys(live, now)).To(Equal(report.Rediagnose(live, now).Keys()), "%s with UUID %q", name, uuid)
		}
	}
}
