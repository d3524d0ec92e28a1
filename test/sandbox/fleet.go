package sandbox

import (
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The size of each cluster in the fleet.
const (
	FleetWorkers    = 4
	FleetGPUWorkers = 2
	FleetMachines   = FleetWorkers + 1
)

// Fleet returns the clusters that StartFleet creates.
func Fleet() []Cluster {
	cluster := func(name, env string) Cluster {
		return Cluster{ObjectKey: client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}, Labels: map[string]string{"env": env}}
	}
	return []Cluster{cluster("staging", "staging"), cluster("prod-a", "prod"), cluster("prod-b", "prod")}
}

// StartFleet starts the hub and the clusters of Fleet, and waits for their Machines.
func (s *Sandbox) StartFleet(ctx context.Context) error {
	if err := s.StartHub(ctx); err != nil {
		return err
	}
	s.report("Starting the workload clusters")
	group, ctx := errgroup.WithContext(ctx)
	for _, cluster := range Fleet() {
		group.Go(func() error { return s.startFleetCluster(ctx, cluster) })
	}
	return group.Wait()
}

func (s *Sandbox) startFleetCluster(ctx context.Context, cluster Cluster) error {
	server, err := s.StartWorkload(ctx, cluster.Name)
	if err != nil {
		return err
	}
	cluster.Server = server

	if err := s.CreateCluster(ctx, cluster); err != nil {
		return err
	}
	if err := s.CreateControlPlane(ctx, cluster); err != nil {
		return err
	}
	if err := s.CreateWorkers(ctx, cluster, FleetWorkers, FleetGPUWorkers); err != nil {
		return err
	}
	if err := s.AwaitMachines(ctx, cluster.ObjectKey, FleetMachines); err != nil {
		return err
	}
	s.report("  " + cluster.Name + " is up")
	return nil
}
