package inprocess

import "time"

// SkipLateWriteWindow jumps over two minutes. On a busy machine, a new revision often cancels a delivery
// that is under way. For that long, delivery then polls for late writes, and finishes no removal.
func (t *Test) SkipLateWriteWindow() {
	t.Clock.Advance(2*time.Minute + time.Second)
}
