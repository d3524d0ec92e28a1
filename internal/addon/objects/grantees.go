package objects

import (
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// rolePrefix marks roles and bindings outside an add-on's namespace, where other software has names too.
const rolePrefix = "fleetwright-"

// Grantees are the subjects to which an add-on grants rights.
type Grantees struct {
	// Name and Labels are those of the roles and bindings.
	Name     string
	Labels   map[string]string
	Subjects []rbacv1.Subject
}

// Grant returns a role and a binding that grant rules in the add-on's target namespace.
func (g Grantees) Grant(rules ...rbacv1.PolicyRule) []runtime.Object {
	return g.grant("", g.Name, rules)
}

// GrantIn returns a role and a binding that grant rules in another namespace.
func (g Grantees) GrantIn(namespace string, rules ...rbacv1.PolicyRule) []runtime.Object {
	return g.grant(namespace, rolePrefix+g.Name, rules)
}

// GrantEverywhere returns a role and a binding that grant rules in the whole cluster.
func (g Grantees) GrantEverywhere(rules ...rbacv1.PolicyRule) []runtime.Object {
	name := rolePrefix + g.Name
	return []runtime.Object{
		&rbacv1.ClusterRole{TypeMeta: rbacTypeMeta("ClusterRole"), ObjectMeta: g.meta("", name), Rules: rules},
		g.bindEverywhere(name, name),
	}
}

func (g Grantees) grant(namespace, name string, rules []rbacv1.PolicyRule) []runtime.Object {
	if len(rules) == 0 {
		return nil
	}
	return []runtime.Object{
		&rbacv1.Role{TypeMeta: rbacTypeMeta("Role"), ObjectMeta: g.meta(namespace, name), Rules: rules},
		g.bind(namespace, name, name),
	}
}

func (g Grantees) bind(namespace, name, role string) runtime.Object {
	return &rbacv1.RoleBinding{
		TypeMeta:   rbacTypeMeta("RoleBinding"),
		ObjectMeta: g.meta(namespace, name),
		Subjects:   g.Subjects,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
	}
}

func (g Grantees) bindEverywhere(name, role string) runtime.Object {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta:   rbacTypeMeta("ClusterRoleBinding"),
		ObjectMeta: g.meta("", name),
		Subjects:   g.Subjects,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
	}
}

func (g Grantees) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(g.Labels)}
}

func rbacTypeMeta(name string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: name}
}
