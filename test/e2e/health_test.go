package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// pool is a Cluster with a control plane and a MachineDeployment.
type pool struct {
	*world
	cluster
	check    *clusterv1.MachineHealthCheck
	replicas int
}

func newPool(t *testing.T, replicas int32) *pool {
	t.Parallel()
	return newWorld(t).poolOn(nodeServer, replicas)
}

func (w *world) poolOn(server *sandbox.APIServer, replicas int32) *pool {
	p := &pool{world: w, cluster: w.newCluster("$ID", server, false), check: &clusterv1.MachineHealthCheck{ObjectMeta: w.meta("$ID-workers")}, replicas: int(replicas)}
	w.must(w.sandbox.CreateControlPlane(w.ctx, p.spec))
	w.must(w.sandbox.CreateWorkers(w.ctx, p.spec, replicas, 0))
	p.workers()
	return p
}

// workers waits until the pool is whole, and returns its Machines.
func (p *pool) workers() []*clusterv1.Machine {
	p.t.Helper()
	p.must(p.sandbox.AwaitMachines(p.ctx, p.spec.ObjectKey, p.replicas+1))
	var list clusterv1.MachineList
	p.must(p.hub.List(p.ctx, &list, client.InNamespace(p.id), client.HasLabels{clusterv1.MachineDeploymentNameLabel}))
	var machines []*clusterv1.Machine
	for i := range list.Items {
		machines = append(machines, &list.Items[i])
	}
	return machines
}

// policy applies one that is quick to believe a recovery. Settings are further fields of its spec.
func (w *world) policy(mode v1alpha1.RemediationMode, settings ...string) *v1alpha1.RemediationPolicy {
	w.t.Helper()
	w.apply(fmt.Sprintf(`{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: $ID, name: fleet},
		spec: {clusterSelector: {}, mode: %s, healthyFor: 2s, reconnectGrace: 5s, %s}}`, mode, strings.Join(settings, ", ")))
	return &v1alpha1.RemediationPolicy{ObjectMeta: w.meta("fleet")}
}

func (w *world) enforce(settings ...string) *v1alpha1.RemediationPolicy {
	w.t.Helper()
	policy := w.policy(v1alpha1.ModeEnforce, settings...)
	w.awaitReady(policy, v1alpha1.EnforcingReason)
	return policy
}

// fail turns a Machine's Node NotReady.
func (p *pool) fail(machine *clusterv1.Machine) {
	p.t.Helper()
	p.must(sandbox.FailNode(p.ctx, p.spec.Server, machine.Name))
}

// pauseOwnerOf has a MachineSet stand for one that is busy with other Machines.
func (p *pool) pauseOwnerOf(machine *clusterv1.Machine) *clusterv1.MachineSet {
	p.t.Helper()
	owner := &clusterv1.MachineSet{ObjectMeta: p.meta(machine.OwnerReferences[0].Name)}
	p.annotate(&clusterv1.MachineDeployment{ObjectMeta: p.meta("$ID-workers")}, clusterv1.PausedAnnotation, "")
	p.annotate(owner, clusterv1.PausedAnnotation, "")
	p.Eventually(live(p.world, p.hub, owner)).Should(Satisfy(func(set *clusterv1.MachineSet) bool { return conditions.IsTrue(set, clusterv1.PausedCondition) }))
	return owner
}

func (w *world) incidents(subject client.Object) func() ([]v1alpha1.Remediation, error) {
	return func() ([]v1alpha1.Remediation, error) {
		var list v1alpha1.RemediationList
		err := w.hub.List(w.ctx, &list, client.InNamespace(w.id))
		return slices.DeleteFunc(list.Items, func(incident v1alpha1.Remediation) bool {
			return cmp.Or(incident.Spec.MachineName, incident.Spec.NodeName) != subject.GetName()
		}), err
	}
}

// awaitIncident waits for a Machine's, or a pool's Node's, to be in a state, and returns it.
func (w *world) awaitIncident(subject client.Object, reason string, parts ...string) *v1alpha1.Remediation {
	w.t.Helper()
	var found *v1alpha1.Remediation
	w.Eventually(func() error {
		incidents, err := w.incidents(subject)()
		var seen []metav1.Condition
		for _, incident := range incidents {
			if matches, _ := ConsistOf(because(reason, parts...)).Match(incident.Status.Conditions); matches {
				found = &incident
				return nil
			}
			seen = append(seen, incident.Status.Conditions...)
		}
		return cmp.Or(err, fmt.Errorf("no incident of %s is %s %q: %+v", subject.GetName(), reason, parts, seen))
	}).Should(Succeed())
	return found
}

