package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestATenantsBombsAreRefusedWhileAnotherTenantsBundleGoesOn(t *testing.T) {
	w, _ := newAddonScenario(t)
	w.AwaitReason(w.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)

	tenant := newScenario(t)
	tenant.Source("bomb", "{apiVersion: v1, kind: Thing, metadata: {name: a}, a: &a "+strings.Repeat("x", 200_000)+", b: ["+strings.Repeat("*a,", 30_000)+"]}")
	var bombs []*v1alpha1.ManifestBundle
	for i := range 12 {
		bombs = append(bombs, tenant.BundleWith(fmt.Sprint("bomb", i), "sources: [{kind: ConfigMap, name: bomb}]", fmt.Sprint("slot: $ID-", i)))
	}
	w.Source("app", fixture.ConfigMaps("2", "a"))
	w.Eventually(w.Value("a")).Should(Equal("2"))
	for _, bomb := range bombs {
		tenant.AwaitReason(bomb, v1alpha1.InvalidSourceReason, "aliases expand")
	}
}

func TestADeleteHookIsNotDelivered(t *testing.T) {
	w, _ := newAddonScenario(t)
	const hook = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, data: {value: %[2]s}}\n"
	bundle := w.Bundle("app", fmt.Sprintf(hook, "wipe", "pre-delete"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Source("app", fmt.Sprintf(hook, "wipe", "pre-delete")+fmt.Sprintf(hook, "shared", "pre-install")+fmt.Sprintf(hook, "shared", "post-delete"))
	w.Eventually(w.Value("shared")).Should(Equal("pre-install"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.Exists(addonServer, w.ConfigMap("wipe"))()).To(BeFalse())
}
