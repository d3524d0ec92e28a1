package webhooks_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// powerfulVerbs destroy an object, change it, or gain further rights.
var powerfulVerbs = []string{"delete", "deletecollection", "create", "update", "patch", "escalate", "bind", "impersonate", "approve", "sign"}

// managerRights are the manager's powerful verbs in every namespace, except for its rights to remediationKinds.
var managerRights = map[string]string{
	"configmaps":           "patch",
	"secrets":              "create delete patch",
	"events":               "create patch",
	"events.events.k8s.io": "create patch",

	"tokenreviews.authentication.k8s.io":        "create",
	"subjectaccessreviews.authorization.k8s.io": "create",
	// Kubernetes grants these to everybody.
	"selfsubjectreviews.authentication.k8s.io":      "create",
	"selfsubjectaccessreviews.authorization.k8s.io": "create",
	"selfsubjectrulesreviews.authorization.k8s.io":  "create",

	"machines.cluster.x-k8s.io":                   "patch",
	"machines/status.cluster.x-k8s.io":            "patch",
	"machinehealthchecks.cluster.x-k8s.io":        "create delete patch",
	"machinehealthchecks/status.cluster.x-k8s.io": "patch",

	"baremetalhosts.metal3.io": "patch",
}

// fleetwrightRights are its deletions among Fleetwright's own kinds. Other writes to those kinds are not listed.
var fleetwrightRights = map[string]string{
	"addonrollouts.fleetwright.dev":   "delete",
	"clusteraddons.fleetwright.dev":   "delete",
	"hostrecords.fleetwright.dev":     "delete",
	"notifierrecords.fleetwright.dev": "delete",
	"remediations.fleetwright.dev":    "delete",
}

// remediationKinds are the requests that the manager may make as it is shipped, with their groups.
var remediationKinds = map[string]string{
	"Metal3Remediation":           "infrastructure.cluster.x-k8s.io",
	"HCloudRemediation":           "infrastructure.cluster.x-k8s.io",
	"HetznerBareMetalRemediation": "infrastructure.cluster.x-k8s.io",
	"HivelocityRemediation":       "infrastructure.cluster.x-k8s.io",
	"LibvirtRemediation":          "infrastructure.cluster.x-k8s.io",
	"SelfNodeRemediation":         "self-node-remediation.medik8s.io",
	"FenceAgentsRemediation":      "fence-agents-remediation.medik8s.io",
	"MachineDeletionRemediation":  "machine-deletion-remediation.medik8s.io",
	"CustomizedUserRemediation":   "customized-user-remediation.medik8s.io",
	"StorageBasedRemediation":     "storage-based-remediation.medik8s.io",
}

// providerKinds are other kinds on a hub with providers.
var providerKinds = map[string]string{
	"AWSCluster":             "infrastructure.cluster.x-k8s.io",
	"AWSMachine":             "infrastructure.cluster.x-k8s.io",
	"Metal3Cluster":          "infrastructure.cluster.x-k8s.io",
	"Metal3MachineTemplate":  "infrastructure.cluster.x-k8s.io",
	"AWSManagedControlPlane": "controlplane.cluster.x-k8s.io",
	"KubeadmControlPlane":    "controlplane.cluster.x-k8s.io",
	"BareMetalHost":          "metal3.io",
	"VirtualCluster":         "provider.example.com",
}

// providerRoles have the shapes that providers ship: a controller's whole role, and a role for one group.
const providerRoles = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capa-manager-role
  labels: {cluster.x-k8s.io/aggregate-to-manager: "true", cluster.x-k8s.io/provider: infrastructure-aws}
rules:
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsclusters, awsmachines], verbs: [get, list, watch, update, patch, delete]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [awsmanagedcontrolplanes], verbs: [get, list, watch, update, patch, delete]}
  - {apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-aggregated-role
  labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}
rules:
  - {apiGroups: [provider.example.com], resources: ["*"], verbs: ["*"]}
`

// earlierRoles are as an earlier release installed them. Applying a release prunes nothing, so it must overwrite both.
const earlierRoles = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleetwright-remediation-templates}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {fleetwright.dev/aggregate-to-manager: "true"}
    - matchLabels: {cluster.x-k8s.io/aggregate-to-manager: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetwright-infrastructure-remediation
  labels: {fleetwright.dev/aggregate-to-manager: "true"}
rules: [{apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get, create, patch, delete]}]
`

const usersRole = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reboots
  labels: {fleetwright.dev/aggregate-to-manager: "true"}
