package template

import (
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func viewWithVariables() View {
	cluster := &clusterv1.Cluster{}
	cluster.Labels = map[string]string{"replicas": "010", "debug": "false"}
	cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"192.0.2.0/24"}
	for name, value := range map[string]string{
		"region":      `"north"`,
		"gpus":        `0`,
		"ipv6":        `false`,
		"network":     `{"mtu": 9000000, "zones": ["a", "b"], "unset": null}`,
		"tolerations": `[{"key": "gpu"}]`,
	} {
		variable := clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}}
		cluster.Spec.Topology.Variables = append(cluster.Spec.Topology.Variables, variable)
	}
	return NewView(cluster, "")
}

func expandOne(view View, template string) (any, error) {
	object := map[string]any{"field": template}
	if err := New(view).Object(object); err != nil {
		return nil, err
	}
	return object["field"], nil
}

func TestOnlyAWholeResultKeepsItsType(t *testing.T) {
	for template, want := range map[string]any{
		`{{ .Cluster.Labels.replicas | int }}`:                                         int64(10),
		"{{ get .Cluster.Labels \"size\" | default 2 | int }}\n":                       int64(2),
		`{{ if bool .Cluster.Labels.debug }}{{ int 1 }}{{ else }}{{ int 2 }}{{ end }}`: int64(2),
		`{{ .Cluster.Labels.debug | bool }}`:                                           false,
		`{{ .Cluster.PodCIDRs | list }}`:                                               []any{"192.0.2.0/24"},
		`{{ .Cluster.ServiceCIDRs | list }}`:                                           []any{},
		`{{ list "a,b" 1 .Cluster.PodCIDRs }}`:                                         []any{"a,b", int64(1), "192.0.2.0/24"},
		`--replicas={{ .Cluster.Labels.replicas | int }}`:                              "--replicas=10",
		`{{ int 1 }}{{ int 1 }}`:                                                       "11",
		`{{ int 1 | print }}`:                                                          "1",
		`{{ len .Cluster.PodCIDRs }}`:                                                  "1",
		`{{ gt (int .Cluster.Labels.replicas) 9 }}`:                                    "true",
		`cidrs: {{ list .Cluster.PodCIDRs }}`:                                          `cidrs: ["192.0.2.0/24"]`,
	} {
		NewWithT(t).Expect(expandOne(viewWithVariables(), template)).To(Equal(want), template)
	}
}

func TestTemplatesSeeTheVariables(t *testing.T) {
	for template, want := range map[string]any{
		`{{ .Cluster.Variables.region | upper }}`:                                "NORTH",
		`{{ .Cluster.Variables.network.mtu }}`:                                   "9000000",
		`{{ .Cluster.Variables.network.mtu | int }}`:                             int64(9000000),
		`{{ if or .Cluster.Variables.ipv6 .Cluster.Variables.gpus }}on{{ end }}`: "",
		`{{ get .Cluster.Variables "gpus" | default 8 }}`:                        "0",
		`{{ get .Cluster.Variables "missing" | default "none" }}`:                "none",
		`{{ get (get .Cluster.Variables "missing") "mtu" | default 2 | int }}`:   int64(2),
		`{{ hasKey .Cluster.Variables.network "zones" }}`:                        "true",
		`{{ join "," .Cluster.Variables.network.zones }}`:                        "a,b",
		`{{ index (index .Cluster.Variables.network "zones") 1 }}`:               "b",
		`{{ range .Cluster.Variables.tolerations }}{{ .key }}{{ end }}`:          "gpu",
		`{{ .Cluster.Variables.tolerations | list }}`:                            []any{map[string]any{"key": "gpu"}},
	} {
		NewWithT(t).Expect(expandOne(viewWithVariables(), template)).To(Equal(want), template)
		NewWithT(t).Expect(CheckText(template)).To(Succeed(), template)
	}
}

func TestAValueOfTheWrongTypeIsAnError(t *testing.T) {
	for template, cause := range map[string]string{
		`{{ int "1.5" }}`:                                     `"1.5" is not a whole number`,
		`{{ int "" }}`:                                        "not a whole number",
		`{{ bool "maybe" }}`:                                  "neither true nor false",
		`{{ list .Cluster }}`:                                 "a list holds only",
		`{{ .Cluster.Variables.missing }}`:                    `no entry for key "missing"`,
		`{{ .Cluster.Variables.network.unset }}`:              "null",
		`{{ range .Cluster.Variables.network.mtu }}{{ end }}`: "range takes a map or a list",
	} {
		NewWithT(t).Expect(expandOne(viewWithVariables(), template)).Error().To(MatchError(ContainSubstring(cause)), template)
	}
	NewWithT(t).Expect(New(View{}).Object(map[string]any{"{{ int 1 }}": "a"})).To(MatchError(ContainSubstring("a key is text")))
}

func TestAListSharesNothingWithTheView(t *testing.T) {
	g := NewWithT(t)
	view := viewWithVariables()
	const template = `{{ .Cluster.Variables.tolerations | list }}`
	first, err := expandOne(view, template)
	g.Expect(err).NotTo(HaveOccurred())
	clear(first.([]any)[0].(map[string]any))
	g.Expect(expandOne(view, template)).To(ConsistOf(HaveKey("key")))
}