// conditionOf returns a poll of the status of a Machine's condition, or "".
func (w *world) conditionOf(machine *clusterv1.Machine, kind string) func() (metav1.ConditionStatus, error) {
	return func() (metav1.ConditionStatus, error) {
		fresh, err := live(w, w.hub, machine)()
		if err != nil || !conditions.Has(fresh, kind) {
			return "", err
		}
		return conditions.Get(fresh, kind).Status, nil
	}
}

// ourWritesTo counts the manager's writes to one of the namespace's hub objects.
func (w *world) ourWritesTo(object client.Object) int {
	return len(w.writes(w.hub, func(write sandbox.Write) bool {
		return byFleetwright(write) && write.Namespace == w.id && write.Name == object.GetName() && write.Resource != "events"
	}))
}

func TestWhoReplacesAFailedMachineFollowsThePolicy(t *testing.T) {
	p := newPool(t, 3)
	// replace fails a node, and returns its Machine once stock has deleted it, once.
	replace := func() *clusterv1.Machine {
		t.Helper()
		machine := p.workers()[0]
		p.fail(machine)
		p.awaitGone(p.hub, machine)
		p.workers()
		p.Expect(p.writes(p.hub, func(write sandbox.Write) bool {
			return write.Verb == "delete" && write.Resource == "machines" && write.Name == machine.Name && write.Code == 200
		})).To(ConsistOf(HaveField("User", "system:serviceaccount:capi-system:capi-manager")))
		return machine
	}

	policy := p.policy(v1alpha1.ModeObserve)
	p.awaitReady(policy, v1alpha1.ObservingReason)
	observed := replace()
	p.Eventually(p.incidents(observed)).Should(ConsistOf(HaveField("Spec", And(
		HaveField("Mode", v1alpha1.ModeObserve), HaveField("Outcome", v1alpha1.OutcomeMachineDeleted), HaveField("Plan.Steps", ConsistOf(HaveField("Action", v1alpha1.ActionReplace)))))))
	p.Expect(p.ourWritesTo(observed) + p.ourWritesTo(p.check)).To(BeZero())

	p.enforce()
	p.Expect(live(p.world, p.hub, p.check)()).To(HaveField("Annotations", HaveKeyWithValue(clusterv1.PausedAnnotation, "fleetwright")))
	enforced := replace()
	p.Eventually(p.incidents(enforced)).Should(ConsistOf(HaveField("Spec", And(
		HaveField("Mode", v1alpha1.ModeEnforce), HaveField("Outcome", v1alpha1.OutcomeReplaced), HaveField("Steps", HaveLen(1)),
		HaveField("Causes", ConsistOf(HaveField("Reason", "UnhealthyNode")))))))
	p.Expect(p.events("MachineMarkedUnhealthy")()).To(And(
		ContainElement(HavePrefix("Fleetwright")), Not(ContainElement(ContainSubstring(enforced.Name+" has been marked")))))
	p.Eventually(live(p.world, p.hub, p.check)).Should(HaveField("Status.CurrentHealthy", HaveValue(BeEquivalentTo(3))))

	p.must(p.hub.Delete(p.ctx, policy))
	p.awaitGone(p.hub, policy)
	p.Expect(live(p.world, p.hub, p.check)()).To(HaveField("Annotations", BeEmpty()))
	released := replace()
	p.Expect(p.incidents(released)()).To(BeEmpty())
	p.Expect(p.events("MachineMarkedUnhealthy")()).To(ContainElement(ContainSubstring(released.Name + " has been marked")))

	p.Expect(p.writes(p.hub, func(write sandbox.Write) bool {
		return write.Verb == "create" && write.Resource == "machines" && write.Namespace == p.id || write.Verb == "patch" && write.Code == 201 && write.Resource == "machines" && write.Namespace == p.id
	})).To(HaveLen(1+3+3), "a control plane, three workers and three replacements")
}

