// Package machines has the helpers for tests of machine repair: they fail Nodes, apply a
// RemediationPolicy and wait for incidents.
//
// Pool works on any hub. Test is for controllers that run in the test process, where Cluster API's
// controllers do not run and the test writes what they would.
package machines

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// Pool acts on the Machines in one test's namespace, and on their Nodes. Each Machine has the name of its Node.
type Pool struct {
	f *fixture.Fixture
	// nodes is the API server that has the Cluster's Nodes.
	nodes *testenv.APIServer
	// policyDefaults are settings that every policy from ApplyPolicy has.
	policyDefaults []string
}

// NewPool returns the helpers for the Machines in a fixture's namespace. Every policy from ApplyPolicy has policyDefaults.
func NewPool(f *fixture.Fixture, nodes *testenv.APIServer, policyDefaults ...string) *Pool {
	return &Pool{f: f, nodes: nodes, policyDefaults: policyDefaults}
}

// ApplyPolicy applies the RemediationPolicy "fleet". A setting is one field of its spec, in YAML's flow style.
func (p *Pool) ApplyPolicy(mode v1alpha1.RemediationMode, settings ...string) *v1alpha1.RemediationPolicy {
	p.f.T.Helper()
	p.f.Apply(fmt.Sprintf(`
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: $ID, name: fleet}
spec: {clusterSelector: {}, mode: %s, %s}`, mode, strings.Join(slices.Concat(p.policyDefaults, settings), ", ")))
	return &v1alpha1.RemediationPolicy{ObjectMeta: p.f.Meta("fleet")}
}

// DeletePolicy waits until the policy has handed its health checks back, and is gone.
func (p *Pool) DeletePolicy(policy *v1alpha1.RemediationPolicy) {
	p.f.T.Helper()
	p.f.Must(p.f.Hub.Delete(p.f.Ctx, policy))
	p.f.AwaitGone(p.f.Hub, policy)
}

// AnnotationsOf returns a poll of a hub object's annotations.
func (p *Pool) AnnotationsOf(object client.Object) func() (map[string]string, error) {
	return func() (map[string]string, error) {
		kind, err := p.f.Hub.GroupVersionKindFor(object)
		if err != nil {
			return nil, err
		}

		var fresh metav1.PartialObjectMetadata
		fresh.SetGroupVersionKind(kind)
		err = p.f.Hub.Get(p.f.Ctx, client.ObjectKeyFromObject(object), &fresh)
		return fresh.Annotations, err
	}
}

// UpdateStatus reads a hub object, lets change edit it, and writes its status. It tries again after a conflict.
func (p *Pool) UpdateStatus(object client.Object, change func()) {
	p.f.T.Helper()
	p.f.Eventually(func() error {
		if err := p.f.Hub.Get(p.f.Ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		change()
		return p.f.Hub.Status().Update(p.f.Ctx, object)
	}).Should(Succeed())
}

// SetMachineCondition writes one condition of a Machine, and leaves its other conditions.
func (p *Pool) SetMachineCondition(machine *clusterv1.Machine, condition metav1.Condition) {
	p.f.T.Helper()
	p.UpdateStatus(machine, func() { conditions.Set(machine, condition) })
}

// MachineCondition returns a poll of the status of a Machine's condition. It is empty if there is no such condition.
func (p *Pool) MachineCondition(machine *clusterv1.Machine, conditionType string) func() (metav1.ConditionStatus, error) {
	return func() (metav1.ConditionStatus, error) {
		fresh, err := fixture.Live(p.f, p.f.Hub, machine)()
		if err != nil || !conditions.Has(fresh, conditionType) {
			return "", err
		}
		return conditions.Get(fresh, conditionType).Status, nil
	}
}

// Verdict returns a poll of a Machine's HealthCheckSucceeded condition.
func (p *Pool) Verdict(machine *clusterv1.Machine) func() (metav1.ConditionStatus, error) {
	return p.MachineCondition(machine, clusterv1.MachineHealthCheckSucceededCondition)
}

// OwnerRemediated returns a poll of that condition of a Machine. False asks the owner to replace the Machine.
func (p *Pool) OwnerRemediated(machine *clusterv1.Machine) func() (metav1.ConditionStatus, error) {
	return p.MachineCondition(machine, clusterv1.MachineOwnerRemediatedCondition)
}

// CountWritesTo counts the manager's writes to a hub object in the test's namespace.
func (p *Pool) CountWritesTo(object client.Object) int {
	p.f.T.Helper()
	return len(p.f.AuditedWrites(p.f.Hub, func(write testenv.Write) bool {
		isToObject := write.Namespace == p.f.ID && write.Name == object.GetName() && write.Resource != "events"
		return isToObject && fixture.ByFleetwright(write)
	}))
}
