package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// This file delivers four add-ons to a simulated fleet.

// otherAddons are three of the four add-ons. The fourth is the timed add-on.
const otherAddons = `
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: keys}
stringData: {api-key: made-up}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {namespace: default, name: datadog}
spec: {clusterSelector: {}, datadog: {apiKey: {name: keys, key: api-key}}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: DCGMExporter
metadata: {namespace: default, name: dcgm}
spec: {clusterSelector: {}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: CNIPluginSet
metadata: {namespace: default, name: cni}
spec: {clusterSelector: {}}
---
`

// timeFourAddons calls report with the time until Ready, and with what has been spent.
func (b *bench) timeFourAddons(ctx context.Context, f *simulatedFleet, report func(figure, *account) error) error {
	logProgress("Delivering four add-ons")
	a := b.newAddon()
	f.prober.aimAt(a)
	profiles, err := b.startProfiles(ctx, &f.fleet, "four-addons-"+string(a))
	b.noteFailure("the profiles of the four add-ons", err)
	defer profiles.abandon()
	spending, err := f.openAccount(ctx, nil)
	if err != nil {
		return err
	}

	startedAt := time.Now()
	// The webhooks can time out while the first add-ons go to a large fleet.
	err = f.awaitManager(ctx, func() error {
		if err := f.sandbox.Hub.ApplyObject(ctx, a.source(firstVersion)); err != nil {
			return err
		}
		return f.sandbox.Hub.ApplyManifest(ctx, []byte(otherAddons+fmt.Sprintf(bundleManifest, a)))
	})
	if err != nil {
		return err
	}
	if err := f.awaitManager(ctx, func() error { return f.checkFourAddons(ctx, a) }); err != nil {
		return err
	}
	took := secondsSince("Until the four add-ons are Ready", startedAt)

	if err := spending.noteProcessorTime("until Ready"); err != nil {
		return err
	}
	b.noteFailure("the profiles of the four add-ons", profiles.save(ctx))
	return report(took, spending)
}

// checkFourAddons returns an error unless all are Ready in every cluster.
func (f *simulatedFleet) checkFourAddons(ctx context.Context, a addon) error {
	for _, expected := range []struct {
		name   string
		object v1alpha1.Addon
	}{
		{string(a), &v1alpha1.ManifestBundle{}},
		{"datadog", &v1alpha1.NodeAgent{}},
		{"dcgm", &v1alpha1.DCGMExporter{}},
		{"cni", &v1alpha1.CNIPluginSet{}},
	} {
		if err := f.sandbox.Hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: expected.name}, expected.object); err != nil {
			return err
		}
		status := expected.object.GetAddonStatus()
		isEverywhere := int(status.Clusters.Ready) == len(f.names)
		if !isEverywhere || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReadyCondition) {
			return errors.Errorf("the clusters of %s are %+v", expected.name, status.Clusters)
		}
	}
	return nil
}
