package objects

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// PolicyRule returns a right. Verbs and resources are separated by spaces.
func PolicyRule(verbs, group, resources string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources), ResourceNames: names}
}

// Account is a ServiceAccount in an add-on's target namespace.
type Account struct {
	Namespace, Name string
	// Labels are put on every object.
	Labels map[string]string
}

func rbacKind(name string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: name}
}

func (a Account) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(a.Labels)}
}

// outside is the name of its objects in places that it shares with other software.
func (a Account) outside() string { return "fleetwright-" + a.Name }

// Object returns the ServiceAccount.
func (a Account) Object() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: a.meta("", a.Name)}
}

// Grant gives rights in the account's own namespace.
func (a Account) Grant(rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.grant("", a.Name, rules)
}

// GrantIn gives rights in another namespace.
func (a Account) GrantIn(namespace string, rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.grant(namespace, a.outside(), rules)
}

func (a Account) grant(namespace, name string, rules []rbacv1.PolicyRule) []runtime.Object {
	if len(rules) == 0 {
		return nil
	}
	return []runtime.Object{&rbacv1.Role{TypeMeta: rbacKind("Role"), ObjectMeta: a.meta(namespace, name), Rules: rules}, a.bind(namespace, name, name)}
}

// GrantEverywhere gives rights in the whole cluster.
func (a Account) GrantEverywhere(rules ...rbacv1.PolicyRule) []runtime.Object {
	return []runtime.Object{&rbacv1.ClusterRole{TypeMeta: rbacKind("ClusterRole"), ObjectMeta: a.meta("", a.outside()), Rules: rules}, a.bindEverywhere(a.outside(), a.outside())}
}

// DelegateAuth lets an aggregated API ask the cluster's API server about its callers.
func (a Account) DelegateAuth() []runtime.Object {
	return []runtime.Object{
		a.bindEverywhere(a.outside()+"-auth", "system:auth-delegator"),
		a.bind(metav1.NamespaceSystem, a.outside()+"-auth", "extension-apiserver-authentication-reader"),
	}
}

func (a Account) subjects() []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
}

func (a Account) bind(namespace, name, role string) runtime.Object {
	return &rbacv1.RoleBinding{
		TypeMeta: rbacKind("RoleBinding"), ObjectMeta: a.meta(namespace, name), Subjects: a.subjects(), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
	}
}

func (a Account) bindEverywhere(name, role string) runtime.Object {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta: rbacKind("ClusterRoleBinding"), ObjectMeta: a.meta("", name), Subjects: a.subjects(), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
	}
}
