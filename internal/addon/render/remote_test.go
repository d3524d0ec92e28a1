package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func checkSources(g Gomega, sources string) field.ErrorList {
	_, kind, addon := parseExample(g, "{kind: ManifestBundle, spec: {sources: ["+sources+"]}}")
	_, errs := Check(kind, addon, manager)
	return errs
}

func TestCheckNamesTheFieldOfABadSource(t *testing.T) {
	const (
		git = "kind: Git, url: 'https://git.example.com/a'"
		oci = "kind: OCI, url: 'oci://registry.example.com/a'"
	)
	digest := "sha256:" + strings.Repeat("a", 64)
	for source, cause := range map[string]string{
		"kind: ConfigMap": "[0].name",
		"kind: HTTP":      "[0].url",
		"kind: Git, url: 'git@git.example.com:a/b.git'":                      "ssh://",
		"kind: Git, url: 'file:///etc'":                                      "[0].url",
		"kind: Git, url: 'https://hunter2@git.example.com/a'":                "must not hold credentials",
		"kind: Git, url: 'ssh://git:hunter2@git.example.com/a'":              "must not hold credentials",
		"kind: Git, url: 'ssh://git@git.example.com/a'":                      "secretRef: Required",
		"kind: Git, url: 'https://git.example.com/a?ref=main'":               "use ref",
		"kind: HTTP, url: 'http://example.com/a', secretRef: {name: a}":      "without TLS",
		"kind: OCI, url: 'oci://registry.example.com/a:1.0.0'":               "put a tag in version",
		"kind: HTTP, url: 'https://example.com/a', sha256: abc":              "[0].sha256",
		"kind: HTTP, url: 'https://example.com/a', digest: '" + digest + "'": "[0].digest: Forbidden",
		git + ", verify: {secretRef: {name: a}}":                             "[0].verify: Forbidden",
		git + ", ref: {branch: a, tag: b}":                                   "only one of",
		git + ", ref: {commit: abc123}":                                      "full hash",
		git + ", ref: {version: 1.2.3}":                                      "use tag",
		git + ", path: ../other":                                             "[0].path",
		git + ", interval: 1s":                                               "at least 10s",
		git + ", caBundle: LS0tLS1CRUdJTg==":                                 "PEM",
		oci + ", version: '>= two'":                                          "[0].version",
		oci + ", version: 2.x, digest: '" + digest + "'":                     "cannot be pinned",
		oci + ", plainHTTP: true, secretRef: {name: a}":                      "without TLS",
		oci + "}, {" + oci + ", interval: 1h":                                "[1]: Duplicate",
	} {
		g := NewWithT(t)
		g.Expect(checkSources(g, "{"+source+"}").ToAggregate()).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))), source)
	}

	g := NewWithT(t)
	g.Expect(checkSources(g, "{"+git+", path: ./a/}, {"+git+", path: b, ref: {version: '>=1.2 <2'}}, {"+oci+", version: 1.2.3+build}")).To(BeEmpty())
}

func TestATenantCannotLabelItsWayToAPrivateSource(t *testing.T) {
	g := NewWithT(t)
	check := func(namespaces, path string) field.ErrorList {
		const private = "kind: Git, url: 'https://git.example.com/a', secretRef: {name: login}"
		_, kind, addon := parseExample(g, `{kind: ManifestBundle, spec: {sources: [{`+private+`, path: common}],
			overrides: [{`+namespaces+` patch: {sources: [{`+private+`, template: true, path: `+path+`}]}}]}}`)
		addon.SetNamespace(manager)
		addon.GetClusterSelection().NamespaceSelector = &metav1.LabelSelector{}
		_, errs := Check(kind, addon, manager)
		return errs
	}
	g.Expect(check("", "tenant-a")).To(ConsistOf(HaveField("Field", "spec.overrides[0].namespaces")))
	g.Expect(check("namespaces: [tenant-a],", "tenant-a")).To(BeEmpty())
	g.Expect(check("", "common")).To(BeEmpty())
}

// A stored revision finds its sources by this reference.
func TestTheReferenceOfARemoteSourceStaysTheSame(t *testing.T) {
	source := v1alpha1.Source{
		Kind:      v1alpha1.SourceGit,
		URL:       "https://git.example.com/a",
		Ref:       v1alpha1.GitReference{Tag: "v3"},
		Path:      "base",
		SecretRef: &v1alpha1.SecretReference{Name: "login"},
	}
	NewWithT(t).Expect(source.Reference()).To(Equal(v1alpha1.SourceReference{Kind: "Git", Name: "https://git.example.com/a at v3, path base", ID: "d760e8345a85cc56374612f93bbd6702"}))
}

func TestAnOverrideCannotFetchASharedSourceInAnotherWay(t *testing.T) {
	g := NewWithT(t)
	const source = "kind: HTTP, url: 'https://example.com/a'"
	_, kind, addon := parseExample(g, "{kind: ManifestBundle, spec: {sources: [{"+source+"}], overrides: [{patch: {sources: [{"+source+", interval: 1m}]}}]}}")
	_, errs := Check(kind, addon, manager)
	g.Expect(errs.ToAggregate()).To(MatchError(ContainSubstring("the same allowEmptyFiles, caBundle, plainHTTP and interval")))
}
