package repair_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestAHostThatKeepsFailing(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	p.InstallRemediator()

	// Each new Machine lands on the same host.
	onHost := machines.MachineOptions{SystemUUID: string(uuid.NewUUID())}
	p.DeleteMachine(p.Workers[0])
	machine := p.AddWorker(onHost)
	p.Enforce(
		"hosts: {escalateAfter: 1, quarantineAfter: 2}",
		"breaker: {minNodes: 10}",
		"rules: [{when: {}, steps: ["+machines.RebootStep+", {action: Replace}]}]")

	// replace returns the steps of the Machine's incident, and moves on to the next Machine.
	replace := func() []string {
		failed := machine
		machine = p.ReplaceWhenAsked(failed, onHost)
		return machines.StepsOf(p.AwaitOutcome(failed, v1alpha1.OutcomeReplaced))
	}

	p.Step("gets every step the first time", func() {
		p.FailNode(machine)
		p.TimeOutReboot(machine)
		p.Expect(replace()).To(HaveExactElements("External TimedOut", "Replace Completed"))
	})

	p.Step("skips the first remedy the second time", func() {
		p.FailNode(machine)
		p.Expect(replace()).To(HaveExactElements("Replace Completed"))
	})

	p.Step("is quarantined the third time", func() {
		p.FailNode(machine)
		incident := p.AwaitIncident(machine, v1alpha1.QuarantinedReason)
		p.Expect(incident.Spec.Plan.Escalation).To(ContainSubstring("repairs number 2"))
	})

	p.Step("stays cordoned when its node recovers", func() {
		p.RecoverNode(machine)
		p.Consistently(p.Node(machine)).Should(machines.BeCordoned())

		p.Advance(10 * time.Minute)
		p.Consistently(p.Node(machine)).Should(machines.BeCordoned(), "healthyFor has passed")
	})

	p.Step("stays in quarantine under a new Machine", func() {
		p.DeleteMachine(machine)
		machine = p.AddWorker(onHost)

		p.AwaitIncident(machine, v1alpha1.QuarantinedReason)
		p.Expect(p.Node(machine)()).To(machines.BeCordoned())
	})

	p.Step("is released by a person, and keeps its history", func() {
		incident := p.AwaitIncident(machine, v1alpha1.QuarantinedReason)
		p.Annotate(incident, v1alpha1.ReleaseAnnotation, "true")
		p.AwaitOutcome(machine, v1alpha1.OutcomeReleased)
		p.Consistently(p.Node(machine)).ShouldNot(machines.BeCordoned())

		var records v1alpha1.HostRecordList
		p.Must(p.Hub.List(p.Ctx, &records, client.InNamespace(p.ID), client.MatchingFields{"spec.hostID": onHost.SystemUUID}))
		p.Expect(records.Items).To(HaveLen(1))
		record := records.Items[0].Spec
		p.Expect(record.QuarantinedAt).To(BeNil())
		p.Expect(record.Incidents).To(And(HaveLen(4), HaveEach(HaveField("ClusterName", p.Cluster.Name))))
	})
}
