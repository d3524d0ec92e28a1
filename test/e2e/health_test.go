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
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// pool is a Cluster with a control plane and a MachineDeployment.
type pool struct {
	*scenario
	cluster
	check    *clusterv1.MachineHealthCheck
	replicas int
}

func newPool(t *testing.T, replicas int32) *pool {
	t.Parallel()
	return newScenario(t).poolOn(nodeServer, replicas)
}

func (w *scenario) poolOn(server *testenv.APIServer, replicas int32) *pool {
	p := &pool{scenario: w, cluster: w.newCluster("$ID", server, false), check: &clusterv1.MachineHealthCheck{ObjectMeta: w.Meta("$ID-workers")}, replicas: int(replicas)}
	w.Must(w.sandbox.CreateControlPlane(w.Ctx, specOf(p.cluster)))
	w.Must(w.sandbox.CreateWorkers(w.Ctx, specOf(p.cluster), replicas, 0))
	p.workers()
	return p
}

// workers waits until the pool is whole, and returns its Machines.
func (p *pool) workers() []*clusterv1.Machine {
	p.T.Helper()
	p.Must(p.sandbox.AwaitMachines(p.Ctx, specOf(p.cluster).ObjectKey, p.replicas+1))
	var list clusterv1.MachineList
	p.Must(p.Hub.List(p.Ctx, &list, client.InNamespace(p.ID), client.HasLabels{clusterv1.MachineDeploymentNameLabel}))
	var machines []*clusterv1.Machine
	for i := range list.Items {
		machines = append(machines, &list.Items[i])
	}
	return machines
}

// policy applies one that is quick to believe a recovery. Settings are further fields of its spec.
func (w *scenario) policy(mode v1alpha1.RemediationMode, settings ...string) *v1alpha1.RemediationPolicy {
	w.T.Helper()
	w.Apply(fmt.Sprintf(`{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: $ID, name: fleet},
		spec: {clusterSelector: {}, mode: %s, healthyFor: 2s, reconnectGrace: 5s, %s}}`, mode, strings.Join(settings, ", ")))
	return &v1alpha1.RemediationPolicy{ObjectMeta: w.Meta("fleet")}
}

func (w *scenario) enforce(settings ...string) *v1alpha1.RemediationPolicy {
	w.T.Helper()
	policy := w.policy(v1alpha1.ModeEnforce, settings...)
	w.AwaitReason(policy, v1alpha1.EnforcingReason)
	return policy
}

// fail turns a Machine's Node NotReady.
func (p *pool) fail(machine *clusterv1.Machine) {
	p.T.Helper()
	p.Must(testenv.FailNode(p.Ctx, p.Server, machine.Name))
}

// pauseOwnerOf has a MachineSet stand for one that is busy with other Machines.
func (p *pool) pauseOwnerOf(machine *clusterv1.Machine) *clusterv1.MachineSet {
	p.T.Helper()
	owner := &clusterv1.MachineSet{ObjectMeta: p.Meta(machine.OwnerReferences[0].Name)}
	p.Annotate(&clusterv1.MachineDeployment{ObjectMeta: p.Meta("$ID-workers")}, clusterv1.PausedAnnotation, "")
	p.Annotate(owner, clusterv1.PausedAnnotation, "")
	p.Eventually(fixture.Live(p.Fixture, p.Hub, owner)).Should(Satisfy(func(set *clusterv1.MachineSet) bool { return conditions.IsTrue(set, clusterv1.PausedCondition) }))
	return owner
}

func (w *scenario) incidents(subject client.Object) func() ([]v1alpha1.Remediation, error) {
	return func() ([]v1alpha1.Remediation, error) {
		var list v1alpha1.RemediationList
		err := w.Hub.List(w.Ctx, &list, client.InNamespace(w.ID))
		return slices.DeleteFunc(list.Items, func(incident v1alpha1.Remediation) bool {
			return cmp.Or(incident.Spec.MachineName, incident.Spec.NodeName) != subject.GetName()
		}), err
	}
}

