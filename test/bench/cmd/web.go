package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file measures the fleet page of fleetwright ui.

const (
	webAddons   = 4
	webRequests = 30

	pageTargetSeconds   = 0.3
	pageTargetKilobytes = 300
)

// smallBundle has one object, since the page does not grow with an add-on's objects.
const smallBundle = `---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: addon-%[1]d}
data: {all: "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: addon-%[1]d}}"}
---
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {namespace: default, name: addon-%[1]d}
spec: {clusterSelector: {}, sources: [{kind: ConfigMap, name: addon-%[1]d}]}
`

func (b *bench) measureWebView(ctx context.Context) error {
	return b.withSimulatedFleet(ctx, b.clusters, b.nodesPerCluster, func(f *simulatedFleet) error {
		if err := f.fillForWebView(ctx); err != nil {
			return err
		}

		startedAt := time.Now()
		url, stop, err := startWebView(ctx, f.sandbox)
		if err != nil {
			return err
		}
		defer stop()
		startup := secondsSince("From the start until it prints its address", startedAt)

		var times samples
		var size int
		for i := range webRequests {
			if err := f.touchCluster(ctx, i); err != nil {
				return err
			}
			startedAt := time.Now()
			size, err = fetchFleetPage(ctx, url, b.clusters)
			if err != nil {
				return err
			}
			times = append(times, time.Since(startedAt).Seconds())
		}

		work := fmt.Sprintf("The fleet page of %d clusters with %d Machines and %d add-ons each", b.clusters, b.nodesPerCluster, webAddons)
		b.report.addSimulated(work,
			startup,
			times.median("Served after a change"),
			times.p99("Served after a change").atMost(pageTargetSeconds),
			figure{Name: "Size, uncompressed", Value: float64(size) / 1000, Unit: "KB"}.atMost(pageTargetKilobytes),
		)
		return nil
	})
}

// fillForWebView creates the Machines and the add-ons, and waits until the add-ons are Ready everywhere.
func (f *simulatedFleet) fillForWebView(ctx context.Context) error {
	hub := f.sandbox.Hub
	logProgress("Creating the Machines")
	err := createWithStatus(ctx, f.sandbox, []string{"machines"}, len(f.names)*f.nodesPerCluster, func(i int) []client.Object {
		return []client.Object{newMachine(f.names[i/f.nodesPerCluster], i%f.nodesPerCluster)}
	})
	if err != nil {
		return err
	}

	logProgress("Delivering %d add-ons", webAddons)
	for i := range webAddons {
		if err := hub.ApplyManifest(ctx, fmt.Appendf(nil, smallBundle, i)); err != nil {
			return err
		}
	}
	return await(ctx, time.Second, func() error {
		var bundles v1alpha1.ManifestBundleList
		if err := hub.List(ctx, &bundles); err != nil {
			return err
		}
		for _, bundle := range bundles.Items {
			if int(bundle.Status.Clusters.Ready) < len(f.names) {
				return errors.Errorf("%s is ready in %d clusters", bundle.Name, bundle.Status.Clusters.Ready)
			}
		}
		return nil
	})
}

// touchCluster changes the hub, and gives the watch time to report it. So the next page cannot reuse the last status.
func (f *simulatedFleet) touchCluster(ctx context.Context, round int) error {
	cluster := &clusterv1.Cluster{ObjectMeta: metaIn(f.names[0], f.names[0])}
	patch := testenv.MergePatch(`{"metadata":{"annotations":{"bench":"%d"}}}`, round)
	if err := f.sandbox.Hub.Patch(ctx, cluster, patch); err != nil {
		return errors.WithStack(err)
	}
	return sleep(ctx, 250*time.Millisecond)
}

// startWebView returns the view's address, and a function that stops it.
func startWebView(ctx context.Context, s *sandbox.Sandbox) (string, func(), error) {
	command := exec.CommandContext(ctx, s.Program, "ui", "--no-open", "--output=json")
	command.Env = []string{"HOME=" + s.Dir, "KUBECONFIG=" + s.Hub.Kubeconfig}
	output, err := command.StdoutPipe()
	if err != nil {
		return "", nil, errors.WithStack(err)
	}
	if err := command.Start(); err != nil {
		return "", nil, errors.WithStack(err)
	}
	stop := func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}

	var address struct{ URL string }
	if err := json.NewDecoder(output).Decode(&address); err != nil {
		stop()
		return "", nil, errors.Wrap(err, "fleetwright ui printed no address")
	}
	return address.URL, stop, nil
}

// fetchFleetPage returns the size of the page, which must be about the whole fleet.
func fetchFleetPage(ctx context.Context, url string, clusters int) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, errors.WithStack(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, errors.WithStack(err)
	}
	defer func() { _ = response.Body.Close() }()

	page, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, errors.WithStack(err)
	}
	totals := fmt.Sprintf("%d clusters · %d add-ons", clusters, webAddons)
	if !strings.Contains(string(page), totals) {
		return 0, errors.Errorf("the page has the status %s, and does not say %q", response.Status, totals)
	}
	return len(page), nil
}
