package budget

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// oneIncidentClient lists one Remediation.
type oneIncidentClient struct {
	client.Client
	incident v1alpha1.Remediation
}

func (c *oneIncidentClient) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*v1alpha1.RemediationList).Items = []v1alpha1.Remediation{c.incident}
	return nil
}

func TestAdmissionBelievesItsOwnWriteOnlyWhileTheHubHasIt(t *testing.T) {
	g := NewWithT(t)
	backedUp := v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 1}}
	admitted := v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 2}}
	cached := &oneIncidentClient{incident: backedUp}
	live := &oneIncidentClient{incident: admitted}
	clock := clocktesting.NewFakeClock(time.Now())
	r := &Reconciler{hub: &state.Hub{Client: inputs.NewClient(cached, live, clock), Live: live, Clock: clock}}

	for range 4 {
		g.Expect(r.listIncidents(t.Context())).To(ConsistOf(&admitted), "the cache is only behind")
		clock.Step(ownWritesTrustedFor)
	}

	live.incident = backedUp
	g.Expect(r.listIncidents(t.Context())).Error().NotTo(HaveOccurred())
	clock.Step(ownWritesTrustedFor)
	g.Expect(r.listIncidents(t.Context())).To(ConsistOf(&backedUp), "a restore has lost the write")
}
