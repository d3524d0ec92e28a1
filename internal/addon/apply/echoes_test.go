package apply

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

func TestOnlyWhatAPassHasNotSeenIsNews(t *testing.T) {
	const slot = "app"
	configMaps := topic{onlyMetadata: true}
	object := func(uid types.UID, generation int64) *observation {
		return &observation{uid: uid, slot: slot, generation: generation}
	}
	ofOtherSlot := &observation{uid: "z", slot: "other"}

	tests := []struct {
		name string
		// event is nil if the watch has listed, and list is nil if it is broken.
		event  *observation
		list   []*observation
		isNews bool
	}{
		{name: "an echo", event: object("a", 1)},
		{name: "a change", event: object("a", 2), isNews: true},
		{name: "an object that was made again", event: object("c", 1), isNews: true},
		{name: "the same list", list: []*observation{object("a", 1), object("b", 1), ofOtherSlot}},
		{name: "a list with a change", list: []*observation{object("a", 1), object("b", 2)}, isNews: true},
		{name: "a list that lacks an object", list: []*observation{object("a", 1), ofOtherSlot}, isNews: true},
		{name: "a list with a further object", list: []*observation{object("a", 1), object("b", 1), object("c", 1)}, isNews: true},
		{name: "an object that has gone to another slot", list: []*observation{object("a", 1), {uid: "b", slot: "other", generation: 1}}, isNews: true},
		{name: "a broken watch", isNews: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g := NewWithT(t)
			e := &echoes{slots: map[string]*slotEchoes{}, list: func(topic) ([]*observation, bool) { return tt.list, tt.list != nil }}
			hear := func() bool {
				if tt.event != nil {
					return e.isNews(slot, tt.event)
				}
				return e.isListNews(slot, configMaps)
			}
			g.Expect(hear()).To(BeTrue(), "before any pass")

			e.beginPass(slot)
			g.Expect(hear()).To(BeFalse(), "it is held back")
			seen := &sight{
				objects: map[types.UID]*observation{"a": object("a", 1), "b": object("b", 1)},
				counts:  map[topic]int{configMaps: 2},
			}
			g.Expect(e.endPass(slot, seen)).To(Equal(tt.isNews), "during a pass")
			g.Expect(hear()).To(Equal(tt.isNews), "after a pass")

			e.beginPass(slot)
			hear()
			g.Expect(e.endPass(slot, nil)).To(BeTrue(), "during a pass that failed")
		})
	}
}

func TestTheStepsOfARollingWorkloadShareAPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		const slot = "app"
		daemonSet := func(state readiness.State, message string) *observation {
			return &observation{uid: "a", slot: slot, status: readiness.Status{State: state, Message: message, Workload: &readiness.Workload{}}}
		}
		passes := make(chan string, 10)
		e := &echoes{slots: map[string]*slotEchoes{}, changed: func(slot string) { passes <- slot }}
		runPass := func(excusesNodes bool) {
			e.beginPass(slot)
			e.endPass(slot, &sight{objects: map[types.UID]*observation{"a": daemonSet(readiness.InProgress, "1/9")}, excusesNodes: excusesNodes})
		}

		runPass(false)
		g.Expect(e.isNews(slot, daemonSet(readiness.InProgress, "2/9"))).To(BeFalse())
		g.Expect(e.isNews(slot, daemonSet(readiness.InProgress, "3/9"))).To(BeFalse())
		time.Sleep(2 * progressDelay)
		g.Expect(passes).To(HaveLen(1))

		edited := daemonSet(readiness.InProgress, "4/9")
		edited.generation++
		g.Expect(e.isNews(slot, edited)).To(BeTrue())
		g.Expect(e.isNews(slot, daemonSet(readiness.Ready, ""))).To(BeTrue())

		runPass(true)
		g.Expect(e.isNews(slot, daemonSet(readiness.InProgress, "8/9"))).To(BeTrue(), "the ninth node may be down")
	})
}
