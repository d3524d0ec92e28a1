package fieldref

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/yaml"
)

func object(g Gomega, text string) map[string]any {
	var parsed map[string]any
	g.Expect(yaml.Unmarshal([]byte(text), &parsed)).To(Succeed())
	return parsed
}

func pointer(g Gomega, text string) Pointer {
	parsed, err := Parse(text)
	g.Expect(err).NotTo(HaveOccurred())
	return parsed
}

func TestParse(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Parse("/metadata/annotations/example.com~1a~0b/")).To(Equal(Pointer{"metadata", "annotations", "example.com/a~b"}))
	for _, bad := range []string{"", "/", "spec.replicas", "/spec//replicas", "/kind", "/*", "/metadata", "/metadata/name"} {
		g.Expect(Parse(bad)).Error().To(HaveOccurred(), bad)
	}
}

func TestKeepTakesLiveValuesOnlyAtThePointer(t *testing.T) {
	g := NewWithT(t)
	const desired = "{size: 1, gone: 1, list: [{name: a, v: 1}, {name: b, v: 1}, {name: new, v: 1}]}"
	live := object(g, "{size: 2, theirs: 2, list: [{name: b, v: 2}, {name: a, v: 3}]}")
	wanted := map[string]string{
		"/size":     "{size: 2, gone: 1, list: [{name: a, v: 1}, {name: b, v: 1}, {name: new, v: 1}]}",
		"/gone":     "{size: 1, list: [{name: a, v: 1}, {name: b, v: 1}, {name: new, v: 1}]}",
		"/theirs":   desired,
		"/list/b/v": "{size: 1, gone: 1, list: [{name: a, v: 1}, {name: b, v: 2}, {name: new, v: 1}]}",
		"/list/0/v": "{size: 1, gone: 1, list: [{name: a, v: 3}, {name: b, v: 1}, {name: new, v: 1}]}",
		"/list/*/v": "{size: 1, gone: 1, list: [{name: a, v: 3}, {name: b, v: 2}, {name: new, v: 1}]}",
	}

	for path, want := range wanted {
		kept := object(g, desired)
		pointer(g, path).Keep(kept, live)
		g.Expect(kept).To(Equal(object(g, want)), path)
	}
}

func TestCoversFindsListItemsByIndexNameOrWildcard(t *testing.T) {
	g := NewWithT(t)
	desired := object(g, "{list: [{name: a}, {name: b, ports: [{port: 80, host: 1}]}]}")
	host := fieldpath.MakePathOrDie("list", fieldpath.KeyByFields("name", "b"), "ports", fieldpath.KeyByFields("port", 80, "protocol", "TCP"), "host")
	tests := map[string]bool{
		"/list":                       true,
		"/list/1":                     true,
		"/list/b/ports/0/host":        true,
		"/list/*/ports/*":             true,
		"/list/0":                     false,
		"/list/a":                     false,
		"/list/b/ports/1":             false,
		"/list/b/ports/0/host/deeper": false,
		"/other":                      false,
	}

	for path, covers := range tests {
		g.Expect(pointer(g, path).Covers(host, desired)).To(Equal(covers), path)
	}

	g.Expect(Has(desired, host)).To(BeTrue())
	g.Expect(Has(desired, fieldpath.MakePathOrDie("list", fieldpath.KeyByFields("name", "c")))).To(BeFalse())
}
