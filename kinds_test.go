package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// A kind that is missing from one of these places still delivers, so no other test would notice.
func TestEveryKindOfAddonIsRegistered(t *testing.T) {
	for _, kind := range kinds.All("") {
		t.Run(kind.Name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(kind.RenderVersion).To(BeNumerically(">=", 1), "set Kind.RenderVersion")
			g.Expect(kind.Removal).To(BeElementOf(v1alpha1.RemovalDelete, v1alpha1.RemovalOrphan), "set Kind.Removal")
			for _, name := range []string{kind.Name, kind.Name + "List"} {
				isKnown := inputs.NewScheme().Recognizes(v1alpha1.GroupVersion.WithKind(name))
				g.Expect(isKnown).To(BeTrue(), "register %s in api/v1alpha1/groupversion.go", name)
			}

			resource := strings.ToLower(kind.Name) + "s"
			for _, place := range []struct{ file, text string }{
				{"controllers/rollout/controller.go", resource + "/status"},
				{"config/crd/kustomization.yaml", resource},
				{"config/rbac/user-roles.yaml", resource},
				{"config/webhook/webhooks.yaml", resource},
				{"README.md", kind.Name},
				{"docs/concepts.md", kind.Name},
				{"docs/guides/addons.md", kind.Name},
			} {
				content, err := os.ReadFile(place.file)
				g.Expect(err).NotTo(HaveOccurred())
				if !strings.Contains(string(content), place.text) {
					t.Errorf("%s does not name %s: see CONTRIBUTING.md", place.file, place.text)
				}
			}
		})
	}
}
