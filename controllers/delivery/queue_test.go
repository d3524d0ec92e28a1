package delivery

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

func TestPassesThatMayChangeAClusterComeFirst(t *testing.T) {
	type spec = v1alpha1.ClusterAddonSpec
	for name, test := range map[string]struct {
		phase condition.Phase
		// before is a part of the spec that the status answers, and after changes that spec.
		before     *v1alpha1.Change
		after      func(*spec)
		isTakeover bool
		want       fair.Priority
	}{
		"a new revision":                    {phase: condition.Ready, after: func(s *spec) { s.Revision = "new" }, want: fair.High},
		"new credentials":                   {phase: condition.Ready, after: func(s *spec) { s.CredentialsAt = new(metav1.NowMicro()) }, want: fair.High},
		"new inputs":                        {phase: condition.Ready, after: func(s *spec) { s.Inputs = &v1alpha1.ClusterInputs{} }, want: fair.High},
		"a removal":                         {phase: condition.Ready, after: func(s *spec) { s.Removal = &v1alpha1.RemovalDecision{} }, want: fair.High},
		"drift":                             {phase: condition.Ready, want: fair.High},
		"unfinished work after a takeover":  {phase: condition.Progressing, isTakeover: true, want: fair.High},
		"a watched change after a takeover": {phase: condition.Ready, before: &v1alpha1.Change{}, isTakeover: true, want: fair.High},
		"pods that become ready":            {phase: condition.Progressing, want: fair.Normal},
		"the end of a change":               {phase: condition.Ready, before: &v1alpha1.Change{}, after: func(s *spec) { s.Change = nil }, want: fair.Normal},
		"the first check after a takeover":  {phase: condition.Ready, isTakeover: true, want: fair.Low},
	} {
		t.Run(name, func(t *testing.T) {
			clusterAddon := &v1alpha1.ClusterAddon{Spec: spec{Revision: "old", Change: test.before}}
			test.phase.Because("Reason", "A message").Set(&clusterAddon.Status.Conditions, clusterAddon.Generation)
			tried := assignmentOf(clusterAddon)
			if test.isTakeover {
				tried = nil
			}
			if test.after != nil {
				test.after(&clusterAddon.Spec)
				clusterAddon.Generation++
			}
			NewWithT(t).Expect(priorityByState(clusterAddon, tried)).To(Equal(test.want))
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
		isBehind := func() bool { return true }
		queue := &throttledQueue{requestQueue: newQueue("", workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]()), isBehind: isBehind}
		defer queue.ShutDown()

		// These passes start however busy the cores are.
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
		queue.Done(ctrl.Request{NamespacedName: client.ObjectKey{Name: "0"}})
		g.Expect(<-started).To(Equal(urgent))
	})
}
