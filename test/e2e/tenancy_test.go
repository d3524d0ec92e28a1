package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// as returns the world of a user who has a ClusterRole in its namespace, and nothing else.
func (w *world) as(name, role string) *world {
	config, user, hub := w.account(name), *w, *w.hub
	w.kubectl(w.hub, "create", "rolebinding", name, "-n=$ID", "--clusterrole="+role, "--serviceaccount=$ID:"+name)
	var err error
	hub.Client, err = client.New(config, client.Options{Scheme: w.hub.Scheme()})
	w.must(err)
	hub.Kubeconfig, user.hub = w.t.TempDir()+"/kubeconfig", &hub
	w.write(hub.Kubeconfig, string(sandbox.Kubeconfig(config)))
	w.Eventually(func() error { return hub.List(w.ctx, &v1alpha1.NodeAgentList{}, client.InNamespace(w.id)) }).Should(Succeed())
	return &user
}

func TestATenantReachesNothingOfAnothers(t *testing.T) {
	victim := newPool(t, 1)
	victim.enforce("rolloutHold: 1s, budget: {maxPerHour: {total: 1}}, rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")
	victim.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: keys, labels: {fleetwright.dev/sensor-credentials: 'true'}}, stringData: {k: secret}}")
	own := newWorld(t).poolOn(nodeServer, 1)
	tenant := own.as("tenant", "cluster-admin")
	refused := func(manifest string) Assertion {
		return tenant.Expect(tenant.hub.ApplyManifest(tenant.ctx, []byte(tenant.expand(manifest))))
	}

	// Each kind asks for every cluster, and for the other's Secret by its name.
	for kind, settings := range map[string]string{
		"ManifestBundle": "sources: [{kind: Secret, name: keys}]",
		"NodeAgent":      "datadog: {apiKey: {name: keys, key: k}}",
		"DCGMExporter":   "tls: {secretName: keys}",
		"CNIPluginSet":   "images: {pullSecrets: [{name: keys}]}",
		"NodeMetricsSet": "allowedNetworks: [127.0.0.1], nodes: [{nodeSelector: {}, inletTemp: {type: Redfish, endpoint: 'https://127.0.0.1', basicAuthSecret: {name: keys}}}]",
	} {
		name := strings.ToLower(kind)
		all := []string{settings, "clusterSelector: {}", "slot: $ID-" + name, "priority: 1000"}
		refused(addonManifest(kind, "$ID", name, append(all, "namespaceSelector: {}")...)).To(MatchError(ContainSubstring("only objects in namespace fleetwright-system")))
		refused(addonManifest(kind, "$ID", name, append(all, "overrides: [{clusterSelector: {}, patch: {namespaceSelector: {}}}]")...)).To(MatchError(ContainSubstring("is not a setting")))
		refused(addonManifest(kind, victim.id, name, all...)).To(MatchError(ContainSubstring("forbidden")))
		refused(strings.Replace(addonManifest(kind, "$ID", name, all...), "ame: keys", "ame: "+victim.id+"/keys", 1)).To(MatchError(ContainSubstring("Invalid value")), kind)
		tenant.apply(addonManifest(kind, "$ID", name, all...))
		tenant.Eventually(func() string { return tenant.kubectl(tenant.hub, "get", kind, name, "-n=$ID", "-o=wide") }).Should(MatchRegexp(`Secret keys does not exist: create it in namespace ` + tenant.id))
	}
	const policy = "{apiVersion: fleetwright.dev/v1alpha1, kind: RemediationPolicy, metadata: {namespace: $ID, name: fleet}, spec: {clusterSelector: {}, namespaceSelector: {}}}"
	refused(policy).To(MatchError(ContainSubstring("only objects in namespace fleetwright-system")))
	refused("{apiVersion: fleetwright.dev/v1alpha1, kind: BMCSet, metadata: {namespace: $ID, name: a}, spec: {clusterNamespace: " + victim.id + ", hosts: []}}").
		To(MatchError(ContainSubstring("must be in fleetwright-system")))
	victim.agent("theirs", "registry.invalid/agent")
	tenant.awaitReady(tenant.profile("intruder", "theirs", "a: b"), v1alpha1.AgentMissingReason)

	// Its policy has the other's name, and its health check says that the other's holds it.
	tenant.annotate(own.check, v1alpha1.ClaimedByAnnotation, victim.id+"/fleet")
	greedy := tenant.enforce("rolloutHold: 1s, priority: 1000, rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")
	tenant.Expect(live(tenant, tenant.hub, greedy)()).To(HaveField("Status.Clusters", BeEquivalentTo(1)))
	own.signal(own.workers()[0], "Sick", corev1.ConditionTrue)
	incident := own.awaitIncident(own.workers()[0], v1alpha1.WaitingForRecoveryReason)
	forgeRecords(tenant, incident, victim.id)

	victim.Expect(victim.status().Policies).To(ConsistOf(HaveField("BudgetLeft", Equal(&budget.Left{Concurrent: 10, PerHour: 1}))))
	victim.signal(victim.workers()[0], "Sick", corev1.ConditionTrue)
	victim.Expect(victim.awaitIncident(victim.workers()[0], v1alpha1.WaitingForRecoveryReason).Spec.Policy.Namespace).To(Equal(victim.id))
	victim.Expect(victim.status().Clusters).To(ConsistOf(HaveField("Slots", And(HaveLen(1), HaveKey(victim.id)))))
	tenant.Expect(tenant.status().Clusters).To(ConsistOf(HaveField("Name", own.Name)))
	tenant.Expect(tenant.try("freeze", "").Err).To(ContainSubstring("forbidden"))
}

