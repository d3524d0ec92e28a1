package budget

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestALostWriteIsForgottenAtTheNextFill(t *testing.T) {
	g := NewWithT(t)
	restored := []*v1alpha1.Remediation{{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 1}}}
	lost := &v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 2}}

	var ownWrites OwnWrites
	ownWrites.Fill(restored)
	ownWrites.Record(lost)
	incidents, _ := ownWrites.Overlay(restored)
	g.Expect(incidents).To(ConsistOf(lost))
	g.Expect(ownWrites.IsAhead()).To(BeTrue())

	ownWrites.Fill(restored)
	incidents, _ = ownWrites.Overlay(restored)
	g.Expect(incidents).To(Equal(restored))
	g.Expect(ownWrites.IsAhead()).To(BeFalse())
}
