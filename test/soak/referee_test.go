package soak

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// referee keeps what has happened that cannot be seen afterwards.
type referee struct {
	mu         sync.Mutex
	violations []string
	// mostAtOnce is the most repairs that were ever under way.
	mostAtOnce int
	// failed has the Machines whose nodes were failed.
	failed map[string]bool
}

func (r *referee) violate(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.violations = append(r.violations, fmt.Sprintf(format, args...))
}

func (r *referee) noteFailure(machine string) {
	if r.failed == nil {
		r.failed = map[string]bool{}
	}
	r.failed[machine] = true
}

func (r *referee) noteWrite(c *fakecluster.Cluster, write fakecluster.Write) {
	if write.Program == "fleetwright" && write.Method == http.MethodDelete && !strings.HasPrefix(write.Name, "passing-") {
		r.violate("%s %s was deleted in %s", write.Resource, write.Name, c.Name)
	}
}

// watchBudget looks at the ledger after each change to it. A watch has them in their order.
func (f *fleet) watchBudget() {
	hub, err := client.NewWithWatch(f.Hub.Config, client.Options{Scheme: f.Hub.Scheme(), Mapper: f.Hub.RESTMapper()})
	for ; err == nil && f.ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		var list v1alpha1.RemediationList
		if hub.List(f.ctx, &list) != nil {
			continue
		}
		ledger := map[string]v1alpha1.RemediationSpec{}
		for _, incident := range list.Items {
			ledger[incident.Name] = incident.Spec
		}
		f.checkBudget(ledger)
		events, err := hub.Watch(f.ctx, &list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
		if err != nil {
			continue
		}
		for event := range events.ResultChan() {
			if incident, ok := event.Object.(*v1alpha1.Remediation); ok && event.Type != watch.Deleted {
				ledger[incident.Name] = incident.Spec
				f.checkBudget(ledger)
			}
		}
	}
}

func (f *fleet) checkBudget(ledger map[string]v1alpha1.RemediationSpec) {
	var repairing []string
	for _, incident := range ledger {
		if step := incident.RunningStep(); step != nil || incident.Slot == v1alpha1.SlotRepair {
			repairing = append(repairing, incident.ClusterName)
		}
	}
	if slices.Sort(repairing); len(repairing) > maxConcurrent || len(slices.Compact(slices.Clone(repairing))) < len(repairing) {
		f.violate("the budget was exceeded, with repairs in %v", repairing)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mostAtOnce = max(f.mostAtOnce, len(repairing))
}

func (f *fleet) incidents() []v1alpha1.Remediation {
	var list v1alpha1.RemediationList
	f.insist(func() error { return f.Hub.List(f.ctx, &list) })
	return list.Items
}

func (f *fleet) machinesOf(c *cluster) []clusterv1.Machine {
	var list clusterv1.MachineList
	f.insist(func() error {
		return f.Hub.List(f.ctx, &list, client.MatchingLabels{clusterv1.ClusterNameLabel: c.Name})
	})
	return list.Items
}

// isSettling is true while a cluster waits for a replacement. To fail that would rightly slow its pool down.
func (f *fleet) isSettling(c *cluster) bool {
	return slices.ContainsFunc(f.incidents(), func(incident v1alpha1.Remediation) bool {
		return incident.Spec.ClusterName == c.Name && incident.Spec.EndedAt == nil
	})
}

// converge goes by the clusters themselves, and then by what the hub says of them.
func (f *fleet) converge() {
	f.t.Helper()
	started := time.Now()
	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		for i, c := range f.clusters {
			var found corev1.ConfigMapList
			g.Expect(c.Server.List(f.ctx, &found, client.HasLabels{v1alpha1.SlotLabel})).To(Succeed())
			g.Expect(found.Items).To(And(HaveLen(len(f.wanted())), HaveEach(And(
				HaveField("Name", BeElementOf(f.wanted())), HaveField("Data", HaveKeyWithValue("release", fmt.Sprint(f.release)))))), c.Name)
			if i < pools {
				g.Expect(f.machinesOf(c)).To(And(HaveLen(poolSize+1), HaveEach(Satisfy(func(machine clusterv1.Machine) bool {
					return !f.failed[machine.Name] && machine.Status.NodeRef.IsDefined()
				}))), c.Name)
			}
			g.Expect(f.isSettling(c)).To(BeFalse(), c.Name)
		}
		bundle, policy := &v1alpha1.ManifestBundle{}, &v1alpha1.RemediationPolicy{}
		g.Expect(f.Hub.Get(f.ctx, client.ObjectKey{Namespace: namespace, Name: "app"}, bundle)).To(Succeed())
		g.Expect(f.Hub.Get(f.ctx, client.ObjectKey{Namespace: namespace, Name: "fleet"}, policy)).To(Succeed())
		for _, conditions := range [][]metav1.Condition{bundle.Status.Conditions, policy.Status.Conditions} {
			state, _ := condition.Get(conditions, 1)
			g.Expect(state.Phase).To(Equal(condition.Ready), state.Message)
		}
		g.Expect(bundle.Status.Clusters.Ready).To(BeEquivalentTo(len(f.clusters)))
	}).Should(Succeed())
	f.t.Log("Converged in", time.Since(started).Round(time.Second))
}

func (f *fleet) checkNothingIsLeftOver() {
	f.Eventually(func() ([]v1alpha1.ClusterAddon, error) {
		var list v1alpha1.ClusterAddonList
		err := f.Hub.List(f.ctx, &list)
		return list.Items, err
	}).Should(And(HaveLen(len(f.clusters)), HaveEach(HaveField("Spec.Change", BeNil()))))
	f.Expect(f.Manager.Metric(f.ctx, "fleetwright_cluster_connected")).To(And(HaveLen(len(f.clusters)), HaveEach(1.0)))
	for _, c := range f.clusters {
		var nodes corev1.NodeList
		f.must(c.Server.List(f.ctx, &nodes))
		for _, node := range nodes.Items {
			// Stock leaves a deleted Machine's Node behind if its cluster does not answer for ten seconds.
			if !f.failed[node.Name] {
				f.Expect(node.Spec.Unschedulable).To(BeFalse(), "%s is left cordoned", node.Name)
			}
		}
	}
}

func (f *fleet) checkNothingWasWronglyRemoved() {
	deletions := func(server *sandbox.APIServer, keep func(sandbox.Write) bool) []sandbox.Write {
		writes, err := server.Writes()
		f.must(err)
		return slices.DeleteFunc(writes, func(write sandbox.Write) bool { return write.Verb != "delete" || !keep(write) })
	}
	f.Expect(deletions(f.clusters[0].Server, func(write sandbox.Write) bool { return write.Program == "fleetwright" })).To(HaveEach(HaveField("Name", HavePrefix("passing-"))))
	f.Expect(deletions(f.Hub, func(write sandbox.Write) bool { return write.Resource == "machines" })).To(HaveEach(HaveField("Name", BeKeyOf(f.failed))))
	f.Expect(f.incidents()).NotTo(ContainElement(HaveField("Spec.Outcome", v1alpha1.OutcomeReplacementFailed)), "no replacement was harmed")
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Expect(f.violations).To(BeEmpty())
	f.Expect(f.mostAtOnce).NotTo(BeZero(), "no repair was seen")
	f.t.Logf("%d nodes failed, and at most %d were under repair at once", len(f.failed), f.mostAtOnce)
}