// awaitIncident waits for a Machine's, or a pool's Node's, to be in a state, and returns it.
func (w *scenario) awaitIncident(subject client.Object, reason string, parts ...string) *v1alpha1.Remediation {
	w.T.Helper()
	var found *v1alpha1.Remediation
	w.Eventually(func() error {
		incidents, err := w.incidents(subject)()
		var seen []metav1.Condition
		for _, incident := range incidents {
			if matches, _ := ConsistOf(fixture.HaveReason(reason, parts...)).Match(incident.Status.Conditions); matches {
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
func (w *scenario) conditionOf(machine *clusterv1.Machine, kind string) func() (metav1.ConditionStatus, error) {
	return func() (metav1.ConditionStatus, error) {
		fresh, err := fixture.Live(w.Fixture, w.Hub, machine)()
		if err != nil || !conditions.Has(fresh, kind) {
			return "", err
		}
		return conditions.Get(fresh, kind).Status, nil
	}
}

// ourWritesTo counts the manager's writes to one of the namespace's hub objects.
func (w *scenario) ourWritesTo(object client.Object) int {
	return len(w.AuditedWrites(w.Hub, func(write testenv.Write) bool {
		return fixture.ByFleetwright(write) && write.Namespace == w.ID && write.Name == object.GetName() && write.Resource != "events"
	}))
}

func TestWhoReplacesAFailedMachineFollowsThePolicy(t *testing.T) {
	p := newPool(t, 3)
	// replace fails a node, and returns its Machine once stock has deleted it, once.
	replace := func() *clusterv1.Machine {
		t.Helper()
		machine := p.workers()[0]
		p.fail(machine)
		p.AwaitGone(p.Hub, machine)
		p.workers()
		p.Expect(p.AuditedWrites(p.Hub, func(write testenv.Write) bool {
			return write.Verb == "delete" && write.Resource == "machines" && write.Name == machine.Name && write.Code == 200
		})).To(ConsistOf(HaveField("User", "system:serviceaccount:capi-system:capi-manager")))
		return machine
	}

	policy := p.policy(v1alpha1.ModeObserve)
	p.AwaitReason(policy, v1alpha1.ObservingReason)
	observed := replace()
	p.Eventually(p.incidents(observed)).Should(ConsistOf(HaveField("Spec", And(
		HaveField("Mode", v1alpha1.ModeObserve), HaveField("Outcome", v1alpha1.OutcomeMachineDeleted), HaveField("Plan.Steps", ConsistOf(HaveField("Action", v1alpha1.ActionReplace)))))))
	p.Expect(p.ourWritesTo(observed) + p.ourWritesTo(p.check)).To(BeZero())

	p.enforce()
	p.Expect(fixture.Live(p.Fixture, p.Hub, p.check)()).To(HaveField("Annotations", HaveKeyWithValue(clusterv1.PausedAnnotation, "fleetwright")))
	enforced := replace()
	p.Eventually(p.incidents(enforced)).Should(ConsistOf(HaveField("Spec", And(
		HaveField("Mode", v1alpha1.ModeEnforce), HaveField("Outcome", v1alpha1.OutcomeReplaced), HaveField("Steps", HaveLen(1)),
		HaveField("Causes", ConsistOf(HaveField("Reason", "UnhealthyNode")))))))
	p.Expect(p.Events("MachineMarkedUnhealthy")()).To(And(
		ContainElement(HavePrefix("Fleetwright")), Not(ContainElement(ContainSubstring(enforced.Name+" has been marked")))))
	p.Eventually(fixture.Live(p.Fixture, p.Hub, p.check)).Should(HaveField("Status.CurrentHealthy", HaveValue(BeEquivalentTo(3))))

	p.Must(p.Hub.Delete(p.Ctx, policy))
	p.AwaitGone(p.Hub, policy)
	p.Expect(fixture.Live(p.Fixture, p.Hub, p.check)()).To(HaveField("Annotations", BeEmpty()))
	released := replace()
	p.Expect(p.incidents(released)()).To(BeEmpty())
	p.Expect(p.Events("MachineMarkedUnhealthy")()).To(ContainElement(ContainSubstring(released.Name + " has been marked")))

	p.Expect(p.AuditedWrites(p.Hub, func(write testenv.Write) bool {
		return write.Verb == "create" && write.Resource == "machines" && write.Namespace == p.ID || write.Verb == "patch" && write.Code == 201 && write.Resource == "machines" && write.Namespace == p.ID
	})).To(HaveLen(1+3+3), "a control plane, three workers and three replacements")
}

func TestAFreezeStopsRepairsAndKeepsTheClaim(t *testing.T) {
	p := newPool(t, 2)
	policy, machine := p.enforce(), p.workers()[0]
	p.Annotate(p.Cluster, v1alpha1.FreezeAnnotation, "repair")

	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.FrozenReason, v1alpha1.FreezeAnnotation)
	p.Expect(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)()).To(Equal(metav1.ConditionFalse))

	p.Must(p.Hub.Delete(p.Ctx, policy))
	p.AwaitReason(policy, v1alpha1.ReleasePendingReason, "stay claimed")
	p.Consistently(p.conditionOf(machine, clusterv1.MachineOwnerRemediatedCondition)).Should(BeEmpty())

	p.RemoveAnnotation(p.Cluster, v1alpha1.FreezeAnnotation)
	p.AwaitGone(p.Hub, policy)
	p.Expect(fixture.Live(p.Fixture, p.Hub, machine)()).To(HaveField("Annotations", HaveKeyWithValue(clusterv1.MachineSkipRemediationAnnotation, "fleetwright")), "it was being held")
	p.Eventually(p.Events("MachinesSkipped")).Should(ContainElement(ContainSubstring(machine.Name)))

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
		p.Annotate(object, annotation, "")
		p.Eventually(asked).Should(BeEmpty(), annotation)
		// An owner's pass that was under way can write the request back.
		p.Eventually(func() error {
			conditions.Set(machine, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: "Deferred"})
			err := p.Hub.Status().Update(p.Ctx, machine)
			_, _ = asked()
			return err
		}).Should(Succeed())
		p.Eventually(asked).Should(BeEmpty(), annotation)
		p.RemoveAnnotation(object, annotation)
		p.Eventually(asked).Should(Equal(metav1.ConditionFalse), annotation)
	}

	p.Patch(p.Hub, p.check, `{"spec":{"remediation":{"templateRef":{"apiVersion":"example.com/v1","kind":"RebootTemplate","name":"r"}}}}`)
	p.Eventually(asked).Should(BeEmpty(), "an external remediator has taken over")

	p.Must(testenv.RecoverNode(p.Ctx, nodeServer, machine.Name))
	p.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	p.Expect(asked()).To(BeEmpty())
	p.Expect(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)()).To(Equal(metav1.ConditionTrue))
}

