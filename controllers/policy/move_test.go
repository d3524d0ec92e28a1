package policy_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

const platformPolicy = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: fleetwright-system, name: $ID}
spec:
  mode: Enforce
  clusterSelector: {}
  namespaceSelector: {matchLabels: {test: $ID}}
`

// This test is not parallel, since every test's controllers would see a policy in the manager's namespace.
func TestAClaimIsKeptWhileThePlatformsPolicyIsMoved(t *testing.T) {
	p := machines.NewTest(t, &suite, 1)
	platform := &v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: p.ID}}
	var tenant *v1alpha1.RemediationPolicy

	p.Step("the platform's policy supersedes the tenant's", func() {
		p.Apply(platformPolicy)
		p.ConfirmPause(p.Check)
		p.AwaitReason(platform, v1alpha1.EnforcingReason)

		tenant = p.ApplyPolicy(v1alpha1.ModeObserve)
		p.AwaitReason(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+p.ID)
	})

	p.Step("a deletion by clusterctl move hands nothing back", func() {
		p.Annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
		p.DeletePolicy(platform)

		p.AwaitReason(tenant, v1alpha1.ClustersFailedReason, "is missing")
		p.Eventually(p.Events(v1alpha1.PolicyMissingReason)).ShouldNot(BeEmpty())
		p.Expect(p.AnnotationsOf(p.Check)()).To(HaveKey(clusterv1.PausedAnnotation))
	})

	p.Step("the policy takes over again when it comes back", func() {
		p.Apply(platformPolicy)
		p.AwaitReason(platform, v1alpha1.EnforcingReason)
	})

	p.Step("an ordinary deletion hands the health check back", func() {
		p.DeletePolicy(platform)
		p.Expect(p.AnnotationsOf(p.Check)()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	})
}