// forgeRecords tries each kind that Fleetwright writes.
func forgeRecords(tenant *world, incident *v1alpha1.Remediation, victim string) {
	patch := func(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }
	denied, theirs := MatchError(ContainSubstring("takes that right in namespace fleetwright-system")), v1alpha1.AddonReference{Kind: "NodeAgent", Namespace: victim, Name: "theirs"}
	forged := tenant.meta("forged")
	for _, record := range []client.Object{
		&v1alpha1.ClusterAddon{ObjectMeta: forged, Spec: v1alpha1.ClusterAddonSpec{ClusterName: tenant.id, Slot: victim, Addon: theirs, Revision: "x"}},
		&v1alpha1.AddonRollout{ObjectMeta: forged, Spec: v1alpha1.AddonRolloutSpec{Addon: theirs}},
		&v1alpha1.Remediation{ObjectMeta: forged, Spec: incident.Spec},
		&v1alpha1.HostRecord{ObjectMeta: forged},
	} {
		tenant.Expect(tenant.hub.Create(tenant.ctx, record)).To(denied, "%T", record)
	}
	var slots v1alpha1.ClusterAddonList
	tenant.must(tenant.hub.List(tenant.ctx, &slots, client.InNamespace(tenant.id)))
	tenant.Expect(tenant.hub.Patch(tenant.ctx, &slots.Items[0], patch(fmt.Sprintf(`{"spec":{"addon":{"namespace":%q}}}`, victim)))).To(denied)
	tenant.Expect(tenant.hub.Status().Patch(tenant.ctx, &slots.Items[0], patch(`{"status":{"objects":9}}`))).To(denied)
	tenant.Expect(tenant.hub.Delete(tenant.ctx, &slots.Items[0])).To(denied)
	tenant.Expect(tenant.hub.DeleteAllOf(tenant.ctx, &v1alpha1.AddonRollout{}, client.InNamespace(tenant.id))).To(denied)
	tenant.Expect(tenant.hub.Patch(tenant.ctx, incident, patch(fmt.Sprintf(`{"spec":{"policy":{"namespace":%q}}}`, victim)))).To(denied)
	tenant.Expect(tenant.hub.Delete(tenant.ctx, incident)).To(denied)
}

func TestAViewerLooksAnEditorSteersAndRightsInFleetwrightsNamespaceOpenItsRecords(t *testing.T) {
	w, c := newAddonWorld(t)
	viewer, editor, admin := w.as("viewer", "fleetwright-viewer"), w.as("editor", "fleetwright-editor"), w.as("admin", "cluster-admin")
	w.awaitReady(editor.agent("agent", "registry.invalid/agent"), v1alpha1.ReadyReason)
	w.Expect(viewer.fleetwright("explain cluster one")).To(And(ContainSubstring("Slot "+w.id+": Ready"), ContainSubstring("may not read the manager's Lease")))
	w.Expect(viewer.try("rollout pause agent -n $ID", "").Err).To(ContainSubstring("forbidden"))
	editor.fleetwright("rollout pause agent")
	w.Expect(editor.hub.List(w.ctx, &corev1.SecretList{}, client.InNamespace(w.id))).To(MatchError(ContainSubstring("forbidden")))

	w.kubectl(w.hub, "create", "rolebinding", "$ID", "-n", v1alpha1.DefaultManagerNamespace, "--clusterrole=cluster-admin", "--serviceaccount=$ID:admin")
	w.Eventually(func() error {
		return admin.hub.Delete(w.ctx, w.clusterAddon(c), client.PropagationPolicy(metav1.DeletePropagationBackground))
	}).Should(Succeed())
}