func TestNoVerdictIsGivenWhileAClusterIsPausedOrCannotBeSeen(t *testing.T) {
	p := newPool(t, 1)
	policy, machine := p.enforce(noStandby), p.workers()[0]
	healthy := p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)
	p.Eventually(healthy).Should(Equal(metav1.ConditionTrue))

	p.Link.Cut()
	p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "No verdicts")
	p.Annotate(machine, clusterv1.RemediateMachineAnnotation, "")
	p.Consistently(healthy).Should(Equal(metav1.ConditionTrue))

	p.Patch(p.Hub, p.Cluster, `{"spec":{"paused":true}}`)
	p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "paused")
	p.Link.SetFault(nil)
	p.Consistently(healthy).Should(Equal(metav1.ConditionTrue))
	p.Expect(p.incidents(machine)()).To(BeEmpty())

	p.Patch(p.Hub, p.Cluster, `{"spec":{"paused":false}}`)
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}

func TestATimerFiresWithNoFurtherEventAndTriggerIfHoldsBack(t *testing.T) {
	p := newPool(t, 3)
	p.Patch(p.Hub, p.check, `{"spec":{"remediation":{"triggerIf":{"unhealthyLessThanOrEqualTo":1}},
		"checks":{"unhealthyNodeConditions":[{"type":"Hot","status":"True","timeoutSeconds":4}]}}}`)
	p.enforce()
	machines, since := p.workers(), metav1.NewTime(time.Now().Add(2*time.Second)).Rfc3339Copy()
	heat := func(machine *clusterv1.Machine, status corev1.ConditionStatus) {
		p.Must(testenv.SetNodeCondition(p.Ctx, nodeServer, machine.Name, corev1.NodeCondition{Type: "Hot", Status: status, LastTransitionTime: since}))
	}
	heat(machines[0], corev1.ConditionTrue)
	heat(machines[1], corev1.ConditionTrue)

	p.awaitIncident(machines[0], v1alpha1.TooManyUnhealthyReason, "2 of 3")
	p.Expect(p.incidents(machines[0])()).To(ConsistOf(HaveField("Spec.DetectedAt.Time", BeTemporally(">=", since.Add(4*time.Second)))))
	p.Eventually(p.Events("RemediationRestricted")).ShouldNot(BeEmpty())

	heat(machines[1], corev1.ConditionFalse)
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeReplaced))
	p.Expect(p.Exists(p.Hub, machines[1])()).To(BeTrue())
}

