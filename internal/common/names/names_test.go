package names

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestStoredObjectsKeepTheirNames(t *testing.T) {
	g := NewWithT(t)
	addon := v1alpha1.AddonReference{Kind: "NodeAgent", Name: "exporter"}
	g.Expect(DefaultSlot("NodeAgent", "exporter")).To(Equal("nodeagent-exporter"))
	g.Expect(ClusterAddon("prod-a", "dcgm-exporter")).To(Equal("prod-a-dcgm-exporter-1ab455bd"))
	g.Expect(RevisionPart(addon, "abc", 1)).To(Equal("fleetwright-nodeagent-exporter-abc-1"))
	g.Expect(Remediation("prod", "m", 1)).To(Equal("m-be92ba34"))
	g.Expect(Inventory("s")).To(Equal("fleetwright-inventory-s"))
	g.Expect(FieldManager("s")).To(Equal("fleetwright-s"))
}

func TestNamesAreValidAndDoNotCollide(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ClusterAddon("a-b", "c")).NotTo(Equal(ClusterAddon("a", "b-c")))
	g.Expect(DefaultSlot("NodeAgent", "a.b")).NotTo(Equal(DefaultSlot("NodeAgent", "a-b")))
	for _, long := range []string{strings.Repeat("a.", 125), strings.Repeat("a", 252)} {
		slots := []string{DefaultSlot("ManifestBundle", long+"x"), DefaultSlot("ManifestBundle", long+"y")}
		g.Expect(slots[0]).NotTo(Equal(slots[1]))
		g.Expect(len(slots[0])).To(BeNumerically("<=", maxSlot))
		g.Expect(validation.IsDNS1035Label(slots[0])).To(BeEmpty())
		for _, name := range []string{
			RevisionPart(v1alpha1.AddonReference{Kind: "ManifestBundle", Name: long + "x"}, strings.Repeat("0", 16), 127),
			Remediation("prod", long+"x", 1), PullSecret(slots[0], long+"x"),
		} {
			g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
		}
	}
}
