package objects

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// PolicyRule returns an RBAC rule. Verbs and resources are separated by spaces.
func PolicyRule(verbs, group, resources string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		Verbs:         strings.Fields(verbs),
		APIGroups:     []string{group},
		Resources:     strings.Fields(resources),
		ResourceNames: names,
	}
}

// Account is a ServiceAccount in an add-on's target namespace.
type Account struct {
	Namespace string
	Name      string
	// Labels are put on the ServiceAccount, and on its roles and bindings.
	Labels map[string]string
}

func rbacTypeMeta(name string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: name}
}

func (a Account) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(a.Labels)}
}

// prefixedName names the account's roles and bindings outside its namespace, where other software has names too.
func (a Account) prefixedName() string { return "fleetwright-" + a.Name }

// Object returns the ServiceAccount.
func (a Account) Object() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: CoreType("ServiceAccount"), ObjectMeta: a.meta("", a.Name)}
}

// Grant returns a role and a binding that grant rules in the account's own namespace.
func (a Account) Grant(rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.grant("", a.Name, rules)
}

// GrantIn returns a role and a binding that grant rules in another namespace.
func (a Account) GrantIn(namespace string, rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.grant(namespace, a.prefixedName(), rules)
}

func (a Account) grant(namespace, name string, rules []rbacv1.PolicyRule) []runtime.Object {
	if len(rules) == 0 {
		return nil
	}
	return []runtime.Object{
		&rbacv1.Role{TypeMeta: rbacTypeMeta("Role"), ObjectMeta: a.meta(namespace, name), Rules: rules},
		a.bind(namespace, name, name),
	}
}

// GrantEverywhere returns a role and a binding that grant rules in the whole cluster.
func (a Account) GrantEverywhere(rules ...rbacv1.PolicyRule) []runtime.Object {
	return []runtime.Object{
		&rbacv1.ClusterRole{TypeMeta: rbacTypeMeta("ClusterRole"), ObjectMeta: a.meta("", a.prefixedName()), Rules: rules},
		a.bindEverywhere(a.prefixedName(), a.prefixedName()),
	}
}

// DelegateAuth lets an aggregated API server ask the cluster's API server to authenticate and authorize its callers.
func (a Account) DelegateAuth() []runtime.Object {
	return []runtime.Object{
		a.bindEverywhere(a.prefixedName()+"-auth", "system:auth-delegator"),
		a.bind(metav1.NamespaceSystem, a.prefixedName()+"-auth", "extension-apiserver-authentication-reader"),
	}
}

func (a Account) subjects() []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
}

func (a Account) bind(namespace, name, role string) runtime.Object {
	return &rbacv1.RoleBinding{
		TypeMeta:   rbacTypeMeta("RoleBinding"),
		ObjectMeta: a.meta(namespace, name),
		Subjects:   a.subjects(),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
	}
}

func (a Account) bindEverywhere(name, role string) runtime.Object {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta:   rbacTypeMeta("ClusterRoleBinding"),
		ObjectMeta: a.meta("", name),
		Subjects:   a.subjects(),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
	}
}
