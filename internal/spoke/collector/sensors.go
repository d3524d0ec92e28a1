package collector

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/sensors"
)

const (
	nodeIndex   = "node"
	secretIndex = "secret"
)

// SensorOptions are what the collector of sensors is told.
type SensorOptions struct {
	AllowedNetworks []netip.Prefix
	// CustomMetricsAddress is where custom.metrics.k8s.io is served, or is "".
	CustomMetricsAddress string
	// Kubeconfig is the file that Options.Config came from, or "" in a pod.
	Kubeconfig string
}

// RunSensors polls what the NodeMetricsConfigs name, until ctx ends.
func RunSensors(ctx context.Context, o Options, s SensorOptions) error {
	own := map[string]cache.Config{o.Namespace: {}}
	mgr, err := newManager(o, map[client.Object]cache.ByObject{
		&v1alpha1.NodeMetricsConfig{}: {Namespaces: own, Transform: trimConfig}, &corev1.Secret{}: {Namespaces: own, Transform: trimSecret},
	})
	if err != nil {
		return err
	}
	r := &sensorReconciler{
		byNode:  byNode{client: mgr.GetClient(), kind: v1alpha1.InletOverheatCondition, memoryKey: names.ConditionMemory(o.Slot)},
		pollers: &pollers{all: map[sensorKey]*poller{}}, allowed: s.AllowedNetworks,
	}
	for index, values := range map[string]func(*v1alpha1.NodeMetricsConfig) []string{nodeIndex: nodeOf, secretIndex: secretsOf} {
		err := mgr.GetCache().IndexField(ctx, &v1alpha1.NodeMetricsConfig{}, index, func(object client.Object) []string {
			config, _ := object.(*v1alpha1.NodeMetricsConfig)
			return values(config)
		})
		if err != nil {
			return errors.Wrap(err, "indexing NodeMetricsConfig")
		}
	}
	err = r.controller(mgr, "sensors").
		Watches(&v1alpha1.NodeMetricsConfig{}, enqueue(func(_ context.Context, config *v1alpha1.NodeMetricsConfig) []string { return nodeOf(config) })).
		Watches(&corev1.Secret{}, enqueue(func(ctx context.Context, secret *corev1.Secret) (nodes []string) {
			configs, _ := r.configs(ctx, secretIndex, secret.Name) // The cache has been filled.
			for _, config := range configs {
				nodes = append(nodes, config.Spec.NodeName)
			}
			return nodes
		})).
		Complete(r)
	if err == nil {
		err = metrics.Registry.Register(newSensorMetrics(r.pollers))
	}
	if err == nil && s.CustomMetricsAddress != "" {
		err = addCustomMetrics(mgr, s, r.pollers)
	}
	if err != nil {
		return errors.WithStack(err)
	}
	return mgr.Start(ctx)
}

func nodeOf(config *v1alpha1.NodeMetricsConfig) []string { return []string{config.Spec.NodeName} }

func secretsOf(config *v1alpha1.NodeMetricsConfig) (secrets []string) {
	for _, q := range []quantity{inletTemp, deltaP} {
		if source := q.in(config); source != nil && source.BasicAuthSecret != nil {
			secrets = append(secrets, source.BasicAuthSecret.Name)
		}
	}
	return secrets
}

// in returns where a config says to read the quantity, or nil.
func (q quantity) in(config *v1alpha1.NodeMetricsConfig) *v1alpha1.SensorSource {
	if q == deltaP {
		return config.Spec.DeltaP
	} else if config.Spec.InletTemp == nil {
		return nil
	}
	return &config.Spec.InletTemp.SensorSource
}

type sensorReconciler struct {
	byNode
	pollers *pollers
	allowed []netip.Prefix
}

// configs puts those written by hand first. They are shared with the cache.
func (r *sensorReconciler) configs(ctx context.Context, index, value string) ([]v1alpha1.NodeMetricsConfig, error) {
	var list v1alpha1.NodeMetricsConfigList
	err := r.client.List(ctx, &list, client.MatchingFields{index: value})
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeMetricsConfig) int {
		return cmp.Or(cmp.Compare(a.Labels[v1alpha1.ManagedLabel], b.Labels[v1alpha1.ManagedLabel]), cmp.Compare(a.Name, b.Name))
	})
	return list.Items, errors.Wrap(err, "listing NodeMetricsConfigs")
}