rules: [{apiGroups: [user.example.com], resources: [reboots], verbs: [get, create, delete]}]
`

func TestTheManagerMayDeleteAndChangeOnlyWhatIsListed(t *testing.T) {
	t.Parallel()
	f := fixture.New(t, suite.Env(t), suite.PrivateHub(t).Server)
	manager := reviewerOfTheManager(f)
	machines := schema.GroupResource{Group: "cluster.x-k8s.io", Resource: "machines"}
	reboots := schema.GroupResource{Group: "user.example.com", Resource: "reboots"}

	expected := sets.New[string]()
	grant := func(resource, verbs string) {
		for verb := range strings.FieldsSeq(verbs) {
			expected.Insert(verb + " " + resource)
		}
	}
	for _, rights := range []map[string]string{managerRights, fleetwrightRights} {
		for resource, verbs := range rights {
			grant(resource, verbs)
		}
	}
	for kind, group := range remediationKinds {
		f.Apply(fixture.CRD(kind, group, "") + fixture.CRD(kind+"Template", group, ""))
		grant(strings.ToLower(kind)+"s."+group, "create delete")
		grant(strings.ToLower(kind)+"templates."+group, "patch")
	}
	for kind, group := range providerKinds {
		f.Apply(fixture.CRD(kind, group, ""))
	}
	f.Apply(fixture.CRD("Reboot", reboots.Group, ""))
	grant(reboots.String(), "create delete")

	f.Apply(providerRoles + earlierRoles)
	f.Eventually(manager.may).WithArguments(f.ID, "delete", machines).Should(BeTrue())
	applyShippedClusterRoles(f)
	// Roles are aggregated in the order of their writes, so this last role shows that all the others have been.
	f.Apply(usersRole)
	f.Eventually(manager.may).WithArguments(f.ID, "delete", reboots).Should(BeTrue())

	manager.expectExactly(f.ID, expected)
	grant("leases.coordination.k8s.io", "create update patch delete")
	manager.expectExactly(v1alpha1.DefaultManagerNamespace, expected)

	for kind, group := range remediationKinds {
		for _, suffix := range []string{"s", "templates"} {
			resource := schema.GroupResource{Group: group, Resource: strings.ToLower(kind) + suffix}
			f.Expect(manager.may(f.ID, "get", resource)).To(BeTrue(), "get %s", resource)
		}
	}
}

func applyShippedClusterRoles(f *fixture.Fixture) {
	objects, err := install.Objects(install.Options{})
	f.Must(err)
	for _, object := range objects {
		if object.GetKind() == "ClusterRole" {
			f.Must(f.Hub.ApplyObject(f.Ctx, object))
		}
	}
}

// reviewer asks the hub about a ServiceAccount's rights, with that account's token.
type reviewer struct {
	*fixture.Fixture
	account client.Client
}

func reviewerOfTheManager(f *fixture.Fixture) reviewer {
	config, err := f.Hub.ConfigAs(f.Ctx, v1alpha1.DefaultManagerNamespace, install.ManagerName)
	f.Must(err)
	account, err := client.New(config, client.Options{})
	f.Must(err)
	return reviewer{Fixture: f, account: account}
}

func (r reviewer) expectExactly(namespace string, expected sets.Set[string]) {
	r.T.Helper()
	grantedByReview := map[string]sets.Set[string]{
		"access": r.byAccessReviews(namespace),
		"rules":  r.byRulesReview(namespace),
	}
	for review, granted := range grantedByReview {
		r.Expect(sets.List(granted.Difference(expected))).To(BeEmpty(), "by %s review, it has these further rights in %s", review, namespace)
		r.Expect(sets.List(expected.Difference(granted))).To(BeEmpty(), "by %s review, it lacks these rights in %s", review, namespace)
	}
}

func (r reviewer) may(namespace, verb string, resource schema.GroupResource) bool {
	name, subresource, _ := strings.Cut(resource.Resource, "/")
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace:   namespace,
		Verb:        verb,
		Group:       resource.Group,
		Resource:    name,
		Subresource: subresource,
	}
	r.Must(r.account.Create(r.Ctx, review))
	return review.Status.Allowed
}

// byAccessReviews tries every powerful verb on everything that discovery lists.
func (r reviewer) byAccessReviews(namespace string) sets.Set[string] {
	api, err := discovery.NewDiscoveryClientForConfig(r.Hub.Config)
	r.Must(err)
	_, lists, err := api.ServerGroupsAndResources()
	r.Must(err)
	served, err := discovery.GroupVersionResources(lists)
	r.Must(err)
	resources := sets.New[schema.GroupResource]()
	for resource := range served {
		resources.Insert(resource.GroupResource())
	}

	granted := sets.New[string]()
	for resource := range resources {
		for _, verb := range powerfulVerbs {
			if isListed(verb, resource) && r.may(namespace, verb, resource) {
				granted.Insert(verb + " " + resource.String())
			}
		}
	}
	return granted
}

// byRulesReview also finds wildcards, rights to single objects, and rights to what discovery does not list, such as users.
func (r reviewer) byRulesReview(namespace string) sets.Set[string] {
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	r.Must(r.account.Create(r.Ctx, review))
	r.Expect(review.Status.Incomplete).To(BeFalse())

	granted := sets.New[string]()
	for _, rule := range review.Status.ResourceRules {
		r.Expect(slices.Concat(rule.Verbs, rule.APIGroups, rule.Resources)).NotTo(ContainElement(ContainSubstring("*")))
		for _, group := range rule.APIGroups {
			for _, name := range rule.Resources {
				resource := schema.GroupResource{Group: group, Resource: name}
				for _, verb := range rule.Verbs {
					if isListed(verb, resource) {
						granted.Insert(verb + " " + resource.String())
					}
				}
			}
		}
	}
	return granted
}

// isListed reports whether the test holds this right to its list.
func isListed(verb string, resource schema.GroupResource) bool {
	if resource.Group == v1alpha1.GroupVersion.Group {
		return strings.HasPrefix(verb, "delete")
	}
	return slices.Contains(powerfulVerbs, verb)
}