func TestClaimsSurviveStrippingAndRespectOthersPauses(t *testing.T) {
	p := newPool(t, 1)
	policy := p.enforce()
	annotations := func(check *clusterv1.MachineHealthCheck) func() (map[string]string, error) {
		return func() (map[string]string, error) {
			_, err := fixture.Live(p.Fixture, p.Hub, check)()
			return check.Annotations, err
		}
	}
	p.Patch(p.Hub, p.check, `{"metadata":{"annotations":null}}`)
	p.Eventually(annotations(p.check)).Should(HaveKeyWithValue(v1alpha1.ClaimedByAnnotation, p.ID+"/fleet"))

	bornPaused := func(name, value string) *clusterv1.MachineHealthCheck {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: p.Meta(name), Spec: p.check.Spec}
		check.Annotations = map[string]string{clusterv1.PausedAnnotation: value}
		p.Must(p.Hub.Create(p.Ctx, check))
		return check
	}
	ours, theirs := bornPaused("ours", "fleetwright"), bornPaused("theirs", "maintenance")
	p.Eventually(fixture.Live(p.Fixture, p.Hub, ours)).Should(HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "Cluster"))))
	p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "theirs was paused by somebody else")

	p.Must(p.Hub.Delete(p.Ctx, policy))
	p.AwaitGone(p.Hub, policy)
	p.Expect(annotations(ours)()).To(BeEmpty())
	p.Expect(annotations(theirs)()).To(Equal(map[string]string{clusterv1.PausedAnnotation: "maintenance"}))
	p.Expect(p.ourWritesTo(theirs)).To(BeZero())
}

func TestAClaimIsKeptWhileThePlatformsPolicyIsOnTheMove(t *testing.T) {
	p := newPool(t, 1)
	manifest := `{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: fleetwright-system, name: $ID},
		spec: {clusterSelector: {}, namespaceSelector: {matchLabels: {test: $ID}}, mode: Enforce}}`
	platform := &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: p.ID}}
	p.Apply(manifest)
	p.AwaitReason(platform, v1alpha1.EnforcingReason)
	tenant := p.policy(v1alpha1.ModeObserve)
	p.AwaitReason(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+p.ID)

	p.Annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	p.Must(p.Hub.Delete(p.Ctx, platform))
	p.AwaitGone(p.Hub, platform)
	p.AwaitReason(tenant, v1alpha1.ClustersFailedReason, "is missing")
	p.Eventually(p.Events(v1alpha1.PolicyMissingReason)).ShouldNot(BeEmpty())
	p.Expect(fixture.Live(p.Fixture, p.Hub, p.check)()).To(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))

	p.Apply(manifest)
	p.AwaitReason(platform, v1alpha1.EnforcingReason)
}

func TestAMachineWithNoOwnerIsReported(t *testing.T) {
	p := newPool(t, 1)
	p.Patch(p.Hub, p.check, `{"spec":{"selector":{"matchLabels":{"`+clusterv1.MachineDeploymentNameLabel+`":null,"`+clusterv1.MachineControlPlaneLabel+`":""}}}}`)
	p.enforce()
	machine := &clusterv1.Machine{ObjectMeta: p.Meta("$ID-control-plane")}

	p.Must(nodeServer.Delete(p.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}}))

	p.awaitIncident(machine, v1alpha1.NoOwnerReason)
	p.Expect(p.incidents(machine)()).To(ConsistOf(HaveField("Spec.Causes", ConsistOf(HaveField("Reason", "NodeDeleted")))))
}
