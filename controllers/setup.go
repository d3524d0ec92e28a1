// Package controllers adds Fleetwright's controllers to a manager. Each package below it is one
// controller. They do not import each other: they meet only in API objects.
package controllers

import (
	"context"
	"net/netip"

	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/remote"
)

// Options configures the controllers.
type Options struct {
	// Namespace is the manager's own.
	Namespace string
	Kinds     []addon.Kind
	// Clock gives the time for every deadline, grace period and timestamp.
	Clock  clock.PassiveClock
	Remote remote.Options
	// Shards is this replica's share of the clusters. If it is nil, the replica works on all.
	Shards *shard.Shards
	// DeliveryWorkers is how many ClusterAddons are delivered at a time.
	DeliveryWorkers int
	// EgressNetworks may be dialled for tenants although they are not public.
	EgressNetworks []netip.Prefix
	// EgressProxyHosts may be reached through a proxy without a check of their addresses.
	EgressProxyHosts []string
	// Program is the fleetwright program, whose processes download sources. If it is empty, this process's own is used.
	Program string
	Repair  RepairOptions
}

// Set has what the controllers of one manager share.
type Set struct {
	mgr       ctrl.Manager
	options   Options
	pool      *remote.Pool
	directory *slots.Directory
	client    *inputs.Client
	inputs    *inputs.Reader
	counters  metrics.Counters
	events    events.EventRecorder
	egress    *egress.Guard
}

// NewSet adds the pool of workload clusters and the metrics to mgr. It adds no controller of
// add-ons or repair yet.
func NewSet(ctx context.Context, mgr ctrl.Manager, options Options) (*Set, error) {
	pool, err := remote.SetupWithManager(ctx, mgr, options.Remote)
	if err != nil {
		return nil, err
	}
	directory, err := slots.NewDirectory(ctx, mgr.GetCache(), options.Kinds, options.Namespace)
	if err != nil {
		return nil, err
	}
	counters, err := metrics.SetupWithManager(mgr, directory)
	if err != nil {
		return nil, err
	}
	if err := options.Shards.RegisterMetrics(ctrlmetrics.Registry); err != nil {
		return nil, err
	}
	guard, err := newEgressGuard(mgr, options)
	if err != nil {
		return nil, err
	}
	return &Set{
		mgr:       mgr,
		options:   options,
		pool:      pool,
		directory: directory,
		client:    inputs.NewClient(mgr.GetClient(), mgr.GetAPIReader(), options.Clock),
		inputs:    inputs.NewReader(mgr.GetClient(), mgr.GetAPIReader()),
		counters:  counters,
		events:    mgr.GetEventRecorder("fleetwright"),
		egress:    guard,
	}, nil
}

// +kubebuilder:rbac:groups=networking.k8s.io,resources=servicecidrs,verbs=list
// +kubebuilder:rbac:groups="",resources=services,verbs=list

func newEgressGuard(mgr ctrl.Manager, options Options) (*egress.Guard, error) {
	// The manager's own readers may be confined to some namespaces.
	reader, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return nil, err
	}
	services := &egress.HubServices{Reader: reader, Clock: options.Clock}
	return &egress.Guard{Allowed: options.EgressNetworks, ProxyHosts: options.EgressProxyHosts, Services: services.Networks}, nil
}
