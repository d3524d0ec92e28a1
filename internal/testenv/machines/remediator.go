package machines

import (
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// This file has an external remediator's kinds, Reboot and RebootTemplate. No controller acts on them.

// RebootTemplateRef refers to the template that InstallRemediator creates.
const RebootTemplateRef = `{"apiVersion": "$ID.example.com/v1", "kind": "RebootTemplate", "name": "gently"}`

// remediatorRoles has the role that the manual asks a user to write for Fleetwright, and the role
// that a provider ships for Cluster API.
const remediatorRoles = `---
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
rules:
  - {apiGroups: [$ID.example.com], resources: ["*"], verbs: [get, list, watch, create, delete]}
`

const rebootTemplate = `
apiVersion: $ID.example.com/v1
kind: RebootTemplate
metadata: {namespace: $ID, name: gently}
spec: {template: {spec: {retries: 2}}}
`

// InstallRemediator installs the remediator's kinds, its roles and a template.
func (p *Pool) InstallRemediator() {
	p.f.T.Helper()
	crds := fixture.CRD("Reboot", "$ID.example.com", "") + fixture.CRD("RebootTemplate", "$ID.example.com", "")
	p.f.Apply(crds + remediatorRoles)

	p.f.Eventually(p.f.TryApply).WithArguments(rebootTemplate).Should(Succeed())
	p.f.Eventually(p.ManagerMayCreateReboots).Should(BeTrue())
}

// ManagerMayCreateReboots reports whether the remediator's role is part of the manager's role. Aggregation takes a moment.
func (p *Pool) ManagerMayCreateReboots() (bool, error) {
	review := &authorizationv1.SubjectAccessReview{}
	review.Spec.User = "system:serviceaccount:fleetwright-system:fleetwright-manager"
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: p.f.ID,
		Verb:      "create",
		Group:     p.f.Expand("$ID.example.com"),
		Resource:  "reboots",
	}

	err := p.f.Hub.Create(p.f.Ctx, review)
	return review.Status.Allowed, err
}

// UseRemediatorInHealthCheck points a health check's templateRef at the remediator.
func (p *Pool) UseRemediatorInHealthCheck(check *clusterv1.MachineHealthCheck) {
	p.f.T.Helper()
	p.f.Patch(p.f.Hub, check, `{"spec":{"remediation":{"templateRef":`+RebootTemplateRef+`}}}`)
}

// Reboot returns the name of the remediator's request for a subject, as an empty object.
func (p *Pool) Reboot(subject client.Object) *unstructured.Unstructured {
	request := &unstructured.Unstructured{}
	request.SetAPIVersion(p.f.Expand("$ID.example.com/v1"))
	request.SetKind("Reboot")
	request.SetNamespace(p.f.ID)
	request.SetName(subject.GetName())
	return request
}
