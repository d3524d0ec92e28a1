package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// rebootStep gives up soon on a remediator that does nothing.
const rebootStep = "{action: External, timeout: 6s, templateRef: {apiVersion: $ID.example.com/v1, kind: RebootTemplate, name: gently}}"

// installRemediator installs the kinds and the template of one that does nothing.
func (p *pool) installRemediator() {
	// The role is the one that the manual asks of a user for a kind of their own.
	p.Apply(fixture.CRD("Reboot", "$ID.example.com", "") + fixture.CRD("RebootTemplate", "$ID.example.com", "") + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $ID-reboots, labels: {fleetwright.dev/aggregate-to-manager: "true"}}
rules:
  - {apiGroups: [$ID.example.com], resources: [reboottemplates], verbs: [get, patch]}
  - {apiGroups: [$ID.example.com], resources: [reboots], verbs: [get, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $ID-provider, labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}}
rules: [{apiGroups: [$ID.example.com], resources: ["*"], verbs: [get, list, watch, create, delete]}]
`)
	p.Eventually(func() error {
		return p.Hub.ApplyManifest(p.Ctx, []byte(p.Expand("{apiVersion: $ID.example.com/v1, kind: RebootTemplate, metadata: {namespace: $ID, name: gently}, spec: {template: {spec: {retries: 2}}}}")))
	}).Should(Succeed())
}

// reboot names that remediator's request for a Machine or a Node.
func (p *pool) reboot(subject client.Object) *unstructured.Unstructured {
	request := &unstructured.Unstructured{}
	p.Must(request.UnmarshalJSON([]byte(p.Expand(`{"apiVersion":"$ID.example.com/v1","kind":"Reboot","metadata":{"namespace":"$ID","name":"` + subject.GetName() + `"}}`))))
	return request
}

func TestAForeignTemplateRefIsHonoured(t *testing.T) {
	p := newPool(t, 2)
	p.installRemediator()
	p.Kubectl(p.Hub, "-n=$ID", "delete", "reboottemplates.$ID.example.com", "gently")
	p.Patch(p.Hub, p.check, `{"spec":{"remediation":{"templateRef":{"apiVersion":"$ID.example.com/v1","kind":"RebootTemplate","name":"gently"}}}}`)
	p.enforce()
	machines := p.workers()
	p.fail(machines[0])
	p.fail(machines[1])
	p.awaitIncident(machines[0], v1alpha1.ExternalRequestFailedReason, "gently")

	p.installRemediator()
	for _, machine := range machines {
		p.awaitIncident(machine, v1alpha1.WaitingForRemediatorReason)
		made, err := fixture.Live(p.Fixture, p.Hub, p.reboot(machine))()
		p.Must(err)
		p.Expect(made.Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("retries", BeEquivalentTo(2))))
		p.Expect(made.GetLabels()).To(HaveKeyWithValue(clusterv1.ClusterNameLabel, p.Name))
		p.Expect(made.GetAnnotations()).To(HaveKeyWithValue(clusterv1.TemplateClonedFromNameAnnotation, "gently"))
		p.Expect(made.GetOwnerReferences()).To(ConsistOf(HaveField("UID", machine.UID)))
		p.Expect(p.conditionOf(machine, clusterv1.MachineExternallyRemediatedCondition)()).To(Equal(metav1.ConditionFalse))
		p.Expect(p.conditionOf(machine, clusterv1.MachineOwnerRemediatedCondition)()).To(BeEmpty())
	}

	p.Must(testenv.RecoverNode(p.Ctx, nodeServer, machines[0].Name))
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeRecovered))
	p.Expect(p.Exists(p.Hub, p.reboot(machines[0]))()).To(BeFalse())
	p.Expect(p.Exists(p.Hub, p.reboot(machines[1]))()).To(BeTrue())
	p.Expect(p.conditionOf(machines[0], clusterv1.MachineExternallyRemediatedCondition)()).To(BeEmpty())
}
