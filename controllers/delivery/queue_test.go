package delivery

import (
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

func TestPassesThatMayChangeAClusterComeFirst(t *testing.T) {
	const generation = 2
	for name, test := range map[string]struct {
		phase       condition.Phase
		reportedFor int64
		tried       goal
		isRemoval   bool
		want        fair.Priority
	}{
		"a first install":                  {want: fair.High},
		"a new revision":                   {phase: condition.Ready, reportedFor: 1, tried: goal{revision: "old"}, want: fair.High},
		"a new revision during a takeover": {phase: condition.Ready, reportedFor: 1, want: fair.High},
		"a removal":                        {phase: condition.Ready, reportedFor: 1, tried: goal{revision: "new"}, isRemoval: true, want: fair.High},
		"drift":                            {phase: condition.Ready, reportedFor: generation, tried: goal{revision: "new"}, want: fair.High},
		"pods that become ready":           {phase: condition.Progressing, reportedFor: generation, tried: goal{revision: "new"}, want: fair.Normal},
		"the end of a change":              {phase: condition.Ready, reportedFor: 1, tried: goal{revision: "new"}, want: fair.Normal},
		"the first check after a takeover": {phase: condition.Ready, reportedFor: generation, want: fair.Low},
	} {
		t.Run(name, func(t *testing.T) {
			clusterAddon := &v1alpha1.ClusterAddon{Spec: v1alpha1.ClusterAddonSpec{Revision: "new"}}
			clusterAddon.Generation = generation
			if test.isRemoval {
				clusterAddon.Spec.Removal = &v1alpha1.RemovalDecision{}
			}
			if test.reportedFor > 0 {
				test.phase.Because("Reason", "A message").Set(&clusterAddon.Status.Conditions, test.reportedFor)
			}
			NewWithT(t).Expect(priorityByState(clusterAddon, test.tried)).To(Equal(test.want))
		})
	}
}

func TestAnUrgentPassOvertakesThoseThatWaitForTheCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		routine := ctrl.Request{NamespacedName: client.ObjectKey{Name: "routine"}}
		urgent := ctrl.Request{NamespacedName: client.ObjectKey{Name: "urgent"}}
		priorities := map[ctrl.Request]fair.Priority{routine: fair.Low, urgent: fair.High}
		newQueue := fair.NewPriorityQueue(
			func(request ctrl.Request) string { return request.Namespace },
			func(request ctrl.Request) fair.Priority { return priorities[request] },
		)
		var isBehind atomic.Bool
		isBehind.Store(true)
		queue := &throttledQueue{requestQueue: newQueue("", workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]()), isBehind: isBehind.Load}
		defer queue.ShutDown()

		// These passes start however busy the cores are, and do not end.
		for i := range unthrottledPasses {
			queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: strconv.Itoa(i)}})
			queue.Get()
		}

		started := make(chan ctrl.Request, 1)
		go func() {
			request, _ := queue.Get()
			started <- request
		}()
		queue.Add(routine)
		time.Sleep(time.Minute)
		g.Expect(started).NotTo(Receive())

		queue.Add(urgent)
		isBehind.Store(false)
		g.Expect(<-started).To(Equal(urgent))
	})
}