func TestAFreezeStopsRepairsAndKeepsTheClaim(t *testing.T) {
	p := newPool(t, 2)
	policy, machine := p.enforce(), p.workers()[0]
	p.annotate(p.Cluster, v1alpha1.FreezeAnnotation, "repair")

	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.FrozenReason, v1alpha1.FreezeAnnotation)
	p.Expect(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)()).To(Equal(metav1.ConditionFalse))

	p.must(p.hub.Delete(p.ctx, policy))
	p.awaitReady(policy, v1alpha1.ReleasePendingReason, "stay claimed")
	p.Consistently(p.conditionOf(machine, clusterv1.MachineOwnerRemediatedCondition)).Should(BeEmpty())

	p.annotate(p.Cluster, v1alpha1.FreezeAnnotation, "null")
	p.awaitGone(p.hub, policy)
	p.Expect(live(p.world, p.hub, machine)()).To(HaveField("Annotations", HaveKeyWithValue(clusterv1.MachineSkipRemediationAnnotation, "fleetwright")), "it was being held")
	p.Eventually(p.events("MachinesSkipped")).Should(ContainElement(ContainSubstring(machine.Name)))

	p.enforce()
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}

func TestARequestIsTakenBackOnAFreezeASkipOrARecovery(t *testing.T) {
	p := newPool(t, 1)
	p.enforce()
	machine := p.workers()[0]
	asked := p.conditionOf(machine, clusterv1.MachineOwnerRemediatedCondition)
	owner := p.pauseOwnerOf(machine)
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.WaitingForOwnerReason, "MachineSet "+owner.Name)

	for annotation, object := range map[string]client.Object{
		v1alpha1.FreezeAnnotation: p.Cluster, clusterv1.PausedAnnotation: p.Cluster, clusterv1.MachineSkipRemediationAnnotation: machine,
	} {
		p.annotate(object, annotation, "")
		p.Eventually(asked).Should(BeEmpty(), annotation)
		// An owner's pass that was under way can write the request back.
		p.Eventually(func() error {
			conditions.Set(machine, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: "Deferred"})
			err := p.hub.Status().Update(p.ctx, machine)
			_, _ = asked()
			return err
		}).Should(Succeed())
		p.Eventually(asked).Should(BeEmpty(), annotation)
		p.annotate(object, annotation, "null")
		p.Eventually(asked).Should(Equal(metav1.ConditionFalse), annotation)
	}

	p.patch(p.hub, p.check, `{"spec":{"remediation":{"templateRef":{"apiVersion":"example.com/v1","kind":"RebootTemplate","name":"r"}}}}`)
	p.Eventually(asked).Should(BeEmpty(), "an external remediator has taken over")

	p.must(sandbox.RecoverNode(p.ctx, nodeServer, machine.Name))
	p.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	p.Expect(asked()).To(BeEmpty())
	p.Expect(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)()).To(Equal(metav1.ConditionTrue))
}

func TestNoVerdictIsGivenWhileAClusterIsPausedOrCannotBeSeen(t *testing.T) {
	p := newPool(t, 1)
	policy, machine := p.enforce(noStandby), p.workers()[0]
	healthy := p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)
	p.Eventually(healthy).Should(Equal(metav1.ConditionTrue))

	p.link.Cut()
	p.awaitReady(policy, v1alpha1.ClustersUnknownReason, "No verdicts")
	p.annotate(machine, clusterv1.RemediateMachineAnnotation, "")
	p.Consistently(healthy).Should(Equal(metav1.ConditionTrue))

	p.patch(p.hub, p.Cluster, `{"spec":{"paused":true}}`)
	p.awaitReady(policy, v1alpha1.ClustersUnknownReason, "paused")
	p.link.SetFault(nil)
	p.Consistently(healthy).Should(Equal(metav1.ConditionTrue))
	p.Expect(p.incidents(machine)()).To(BeEmpty())

	p.patch(p.hub, p.Cluster, `{"spec":{"paused":false}}`)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}

