package fakecluster

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// resource is a kind of object that is served. Its version is always v1.
type resource struct {
	group, kind, plural string
	namespaced          bool
}

func (r *resource) groupKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.group, Version: "v1", Kind: r.kind}
}

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.group, Resource: r.plural}
}

const (
	rbac      = "rbac.authorization.k8s.io"
	admission = "admissionregistration.k8s.io"
)

var (
	nodes      = &resource{kind: "Node", plural: "nodes"}
	namespaces = &resource{kind: "Namespace", plural: "namespaces"}
	pods       = &resource{kind: "Pod", plural: "pods", namespaced: true}
	daemonSets = &resource{group: "apps", kind: "DaemonSet", plural: "daemonsets", namespaced: true}
	// resources has the resources of each group next to each other.
	resources = []*resource{
		nodes,
		namespaces,
		{kind: "ConfigMap", plural: "configmaps", namespaced: true},
		{kind: "Secret", plural: "secrets", namespaced: true},
		{kind: "Service", plural: "services", namespaced: true},
		{kind: "ServiceAccount", plural: "serviceaccounts", namespaced: true},
		pods,
		{kind: "Event", plural: "events", namespaced: true},
		daemonSets,
		{group: "apps", kind: "Deployment", plural: "deployments", namespaced: true},
		{group: rbac, kind: "Role", plural: "roles", namespaced: true},
		{group: rbac, kind: "RoleBinding", plural: "rolebindings", namespaced: true},
		{group: rbac, kind: "ClusterRole", plural: "clusterroles"},
		{group: rbac, kind: "ClusterRoleBinding", plural: "clusterrolebindings"},
		{group: "policy", kind: "PodDisruptionBudget", plural: "poddisruptionbudgets", namespaced: true},
		{group: "coordination.k8s.io", kind: "Lease", plural: "leases", namespaced: true},
		{group: "storage.k8s.io", kind: "VolumeAttachment", plural: "volumeattachments"},
		{group: "node.k8s.io", kind: "RuntimeClass", plural: "runtimeclasses"},
		{group: admission, kind: "MutatingWebhookConfiguration", plural: "mutatingwebhookconfigurations"},
		{group: admission, kind: "ValidatingWebhookConfiguration", plural: "validatingwebhookconfigurations"},
		{group: "apiextensions.k8s.io", kind: "CustomResourceDefinition", plural: "customresourcedefinitions"},
	}
)

func serveVersion(w http.ResponseWriter) {
	text, _ := json.Marshal(version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3"}) // Strings always encode.
	reply(w, http.StatusOK, text)
}

// serveDiscovery answers /api and /apis. It has only the aggregated form, which clients have asked for
// since Kubernetes 1.30.
func serveDiscovery(w http.ResponseWriter, r *http.Request) {
	wantsCoreGroup := r.URL.Path == "/api"
	var groups []apidiscoveryv2.APIGroupDiscovery
	for _, served := range resources {
		isCore := served.group == ""
		if isCore != wantsCoreGroup {
			continue
		}
		startsGroup := len(groups) == 0 || groups[len(groups)-1].Name != served.group
		if startsGroup {
			groups = append(groups, apidiscoveryv2.APIGroupDiscovery{
				ObjectMeta: metav1.ObjectMeta{Name: served.group},
				Versions:   []apidiscoveryv2.APIVersionDiscovery{{Version: "v1"}},
			})
		}
		v1 := &groups[len(groups)-1].Versions[0]
		v1.Resources = append(v1.Resources, served.discovery())
	}

	w.Header().Set("Content-Type", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
	_ = json.NewEncoder(w).Encode(apidiscoveryv2.APIGroupDiscoveryList{
		TypeMeta: metav1.TypeMeta{APIVersion: "apidiscovery.k8s.io/v2", Kind: "APIGroupDiscoveryList"},
		Items:    groups,
	})
}

func (r *resource) discovery() apidiscoveryv2.APIResourceDiscovery {
	scope := apidiscoveryv2.ScopeCluster
	if r.namespaced {
		scope = apidiscoveryv2.ScopeNamespace
	}
	return apidiscoveryv2.APIResourceDiscovery{
		Resource:         r.plural,
		SingularResource: strings.ToLower(r.kind),
		ResponseKind:     new(metav1.GroupVersionKind(r.groupKind())),
		Scope:            scope,
		Verbs:            []string{"create", "delete", "get", "list", "patch", "update", "watch"},
	}
}

// target is what a path names. Without a name it is a collection.
type target struct {
	*resource
	namespace, name string
}

// parsePath reports whether a path names something that is served. It takes an object's status
// subresource for the object itself.
func parsePath(path string) (target, bool) {
	parts := strings.Split(strings.TrimSuffix(strings.Trim(path, "/"), "/status"), "/")

	// The path starts with api/v1, or with apis/<group>/v1.
	group := ""
	if parts[0] == "apis" && len(parts) > 1 {
		group = parts[1]
		parts = parts[1:]
	}
	if len(parts) < 3 || parts[1] != "v1" {
		return target{}, false
	}
	parts = parts[2:]

	namespace := ""
	if len(parts) > 2 && parts[0] == namespaces.plural {
		namespace = parts[1]
		parts = parts[2:]
	}

	i := slices.IndexFunc(resources, func(served *resource) bool { return served.group == group && served.plural == parts[0] })
	if i < 0 || len(parts) > 2 {
		return target{}, false
	}
	return target{resource: resources[i], namespace: namespace, name: strings.Join(parts[1:], "")}, true
}
