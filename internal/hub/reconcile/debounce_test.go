package reconcile

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestTheDelayFollowsTheCostOfAPass(t *testing.T) {
	tests := []struct {
		name       string
		clusters   int
		cost, want time.Duration
	}{
		{name: "no cluster", cost: time.Second},
		{name: "a few clusters", clusters: 10, cost: time.Millisecond, want: 30 * time.Millisecond},
		{name: "a cheap pass", clusters: 1000, cost: 5 * time.Millisecond, want: 250 * time.Millisecond},
		{name: "a costly pass", clusters: 10000, cost: 80 * time.Millisecond, want: 800 * time.Millisecond},
		{name: "a starved pass", clusters: 1000, cost: time.Minute, want: 3 * time.Second},
		{name: "a starved pass in a large fleet", clusters: 50000, cost: time.Minute, want: 10 * time.Second},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			var debouncer Debouncer[string]
			debouncer.Record("addon", test.clusters, test.cost)
			g.Expect(debouncer.Delay("addon")).To(Equal(test.want))

			debouncer.Forget("addon")
			g.Expect(debouncer.Delay("addon")).To(BeZero())
		})
	}
}
