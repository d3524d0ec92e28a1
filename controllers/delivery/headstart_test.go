package delivery

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
)

func TestAHeadStartEndsAtALullOrAtItsLimitAndNeverComesBack(t *testing.T) {
	for connecting, lasts := range map[time.Duration]time.Duration{0: lull, 10 * time.Second: 10*time.Second + lull, time.Hour: longestHeadStart} {
		synctest.Test(t, func(t *testing.T) {
			g, started, released := NewWithT(t), time.Now(), make(chan time.Time, 2)
			h := &headStart{release: func(ctrl.Request) { released <- time.Now() }}
			h.noteProgress()
			g.Expect(h.park(ctrl.Request{})).To(BeTrue())
			for time.Since(started) < connecting {
				time.Sleep(lull / 2)
				h.noteProgress()
			}
			g.Expect((<-released).Sub(started)).To(Equal(lasts))
			h.noteProgress()
			g.Expect(h.park(ctrl.Request{})).To(BeFalse())
		})
	}
}
