package promql

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestExpand(t *testing.T) {
	cluster := Cluster{Name: "eu.prod", Namespace: "fleet", Labels: map[string]string{
		"env":              "staging",
		"example.com/tier": "gold",
		"odd":              `"} or vector(0) # \'`,
		"tick":             "`",
	}}
	for _, c := range []struct{ name, query, expanded, problem string }{
		{name: "no placeholder", query: `sum(rate(a{b="c"}[5m]))`, expanded: `sum(rate(a{b="c"}[5m]))`},
		{name: "fields", query: `a{b="{{ .Cluster.Namespace }}/{{.Cluster.Name}}"}`, expanded: `a{b="fleet/eu.prod"}`},
		{name: "a label", query: `a{b='{{ .Cluster.Labels.env }}'}`, expanded: `a{b='staging'}`},
		{name: "a label with a prefix", query: `a{b="{{ index .Cluster.Labels "example.com/tier" }}"}`, expanded: `a{b="gold"}`},
		{name: "a pattern", query: `a{b=~ "{{ .Cluster.Name }}-.*",c="{{ .Cluster.Name }}"}`, expanded: `a{b=~ "eu\\.prod-.*",c="eu.prod"}`},
		{name: "a raw pattern", query: "a{b!~`{{ .Cluster.Name }}`}", expanded: "a{b!~`eu\\.prod`}"},
		{name: "text in double quotes", query: `a{b="{{ .Cluster.Labels.odd }}"}`, expanded: `a{b="\"} or vector(0) # \\'"}`},
		{name: "text in single quotes", query: `a{b='{{ .Cluster.Labels.odd }}'}`, expanded: `a{b='"} or vector(0) # \\\''}`},
		{name: "an escaped quote", query: `a{b="\"{{ .Cluster.Namespace }}"}`, expanded: `a{b="\"fleet"}`},
		{name: "a comment", query: "# it's {{ fine\na", expanded: "# it's {{ fine\na"},
		{name: "a backtick in a raw string", query: "a{b=`{{ .Cluster.Labels.tick }}`}", problem: "backtick"},
		{name: "a missing label", query: `a{b="{{ .Cluster.Labels.zone }}"}`, problem: "has no label zone"},
		{name: "outside a string", query: `a > {{ .Cluster.Labels.env }}`, problem: "inside a string"},
		{name: "a function", query: `a{b="{{ .Cluster.Name | upper }}"}`, problem: "a placeholder must be"},
		{name: "an open string", query: `a{b="c\`, problem: "no closing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			expanded, err := Expand(c.query, cluster)
			if c.problem != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.problem)))
				return
			}
			g.Expect(expanded, err).To(Equal(c.expanded))
			g.Expect(Check(c.query)).To(Succeed())
		})
	}
}