// Reconcile runs after every poll too. It reads only caches, and writes only on a change.
func (r *sensorReconciler) Reconcile(ctx context.Context, name string) (ctrl.Result, error) {
	configs, err := r.configs(ctx, nodeIndex, name)
	if err != nil {
		return ctrl.Result{}, err
	}
	used := map[quantity]*v1alpha1.NodeMetricsConfig{}
	for _, q := range []quantity{inletTemp, deltaP} {
		var wanted *wish
		if i := slices.IndexFunc(configs, func(config v1alpha1.NodeMetricsConfig) bool { return q.in(&config) != nil }); i >= 0 {
			used[q] = &configs[i]
			wanted = r.wishOf(ctx, used[q], q)
		}
		r.pollers.ensure(r.ctx, sensorKey{name, q}, wanted, func(w wish) (sensors.Source, error) { return r.open(w, name, q) }, func() { r.queue.Add(name) })
	}
	var errs []error
	for i := range configs {
		errs = append(errs, r.writeStatus(ctx, &configs[i], used))
	}
	if node := r.node(ctx, name); node != nil {
		errs = append(errs, r.judgeInlet(ctx, node, used[inletTemp], time.Now()))
	}
	return ctrl.Result{}, kerrors.NewAggregate(errs)
}

func (r *sensorReconciler) wishOf(ctx context.Context, config *v1alpha1.NodeMetricsConfig, q quantity) *wish {
	w := &wish{source: *q.in(config)}
	if q == inletTemp {
		w.sensor = config.Spec.InletTemp.Sensor
	}
	if reference := w.source.BasicAuthSecret; reference != nil && w.source.Type != v1alpha1.SensorFake {
		var secret corev1.Secret
		err := r.client.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: reference.Name}, &secret)
		if apierrors.IsNotFound(err) {
			err = errors.New("it does not exist")
		} else if err == nil {
			w.credentials, err = device.NewCredentials(secret.Data[corev1.BasicAuthUsernameKey], secret.Data[corev1.BasicAuthPasswordKey])
		}
		if err != nil {
			w.problem = fmt.Sprintf("basicAuthSecret: Secret %s: %s", reference.Name, err)
		}
	}
	return w
}

func (r *sensorReconciler) open(w wish, node string, q quantity) (sensors.Source, error) {
	if w.problem != "" {
		return nil, errors.New(w.problem)
	}
	options := sensors.Options{
		Type: w.source.Type, Endpoint: w.source.Endpoint, TLS: w.source.TLS, Credentials: w.credentials, AllowedNetworks: r.allowed, Sensor: w.sensor, Node: node,
	}
	if q == inletTemp {
		return sensors.NewInlet(options)
	}
	return sensors.NewDeltaP(options)
}

func (r *sensorReconciler) writeStatus(ctx context.Context, config *v1alpha1.NodeMetricsConfig, used map[quantity]*v1alpha1.NodeMetricsConfig) error {
	statusOf := func(q quantity, written *v1alpha1.SensorStatus) *v1alpha1.SensorStatus {
		switch known := r.pollers.get(sensorKey{config.Spec.NodeName, q}); {
		case q.in(config) == nil:
			return nil
		case used[q] != config:
			return &v1alpha1.SensorStatus{State: v1alpha1.SensorUnused, LastError: "NodeMetricsConfig " + used[q].Name + " is for the same node, and comes first"}
		case known.status.State == "":
			return written // Or every restart would rewrite every status twice.
		default:
			return &known.status
		}
	}
	status := v1alpha1.NodeMetricsConfigStatus{InletTemp: statusOf(inletTemp, config.Status.InletTemp), DeltaP: statusOf(deltaP, config.Status.DeltaP)}
	if equality.Semantic.DeepEqual(status, config.Status) {
		return nil
	}
	updated := config.DeepCopy()
	updated.Status = status
	// A conflict means that an event is on its way.
	if err := r.client.Status().Update(ctx, updated); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return errors.Wrapf(err, "writing the status of NodeMetricsConfig %s", config.Name)
	}
	return nil
}
