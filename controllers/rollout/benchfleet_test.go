package rollout

import (
	"testing"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/source/poll"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/testenv/memoryhub"
)

const benchAgent = `
clusterSelector: {}
namespaceSelector: {}
template: {spec: {containers: [{name: agent, image: "registry.example.com/agent:1"}]}}
rollout: {settle: 0s}
overrides:
  - clusterSelector: {matchLabels: {region: region-1}}
    patch: {images: {mirrors: [{from: registry.example.com, to: mirror.example.com}]}}
`

// benchFleet is one NodeAgent on a hub in memory. It plays delivery's part itself.
type benchFleet struct {
	*memoryhub.Hub
	tb         testing.TB
	reconciler *Reconciler
	ref        v1alpha1.AddonReference
}

func newBenchFleet(tb testing.TB, clusters int) *benchFleet {
	tb.Helper()
	hub := memoryhub.New(tb)
	directory, err := slots.NewDirectory(tb.Context(), hub.Cache, kinds.All("spoke"), memoryhub.ManagerNamespace)
	hub.Must(err)
	hub.AddClusters(clusters)

	r := &Reconciler{
		Client:    inputs.NewClient(hub, hub, hub.Clock),
		Live:      hub,
		Clock:     hub.Clock,
		Directory: directory,
		Data:      inputs.NewReader(hub, hub),
		Revisions: store.New(hub, hub),
		Events:    &events.FakeRecorder{},
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[request]()),
		creations: newCreations(),
		parsing:   fair.NewLimiter(parsingCapacity),
		poller:    poll.New(tb.Context(), poll.Options{Clock: hub.Clock}),
	}
	tb.Cleanup(r.queue.ShutDown)

	f := &benchFleet{Hub: hub, tb: tb, reconciler: r}
	f.ref = f.addAgent("agent")
	return f
}

func (f *benchFleet) addAgent(name string, dependsOn ...string) v1alpha1.AddonReference {
	agent := &v1alpha1.NodeAgent{}
	agent.Namespace = memoryhub.ManagerNamespace
	agent.Name = name
	f.Must(yaml.UnmarshalStrict([]byte(benchAgent), &agent.Spec))
	agent.Spec.Slot = name
	agent.Spec.DependsOn = dependsOn
	f.Add(agent)
	return v1alpha1.AddonReference{Kind: "NodeAgent", Namespace: agent.Namespace, Name: name}
}

func (f *benchFleet) agent() *v1alpha1.NodeAgent {
	agent := &v1alpha1.NodeAgent{}
	f.Must(f.Get(f.tb.Context(), client.ObjectKey{Namespace: f.ref.Namespace, Name: f.ref.Name}, agent))
	return agent
}

func (f *benchFleet) record() *v1alpha1.AddonRollout {
	record := &v1alpha1.AddonRollout{}
	f.Must(f.Get(f.tb.Context(), recordKey(f.ref), record))
	return record
}

func (f *benchFleet) clusterAddons() []v1alpha1.ClusterAddon {
	var list v1alpha1.ClusterAddonList
	f.Must(f.List(f.tb.Context(), &list))
	return list.Items
}

func (f *benchFleet) pass() {
	_, err := f.reconciler.Reconcile(f.tb.Context(), f.ref)
	f.Must(err)
}

// edit changes the add-on a minute later, and runs a pass.
func (f *benchFleet) edit(change func(*v1alpha1.NodeAgentSpec)) {
	f.Clock.Step(time.Minute)
	agent := f.agent()
	change(&agent.Spec)
	f.Must(f.Update(f.tb.Context(), agent))
	f.pass()
}

// deliver answers each ClusterAddon that has a new spec, and runs a pass.
func (f *benchFleet) deliver(state condition.State) {
	for _, clusterAddon := range f.clusterAddons() {
		status := &clusterAddon.Status
		if status.ObservedGeneration == clusterAddon.Generation {
			continue
		}
		status.ObservedGeneration = clusterAddon.Generation
		status.AppliedRevision = clusterAddon.Spec.Revision
		status.Nodes = &v1alpha1.NodeReport{}
		state.Set(&status.Conditions, clusterAddon.Generation)
		f.Must(f.Status().Update(f.tb.Context(), &clusterAddon))
	}
	f.pass()
}

func (f *benchFleet) install() {
	f.pass()
	for range 3 {
		f.deliver(condition.Ready.Because(v1alpha1.ReadyReason, "It is ready"))
	}
	f.expect("a good revision", f.record().Spec.LastGoodRevision != "")
}

func (f *benchFleet) update(onFailure v1alpha1.FailureAction) {
	f.edit(func(spec *v1alpha1.NodeAgentSpec) {
		spec.Template.Spec.Containers[0].Image = "registry.example.com/agent:2"
		spec.Rollout.OnFailure = onFailure
	})
}

// timeOut lets the clusters that are updating fail.
func (f *benchFleet) timeOut() {
	notReady := condition.Progressing.Because(v1alpha1.ProgressingReason, "DaemonSet agent has 0 of 5 pods ready")
	f.Clock.Step(time.Hour)
	f.deliver(notReady)
	f.deliver(notReady)
	f.expect("a failure", f.record().Spec.Progress.Failure != nil)
}

func (f *benchFleet) expect(what string, isTrue bool) {
	if !isTrue {
		f.tb.Fatalf("Expected %s. The add-on's status is %+v", what, f.agent().Status)
	}
}
