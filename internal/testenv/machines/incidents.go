package machines

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// Incidents returns a poll of a subject's Remediations.
func (p *Pool) Incidents(subject client.Object) func() ([]v1alpha1.Remediation, error) {
	return func() ([]v1alpha1.Remediation, error) {
		var list v1alpha1.RemediationList
		err := p.f.Hub.List(p.f.Ctx, &list, client.InNamespace(p.f.ID))

		isOfOtherSubject := func(incident v1alpha1.Remediation) bool {
			return cmp.Or(incident.Spec.MachineName, incident.Spec.NodeName) != subject.GetName()
		}
		return slices.DeleteFunc(list.Items, isOfOtherSubject), err
	}
}

// AwaitIncident waits until one of a subject's incidents has this reason, and these parts in its
// message. It returns that incident.
func (p *Pool) AwaitIncident(subject client.Object, reason string, messageParts ...string) *v1alpha1.Remediation {
	p.f.T.Helper()
	isInState := ConsistOf(fixture.HaveReason(reason, messageParts...))

	var found *v1alpha1.Remediation
	p.f.Eventually(func() error {
		incidents, err := p.Incidents(subject)()
		if err != nil {
			return err
		}

		var seen []metav1.Condition
		for _, incident := range incidents {
			matches, _ := isInState.Match(incident.Status.Conditions)
			if matches {
				found = &incident
				return nil
			}
			seen = append(seen, incident.Status.Conditions...)
		}
		return fmt.Errorf("no incident of %s is %s %q: %+v", subject.GetName(), reason, messageParts, seen)
	}).Should(Succeed())
	return found
}

// AwaitOutcome is AwaitIncident for an incident that has ended.
func (p *Pool) AwaitOutcome(subject client.Object, outcome v1alpha1.Outcome, messageParts ...string) *v1alpha1.Remediation {
	p.f.T.Helper()
	return p.AwaitIncident(subject, string(outcome), messageParts...)
}

// IncidentReasons returns the reason of each incident in the test's namespace. It is empty for an incident with no status yet.
func (p *Pool) IncidentReasons() ([]string, error) {
	var list v1alpha1.RemediationList
	err := p.f.Hub.List(p.f.Ctx, &list, client.InNamespace(p.f.ID))

	reasons := make([]string, len(list.Items))
	for i, incident := range list.Items {
		for _, condition := range incident.Status.Conditions {
			reasons[i] = condition.Reason
		}
	}
	return reasons, err
}

// StepsOf lists an incident's steps as "action result". A running step is listed as "action".
func StepsOf(incident *v1alpha1.Remediation) []string {
	var steps []string
	for _, step := range incident.Spec.Steps {
		steps = append(steps, strings.TrimSpace(fmt.Sprint(step.Action, " ", step.Result)))
	}
	return steps
}
