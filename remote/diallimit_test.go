package remote

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/semaphore"
)

func TestADialThatHangsGivesUpItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		slots := semaphore.NewWeighted(maxConcurrentDials)
		acquire := func() func() {
			release, err := acquireDialSlot(t.Context(), slots)
			g.Expect(err).NotTo(HaveOccurred())
			return release
		}
		started := time.Now()

		for range 3 * maxConcurrentDials {
			release := acquire()
			release()
		}
		for range maxConcurrentDials {
			acquire()
		}
		g.Expect(time.Since(started)).To(BeZero())

		acquire()
		g.Expect(time.Since(started)).To(Equal(maxDialSlotTime))
	})
}