func TestATimerFiresWithNoFurtherEventAndTriggerIfHoldsBack(t *testing.T) {
	p := newPool(t, 3)
	p.patch(p.hub, p.check, `{"spec":{"remediation":{"triggerIf":{"unhealthyLessThanOrEqualTo":1}},
		"checks":{"unhealthyNodeConditions":[{"type":"Hot","status":"True","timeoutSeconds":4}]}}}`)
	p.enforce()
	machines, since := p.workers(), metav1.NewTime(time.Now().Add(2*time.Second)).Rfc3339Copy()
	heat := func(machine *clusterv1.Machine, status corev1.ConditionStatus) {
		p.must(sandbox.SetNodeCondition(p.ctx, nodeServer, machine.Name, corev1.NodeCondition{Type: "Hot", Status: status, LastTransitionTime: since}))
	}
	heat(machines[0], corev1.ConditionTrue)
	heat(machines[1], corev1.ConditionTrue)

	p.awaitIncident(machines[0], v1alpha1.TooManyUnhealthyReason, "2 of 3")
	p.Expect(p.incidents(machines[0])()).To(ConsistOf(HaveField("Spec.DetectedAt.Time", BeTemporally(">=", since.Add(4*time.Second)))))
	p.Eventually(p.events("RemediationRestricted")).ShouldNot(BeEmpty())

	heat(machines[1], corev1.ConditionFalse)
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeReplaced))
	p.Expect(p.exists(p.hub, machines[1])()).To(BeTrue())
}

func TestClaimsSurviveStrippingAndRespectOthersPauses(t *testing.T) {
	p := newPool(t, 1)
	policy := p.enforce()
	annotations := func(check *clusterv1.MachineHealthCheck) func() (map[string]string, error) {
		return func() (map[string]string, error) {
			_, err := live(p.world, p.hub, check)()
			return check.Annotations, err
		}
	}
	p.patch(p.hub, p.check, `{"metadata":{"annotations":null}}`)
	p.Eventually(annotations(p.check)).Should(HaveKeyWithValue(v1alpha1.ClaimedByAnnotation, p.id+"/fleet"))

	bornPaused := func(name, value string) *clusterv1.MachineHealthCheck {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: p.meta(name), Spec: p.check.Spec}
		check.Annotations = map[string]string{clusterv1.PausedAnnotation: value}
		p.must(p.hub.Create(p.ctx, check))
		return check
	}
	ours, theirs := bornPaused("ours", "fleetwright"), bornPaused("theirs", "maintenance")
	p.Eventually(live(p.world, p.hub, ours)).Should(HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "Cluster"))))
	p.awaitReady(policy, v1alpha1.ClustersUnknownReason, "theirs was paused by somebody else")

	p.must(p.hub.Delete(p.ctx, policy))
	p.awaitGone(p.hub, policy)
	p.Expect(annotations(ours)()).To(BeEmpty())
	p.Expect(annotations(theirs)()).To(Equal(map[string]string{clusterv1.PausedAnnotation: "maintenance"}))
	p.Expect(p.ourWritesTo(theirs)).To(BeZero())
}

func TestAClaimIsKeptWhileThePlatformsPolicyIsOnTheMove(t *testing.T) {
	p := newPool(t, 1)
	manifest := `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: fleetwright-system, name: $ID},
		spec: {clusterSelector: {}, namespaceSelector: {matchLabels: {world: $ID}}, mode: Enforce}}`
	platform := &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: p.id}}
	p.apply(manifest)
	p.awaitReady(platform, v1alpha1.EnforcingReason)
	tenant := p.policy(v1alpha1.ModeObserve)
	p.awaitReady(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+p.id)

	p.annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	p.must(p.hub.Delete(p.ctx, platform))
	p.awaitGone(p.hub, platform)
	p.awaitReady(tenant, v1alpha1.ClustersFailedReason, "is missing")
	p.Eventually(p.events(v1alpha1.PolicyMissingReason)).ShouldNot(BeEmpty())
	p.Expect(live(p.world, p.hub, p.check)()).To(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))

	p.apply(manifest)
	p.awaitReady(platform, v1alpha1.EnforcingReason)
}

func TestAMachineWithNoOwnerIsReported(t *testing.T) {
	p := newPool(t, 1)
	p.patch(p.hub, p.check, `{"spec":{"selector":{"matchLabels":{"`+clusterv1.MachineDeploymentNameLabel+`":null,"`+clusterv1.MachineControlPlaneLabel+`":""}}}}`)
	p.enforce()
	machine := &clusterv1.Machine{ObjectMeta: p.meta("$ID-control-plane")}

	p.must(nodeServer.Delete(p.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}}))

	p.awaitIncident(machine, v1alpha1.NoOwnerReason)
	p.Expect(p.incidents(machine)()).To(ConsistOf(HaveField("Spec.Causes", ConsistOf(HaveField("Reason", "NodeDeleted")))))
}
