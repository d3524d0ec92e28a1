package budget

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// ledger lists one Remediation.
type ledger struct {
	client.Client
	incident v1alpha1.Remediation
}

func (l *ledger) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*v1alpha1.RemediationList).Items = []v1alpha1.Remediation{l.incident}
	return nil
}

func TestAdmissionBelievesItsOwnWriteOnlyWhileTheHubHasIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		backedUp := v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 1}}
		admitted := v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 2}}
		live := &ledger{incident: admitted}
		r := &Reconciler{Hub: &state.Hub{Client: inputs.NewClient(&ledger{incident: backedUp}, live, clock.RealClock{}), Live: live, Clock: clock.RealClock{}}}
		for range 4 {
			g.Expect(r.incidents(t.Context())).To(ConsistOf(&admitted), "the cache is only behind")
			time.Sleep(bookTrustedFor)
		}

		live.incident = backedUp
		g.Expect(r.incidents(t.Context())).Error().NotTo(HaveOccurred())
		time.Sleep(bookTrustedFor)
		g.Expect(r.incidents(t.Context())).To(ConsistOf(&backedUp), "a restore has lost the write")
	})
}
