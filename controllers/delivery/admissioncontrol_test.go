package delivery_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

// noServer is a webhook's Service that does not exist, so the API server dials nothing.
const noServer = "{service: {namespace: $ID, name: missing}}"

// webhook returns a fail-closed webhook over updates in the test's namespace.
func webhook(clientConfig, group, resource string) string {
	return fmt.Sprintf(`---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $ID}
webhooks:
  - name: $ID.example.com
    clientConfig: %s
    failurePolicy: Fail
    timeoutSeconds: 30
    sideEffects: None
    admissionReviewVersions: [v1]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}
    rules: [{operations: [UPDATE], apiGroups: ["%s"], apiVersions: [v1], resources: [%s]}]
`, clientConfig, group, resource)
}

// hangUpdates has a webhook hold every update of a resource in the test's namespace. It tries the
// webhook on the existing object probe, and returns the count of the requests that are being held.
func hangUpdates(f *inprocess.Test, group, resource, probe string) *atomic.Int32 {
	f.T.Helper()
	var held atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		held.Add(1)
		defer held.Add(-1)
		select {
		case <-r.Context().Done():
		case <-f.Ctx.Done():
		}
	}))
	f.T.Cleanup(server.Close)

	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	clientConfig := fmt.Sprintf("{url: %q, caBundle: %s}", server.URL, base64.StdEncoding.EncodeToString(ca))
	f.ApplyInWorkload(webhook(clientConfig, group, resource))

	f.Eventually(func() error {
		_, err := f.Workload.Kubectl(f.Ctx, nil, "annotate", "-n", f.ID, probe, "probe=1", "--dry-run=server", "--request-timeout=1s")
		return err
	}).Should(HaveOccurred())
	f.Eventually(held.Load).Should(BeZero())
	return &held
}

// denyIf has the admission policy $ID-theirs deny requests in the test's namespace, and waits until
// it is in force. The condition and the message are CEL expressions.
func denyIf(f *inprocess.Test, group, resource, condition, message string) {
	f.T.Helper()
	// The policy also denies the ServiceAccount "probe", which shows when it is in force.
	f.ApplyInWorkload(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $ID-theirs}
spec:
  validations:
    - expression: "request.resource.resource != 'serviceaccounts' || request.name != 'probe'"
    - {expression: %q, messageExpression: %q}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}
    resourceRules:
      - {operations: ["*"], apiGroups: ["%s"], apiVersions: [v1], resources: [%s]}
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], resourceNames: [probe]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $ID-theirs}
spec: {policyName: $ID-theirs, validationActions: [Deny]}`, "!("+condition+")", message, group, resource))

	f.Eventually(func() error {
		_, err := f.Workload.Kubectl(f.Ctx, nil, "create", "serviceaccount", "probe", "-n", f.ID, "--dry-run=server")
		return err
	}).Should(MatchError(ContainSubstring("denied")))
}
