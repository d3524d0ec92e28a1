package main

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file times how soon a failed node's owner is asked to replace it.

const (
	poolSize = 6

	// Only enforcedPool has a policy. Cluster API's controller runs the health check of clusterAPIPool.
	enforcedPool   = "fleetwright"
	clusterAPIPool = "cluster-api"
)

// unlimitedPolicy raises the limits, since Cluster API has none and the same pool fails again and again.
const unlimitedPolicy = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: ` + enforcedPool + `, name: fleet}
spec:
  clusterSelector: {}
  mode: Enforce
  budget: {maxPerHour: {cluster: 300, total: 300}}
  breaker: {minNodes: 1000}
`

func (b *bench) measureNodeFaults(ctx context.Context, f *realFleet) error {
	logProgress("Timing node faults")
	fleetwrightTimes, err := timeFaults(ctx, f.sandbox, f.servers[0], enforcedPool, 15)
	if err != nil {
		return err
	}
	clusterAPITimes, err := timeFaults(ctx, f.sandbox, f.servers[0], clusterAPIPool, 5)
	if err != nil {
		return err
	}

	fleetwrightMedian := fleetwrightTimes.median("Fleetwright")
	clusterAPIMedian := clusterAPITimes.median("Cluster API")
	b.report.addReal("Node fault to the owner being asked, in a busy pool",
		fleetwrightMedian,
		fleetwrightTimes.p99("Fleetwright").atMost(0.5),
		clusterAPIMedian,
		ratio("Faster than Cluster API", clusterAPIMedian, fleetwrightMedian).atLeast(10),
	)
	return nil
}

// timeFaults keeps a new pool busy: a node fails as soon as the previous node has been replaced.
func timeFaults(ctx context.Context, s *sandbox.Sandbox, server *testenv.APIServer, name string, count int) (samples, error) {
	cluster := sandbox.Cluster{ObjectKey: client.ObjectKey{Namespace: name, Name: name}, Server: server}
	if err := startPool(ctx, s, cluster); err != nil {
		return nil, err
	}

	var times samples
	for range 1 + count {
		seconds, err := timeFault(ctx, s, cluster)
		if err != nil {
			return nil, err
		}
		times = append(times, seconds)
	}

	// The first fault follows no replacement, so it is not counted.
	return times[1:], nil
}

func startPool(ctx context.Context, s *sandbox.Sandbox, cluster sandbox.Cluster) error {
	if err := s.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}}); err != nil {
		return err
	}
	if err := s.CreateCluster(ctx, cluster); err != nil {
		return err
	}
	if err := s.CreateControlPlane(ctx, cluster); err != nil {
		return err
	}
	if err := s.CreateWorkers(ctx, cluster, poolSize, 0); err != nil {
		return err
	}
	if err := s.AwaitMachines(ctx, cluster.ObjectKey, poolSize+1); err != nil {
		return err
	}

	if err := s.Hub.ApplyManifest(ctx, []byte(unlimitedPolicy)); err != nil {
		return err
	}
	return awaitReady(ctx, s, enforcedPool, "remediationpolicies")
}

// timeFault fails the oldest worker, and returns once the pool is whole again.
func timeFault(ctx context.Context, s *sandbox.Sandbox, cluster sandbox.Cluster) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()

	hub, err := client.NewWithWatch(s.Hub.Config, client.Options{Scheme: s.Hub.Scheme(), Mapper: s.Hub.RESTMapper()})
	if err != nil {
		return 0, errors.WithStack(err)
	}
	inNamespace := client.InNamespace(cluster.Namespace)

	var workers clusterv1.MachineList
	if err := hub.List(ctx, &workers, inNamespace, client.HasLabels{clusterv1.MachineDeploymentNameLabel}); err != nil {
		return 0, errors.WithStack(err)
	}
	oldest := slices.MinFunc(workers.Items, func(a, b clusterv1.Machine) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})

	events, err := hub.Watch(ctx, &workers, inNamespace, client.MatchingFields{"metadata.name": oldest.Name})
	if err != nil {
		return 0, errors.WithStack(err)
	}
	<-events.ResultChan() // The first event is the Machine as it is.

	startedAt := time.Now()
	if err := testenv.FailNode(ctx, cluster.Server, oldest.Name); err != nil {
		return 0, err
	}

	var took time.Duration
	for event := range events.ResultChan() {
		machine, isMachine := event.Object.(*clusterv1.Machine)
		ownerIsAsked := isMachine && conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition)
		if ownerIsAsked && took == 0 {
			took = time.Since(startedAt)
		}
		if event.Type == watch.Deleted && took > 0 {
			return took.Seconds(), s.AwaitMachines(ctx, cluster.ObjectKey, poolSize+1)
		}
	}
	return 0, errors.Errorf("Machine %s was not replaced", oldest.Name)
}
