package budget

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// fixture is a hub with one policy. By default each of its clusters has ten nodes.
type fixture struct {
	fleet  Fleet
	policy *v1alpha1.RemediationPolicy
	nodes  map[Level]int
}

// newFixture takes the fields of the policy's spec, as YAML.
func newFixture(g Gomega, spec string) *fixture {
	f := &fixture{
		policy: &v1alpha1.RemediationPolicy{},
		nodes:  map[Level]int{LevelCluster: 10, LevelFailureDomain: 6, LevelTotal: 30},
	}
	g.Expect(yaml.UnmarshalStrict([]byte("{mode: Enforce, "+spec+"}"), &f.policy.Spec)).To(Succeed())

	f.fleet = Fleet{
		Now:       time.Unix(1e9, 0),
		Ceiling:   Ceiling{Concurrent: 100, PerHour: 100},
		Policies:  map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy{{}: f.policy},
		Nodes:     func(scope Scope) int { return f.nodes[scope.Level] },
		ResumedAt: func(types.NamespacedName) time.Time { return time.Time{} },
	}
	return f
}

func (f *fixture) passTime(d time.Duration) { f.fleet.Now = f.fleet.Now.Add(d) }

// open opens an incident a second after the last. Its name is its cluster and its number, such as a0 or b1.
func (f *fixture) open(cluster string, actions ...v1alpha1.Action) *v1alpha1.Remediation {
	f.passTime(time.Second)
	incident := &v1alpha1.Remediation{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s%d", cluster, len(f.fleet.Incidents))},
		Spec: v1alpha1.RemediationSpec{
			ClusterName:     cluster,
			Mode:            v1alpha1.ModeEnforce,
			DetectedAt:      metav1.NewTime(f.fleet.Now),
			AwaitsAdmission: true,
		},
	}
	for _, action := range actions {
		incident.Spec.Plan.Steps = append(incident.Spec.Plan.Steps, v1alpha1.RepairStep{Action: action})
	}
	f.fleet.Incidents = append(f.fleet.Incidents, incident)
	return incident
}

// admit runs a round and stores its decisions. For each incident that waited, it returns the admitted action, or "REASON: MESSAGE".
func (f *fixture) admit() map[string]string {
	answers := map[string]string{}
	for _, decision := range Admit(f.fleet).Decisions {
		name := decision.Incident.Name
		if decision.Reason == "" {
			answers[name] = string(decision.Incident.Spec.RunningStep().Action)
		} else {
			answers[name] = decision.Reason + ": " + decision.Message
		}

		for _, incident := range f.fleet.Incidents {
			if incident.Name == name {
				*incident = *decision.Incident
			}
		}
	}
	return answers
}

func (f *fixture) end(incident *v1alpha1.Remediation, outcome v1alpha1.Outcome) {
	incident.Spec.Outcome = outcome
	incident.Spec.EndedAt = new(metav1.NewTime(f.fleet.Now))
	incident.Spec.Slot = ""
	incident.Spec.AwaitsAdmission = false
}
