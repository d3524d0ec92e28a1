package template

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const yamlInjection = "a\"\nkind: Secret # {{ .Cluster.Name }}"

func expander() *Expander {
	return New(NewView(&clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "prod",
			Labels:      map[string]string{"example.com/site": "Lab"},
			Annotations: map[string]string{"note": yamlInjection},
		},
		Spec: clusterv1.ClusterSpec{
			ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "api.example.com", Port: 6443},
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods: clusterv1.NetworkRanges{CIDRBlocks: []string{"192.0.2.0/24", "2001:db8::/64"}},
			},
		},
	}, "v1.34.3"))
}

func TestTemplatesSeeTheCluster(t *testing.T) {
	wanted := map[string]string{
		`{{ .Cluster.Name | upper }} {{ .Cluster.Version | trimPrefix "v" }}`:                            "PROD 1.34.3",
		`{{ with .Cluster.ControlPlaneEndpoint }}{{ .Host }}:{{ .Port }}{{ end }}`:                       "api.example.com:6443",
		`{{ index .Cluster.Labels "example.com/site" | lower }}`:                                         "lab",
		`{{ get .Cluster.Labels "tier" | default "none" }}`:                                              "none",
		`{{ if hasKey .Cluster.Labels "tier" }}yes{{ else }}no{{ end }}`:                                 "no",
		`{{ index .Cluster.PodCIDRs 0 }} {{ join "," .Cluster.PodCIDRs | len }}`:                         "192.0.2.0/24 26",
		`{{ .Cluster.Labels }} {{ .Cluster.ServiceCIDRs }} {{ 1.5 }}{{/* note */}}`:                      "map[example.com/site:Lab] [] 1.5",
		`{{ range $k, $v := .Cluster.Labels }}{{ if eq $v "Lab" }}{{ $k }}{{ break }}{{ end }}{{ end }}`: "example.com/site",
		`{{ range .Cluster.ServiceCIDRs }}some{{ else }}none{{ end }}{{ "" }}`:                           "none",
		`{{ if false }}` + strings.Repeat(`{{ else if false }}`, 200) + `{{ else }}last{{ end }}`:        "last",
		`{{ range .Cluster.PodCIDRs }}{{ printf "%.3s;" . }}{{ end }}`:                                   "192;200;",
		`{{ toJson .Cluster.PodCIDRs }} {{ b64enc .Cluster.Name }} {{ quote "a" }}`:                      `["192.0.2.0/24","2001:db8::/64"] cHJvZA== "a"`,
		`{{ replace "." "-" .Cluster.ServiceDomain }} {{ "{{" }} $labels.instance }}`:                    "cluster-local {{ $labels.instance }}",
	}

	for template, want := range wanted {
		NewWithT(t).Expect(expander().Text(template)).To(Equal(want))
	}
}

func TestAValueStaysOneString(t *testing.T) {
	g := NewWithT(t)
	object := map[string]any{
		"list":                     []any{int64(1), "{{ .Cluster.Annotations.note }}"},
		"{{ .Cluster.Name }}.conf": "{{ .Cluster.ControlPlaneEndpoint.Port }}",
	}
	g.Expect(expander().Object(object)).To(Succeed())
	g.Expect(object).To(Equal(map[string]any{"list": []any{int64(1), yamlInjection}, "prod.conf": "6443"}))

	g.Expect(expander().Object(map[string]any{"prod": "a", "{{ .Cluster.Name }}": "b"})).To(MatchError(ContainSubstring("another key")))
}

func TestMissingKeysImpureFunctionsAndUnboundedWorkAreErrors(t *testing.T) {
	causes := map[string]string{
		`{{ .Cluster.Labels.tier }}`:                     `no entry for key "tier"`,
		`{{ index .Cluster.Labels "tier" }}`:             `no entry for key "tier"`,
		`{{ index .Cluster.PodCIDRs 2 }}`:                "no item 2",
		`{{ .Cluster.Owner }}`:                           "Owner",
		`{{ range .Cluster.Name }}{{ end }}`:             "template line 1:9: range takes a map or a list",
		`{{ _loop 0 .Cluster.Labels }}`:                  "not defined",
		`{{ env "HOME" }}`:                               "not defined",
		`{{ now }}`:                                      "not defined",
		`{{ range 99999999999 }}{{ end }}`:               "range takes one field",
		`{{ $n := 99999999999 }}{{ range $n }}{{ end }}`: "range takes one field",
		`{{ range .Cluster.Labels }}{{ range $.Cluster.Labels }}{{ end }}{{ end }}`: "nested",
		`{{ define "a" }}{{ template "a" }}{{ end }}`:                               "not allowed",
		`{{ printf "%999999d" 1 }}`:                                                 "width",
		`{{ $a := "xx" }}` + strings.Repeat(`{{ $a = print $a $a }}`, 60):           "more than 16 MiB",
		`{{ $a := "xx" }}` + strings.Repeat(`{{ $a = replace "x" $a $a }}`, 9):      "more than 16 MiB",
		`{{ $a := "xx" }}` + strings.Repeat(`{{ $a = quote $a }}`, 60):              "more than 16 MiB",
	}

	for template, cause := range causes {
		NewWithT(t).Expect(expander().Text(template)).Error().To(MatchError(ContainSubstring(cause)), template)
	}
}

func TestCheckNamesTheFieldAndNeedsNoCluster(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Check(map[string]any{"a": "{{ .Cluster.Labels.any }}"})).To(Succeed())
	g.Expect(Check(map[string]any{
		"spec": map[string]any{"args": []any{"{{ .Cluster"}},
	})).To(MatchError(HavePrefix("spec.args[0]: template line 1")))
}
