package budget

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestABookForgetsALostWriteWhenItIsFilledAgain(t *testing.T) {
	g := NewWithT(t)
	restored := []*v1alpha1.Remediation{{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 1}}}
	lost := &v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{UID: "a", Generation: 2}}

	var book Book
	book.Fill(restored)
	book.Record(lost)
	incidents, _ := book.Overlay(restored)
	g.Expect(incidents).To(ConsistOf(lost))
	g.Expect(book.IsAhead()).To(BeTrue())

	book.Fill(restored)
	incidents, _ = book.Overlay(restored)
	g.Expect(incidents).To(Equal(restored))
	g.Expect(book.IsAhead()).To(BeFalse())
}
