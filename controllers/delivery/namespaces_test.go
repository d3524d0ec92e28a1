package delivery_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestMissingNamespacesAreCreatedAndArePrivilegedOnlyIfAsked(t *testing.T) {
	t.Parallel()
	f, c := newTestWithCluster(t)
	const enforce = "pod-security.kubernetes.io/enforce"
	labelsOf := func(name string) func() map[string]string {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Expand(name)}}
		return func() map[string]string { return fixture.Current(f.Fixture, f.Workload, namespace).Labels }
	}
	f.Kubectl(f.Workload, "create", "namespace", "$ID-theirs")
	f.Kubectl(f.Workload, "label", "namespace", "$ID-theirs", enforce+"=restricted")

	bundle := f.Bundle("app", fixture.ConfigMaps("1", "a")+
		configMapWithMetadata("b", "namespace: $ID-named")+
		configMapWithMetadata("c", "namespace: $ID-theirs"))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
	f.Expect(labelsOf("$ID")()).NotTo(HaveKey(enforce))
	f.Expect(labelsOf("$ID-named")()).To(And(HaveKey(v1alpha1.ManagedLabel), Not(HaveKey(enforce))))
	f.Expect(labelsOf("$ID-theirs")()).NotTo(HaveKey(v1alpha1.ManagedLabel))

	f.Patch(f.Hub, bundle, f.Expand(`{"spec":{"privilegedNamespaces":["$ID","$ID-theirs"]}}`))
	f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectExistsReason, enforce+"=restricted")
	f.Expect(labelsOf("$ID-theirs")()).To(HaveKeyWithValue(enforce, "restricted"))

	f.Kubectl(f.Workload, "label", "namespace", "$ID-theirs", enforce+"-")
	f.Eventually(labelsOf("$ID")).Should(HaveKeyWithValue(enforce, "privileged"))
	f.Eventually(labelsOf("$ID-theirs")).Should(HaveKeyWithValue(enforce, "privileged"))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)

	f.Patch(f.Hub, bundle, `{"spec":{"privilegedNamespaces":null}}`)
	f.Eventually(labelsOf("$ID")).ShouldNot(HaveKey(enforce))
	f.Eventually(labelsOf("$ID-theirs")).ShouldNot(HaveKey(enforce))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestATargetThatWasCreatedPrivilegedStaysSo(t *testing.T) {
	t.Parallel()
	f, c := newTestWithCluster(t)
	// The inventory then records the Namespace as one of an earlier release does.
	privileged := "{apiVersion: v1, kind: Namespace, metadata: {name: $ID, labels: {pod-security.kubernetes.io/enforce: privileged}}}\n"
	bundle := f.Bundle("app", privileged+fixture.ConfigMaps("1", "a"))
	f.AwaitReason(bundle, v1alpha1.ReadyReason)

	f.EditBundle(bundle, fixture.ConfigMaps("2", "a"))
	f.Eventually(f.Value("a")).Should(Equal("2"))
	f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)
	f.Expect(fixture.Current(f.Fixture, f.Workload, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.ID}}).Labels).
		To(HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged"))
}
