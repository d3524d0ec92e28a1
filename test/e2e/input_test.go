package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestATenantsBombsAreRefusedWhileAnotherTenantsBundleGoesOn(t *testing.T) {
	w, _ := newAddonWorld(t)
	w.awaitReady(w.bundle("app", configMaps("1", "a")), v1alpha1.ReadyReason)

	tenant := newWorld(t)
	tenant.source("bomb", "{apiVersion: v1, kind: Thing, metadata: {name: a}, a: &a "+strings.Repeat("x", 200_000)+", b: ["+strings.Repeat("*a,", 30_000)+"]}")
	var bombs []*v1alpha1.ManifestBundle
	for i := range 12 {
		bombs = append(bombs, tenant.bundleWith(fmt.Sprint("bomb", i), "sources: [{kind: ConfigMap, name: bomb}]", fmt.Sprint("slot: $ID-", i)))
	}
	w.source("app", configMaps("2", "a"))
	w.Eventually(w.value("a")).Should(Equal("2"))
	for _, bomb := range bombs {
		tenant.awaitReady(bomb, v1alpha1.InvalidSourceReason, "aliases expand")
	}
}

func TestADeleteHookIsNotDelivered(t *testing.T) {
	w, _ := newAddonWorld(t)
	const hook = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, data: {value: %[2]s}}\n"
	bundle := w.bundle("app", fmt.Sprintf(hook, "wipe", "pre-delete"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.source("app", fmt.Sprintf(hook, "wipe", "pre-delete")+fmt.Sprintf(hook, "shared", "pre-install")+fmt.Sprintf(hook, "shared", "post-delete"))
	w.Eventually(w.value("shared")).Should(Equal("pre-install"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(w.exists(addonServer, w.configMap("wipe"))()).To(BeFalse())
}
