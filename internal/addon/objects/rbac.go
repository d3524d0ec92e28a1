package objects

import (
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

// Object returns the ServiceAccount.
func (a Account) Object() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: CoreType("ServiceAccount"), ObjectMeta: a.asGrantee().meta("", a.Name)}
}

// Grant returns a role and a binding that grant rules in the account's own namespace.
func (a Account) Grant(rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.asGrantee().Grant(rules...)
}

// GrantIn returns a role and a binding that grant rules in another namespace.
func (a Account) GrantIn(namespace string, rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.asGrantee().GrantIn(namespace, rules...)
}

// GrantEverywhere returns a role and a binding that grant rules in the whole cluster.
func (a Account) GrantEverywhere(rules ...rbacv1.PolicyRule) []runtime.Object {
	return a.asGrantee().GrantEverywhere(rules...)
}

// DelegateAuth lets an aggregated API server ask the cluster's API server to authenticate and authorize its callers.
func (a Account) DelegateAuth() []runtime.Object {
	grantee := a.asGrantee()
	name := rolePrefix + a.Name + "-auth"
	return []runtime.Object{
		grantee.bindEverywhere(name, "system:auth-delegator"),
		grantee.bind(metav1.NamespaceSystem, name, "extension-apiserver-authentication-reader"),
	}
}

func (a Account) asGrantee() Grantees {
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}
	return Grantees{Name: a.Name, Labels: a.Labels, Subjects: []rbacv1.Subject{subject}}
}
