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
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// secretIndex indexes NodeMetricsConfigs by the Secrets that they name.
const secretIndex = "secret"

// SensorOptions are the further settings of the collector that polls sensors.
type SensorOptions struct {
	// AllowedNetworks are the only networks to which credentials are sent.
	AllowedNetworks []netip.Prefix
	// CustomMetricsAddress is where custom.metrics.k8s.io is served, or "" for nowhere.
	CustomMetricsAddress string
	// Kubeconfig is the file that Options.Config came from, or "" in a pod.
	Kubeconfig string
}

// RunSensors polls the sensors that the NodeMetricsConfigs name, until ctx ends.
func RunSensors(ctx context.Context, options Options, sensorOptions SensorOptions) error {
	ownNamespace := map[string]cache.Config{options.Namespace: {}}
	mgr, err := newManager(options, map[client.Object]cache.ByObject{
		&v1alpha1.NodeMetricsConfig{}: {Namespaces: ownNamespace, Transform: trimConfig},
		&corev1.Secret{}:              {Namespaces: ownNamespace, Transform: trimSecret},
	})
	if err != nil {
		return err
	}

	r := &sensorReconciler{
		client:  mgr.GetClient(),
		marker:  newNodeMarker(mgr.GetClient(), v1alpha1.InletOverheatCondition, options.Slot),
		pollers: newPollerSet(sensorOptions.AllowedNetworks),
	}
	if err := r.setupWithManager(ctx, mgr); err != nil {
		return errors.WithStack(err)
	}
	if err := metrics.Registry.Register(newSensorMetrics(r.pollers)); err != nil {
		return errors.WithStack(err)
	}
	if sensorOptions.CustomMetricsAddress != "" {
		if err := addCustomMetricsServer(mgr, sensorOptions, r.pollers); err != nil {
			return errors.WithStack(err)
		}
	}
	return mgr.Start(ctx)
}

// sensorReconciler keeps each node's pollers, the statuses of its configs and its
// InletOverheat condition in line with its NodeMetricsConfigs.
type sensorReconciler struct {
	client  client.Client
	marker  *nodeMarker
	pollers *pollerSet
}

func (r *sensorReconciler) setupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	if err := addIndex(ctx, mgr, &v1alpha1.NodeMetricsConfig{}, nodeIndex, nodeOfConfig); err != nil {
		return err
	}
	if err := addIndex(ctx, mgr, &v1alpha1.NodeMetricsConfig{}, secretIndex, secretsOfConfig); err != nil {
		return err
	}

	enqueueConfigNode := enqueueNodes(func(_ context.Context, config *v1alpha1.NodeMetricsConfig) []string {
		return nodeOfConfig(config)
	})
	return r.marker.newController(mgr, "sensors").
		Watches(&v1alpha1.NodeMetricsConfig{}, enqueueConfigNode).
		Watches(&corev1.Secret{}, enqueueNodes(r.nodesUsingSecret)).
		Complete(r)
}

func nodeOfConfig(config *v1alpha1.NodeMetricsConfig) []string {
	return []string{config.Spec.NodeName}
}

func secretsOfConfig(config *v1alpha1.NodeMetricsConfig) []string {
	var secrets []string
	for _, q := range quantities {
		source := sourceOf(config, q)
		if source != nil && source.BasicAuthSecret != nil {
			secrets = append(secrets, source.BasicAuthSecret.Name)
		}
	}
	return secrets
}

func (r *sensorReconciler) nodesUsingSecret(ctx context.Context, secret *corev1.Secret) []string {
	configs, _ := r.listConfigs(ctx, secretIndex, secret.Name) // Listing from a filled cache does not fail.
	var nodes []string
	for _, config := range configs {
		nodes = append(nodes, config.Spec.NodeName)
	}
	return nodes
}

// listConfigs returns configs by precedence: a user's own configs come before the configs
// that Fleetwright delivers. They are shared with the cache, so do not change them.
func (r *sensorReconciler) listConfigs(ctx context.Context, index, value string) ([]v1alpha1.NodeMetricsConfig, error) {
	var list v1alpha1.NodeMetricsConfigList
	if err := r.client.List(ctx, &list, client.MatchingFields{index: value}); err != nil {
		return nil, errors.Wrap(err, "listing NodeMetricsConfigs")
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeMetricsConfig) int {
		return cmp.Or(
			cmp.Compare(a.Labels[v1alpha1.ManagedLabel], b.Labels[v1alpha1.ManagedLabel]),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return list.Items, nil
}

// Reconcile also runs after every poll. It reads only caches, and writes only on a change.
func (r *sensorReconciler) Reconcile(ctx context.Context, name string) (ctrl.Result, error) {
	configs, err := r.listConfigs(ctx, nodeIndex, name)
	if err != nil {
		return ctrl.Result{}, err
	}

	requeue := func() { r.marker.queue.Add(name) }
	for _, q := range quantities {
		key := sensorKey{node: name, quantity: q}
		config := activeConfig(configs, q)
		if config == nil {
			r.pollers.remove(key)
			continue
		}
		r.pollers.ensure(r.marker.controllerCtx, key, r.pollerSpecOf(ctx, config, q), requeue)
	}

	var errs []error
	for i := range configs {
		errs = append(errs, r.updateStatus(ctx, &configs[i], configs))
	}
	node := r.marker.getNode(ctx, name)
	if node != nil {
		errs = append(errs, r.updateOverheat(ctx, node, activeConfig(configs, inletTemp), time.Now()))
	}
	return ctrl.Result{}, kerrors.NewAggregate(errs)
}

// activeConfig returns the first of a node's configs that has a source for the quantity, or nil.
func activeConfig(configs []v1alpha1.NodeMetricsConfig, q quantity) *v1alpha1.NodeMetricsConfig {
	for i := range configs {
		if sourceOf(&configs[i], q) != nil {
			return &configs[i]
		}
	}
	return nil
}

func (r *sensorReconciler) pollerSpecOf(ctx context.Context, config *v1alpha1.NodeMetricsConfig, q quantity) pollerSpec {
	spec := pollerSpec{source: *sourceOf(config, q)}
	if q == inletTemp {
		spec.sensor = config.Spec.InletTemp.Sensor
	}

	secret := spec.source.BasicAuthSecret
	if secret == nil || spec.source.Type == v1alpha1.SensorFake {
		return spec
	}
	credentials, err := r.readCredentials(ctx, client.ObjectKey{Namespace: config.Namespace, Name: secret.Name})
	if err != nil {
		spec.problem = fmt.Sprintf("basicAuthSecret: Secret %s: %s", secret.Name, err)
	}
	spec.credentials = credentials
	return spec
}

func (r *sensorReconciler) readCredentials(ctx context.Context, key client.ObjectKey) (*device.Credentials, error) {
	var secret corev1.Secret
	err := r.client.Get(ctx, key, &secret)
	if apierrors.IsNotFound(err) {
		return nil, errors.New("it does not exist")
	}
	if err != nil {
		return nil, err
	}
	return device.NewCredentials(secret.Data[corev1.BasicAuthUsernameKey], secret.Data[corev1.BasicAuthPasswordKey])
}

// updateStatus writes the status of one of a node's configs, if it has changed.
func (r *sensorReconciler) updateStatus(ctx context.Context, config *v1alpha1.NodeMetricsConfig, nodeConfigs []v1alpha1.NodeMetricsConfig) error {
	statusOf := func(q quantity, written *v1alpha1.SensorStatus) *v1alpha1.SensorStatus {
		if sourceOf(config, q) == nil {
			return nil
		}
		active := activeConfig(nodeConfigs, q)
		if active.Name != config.Name {
			return &v1alpha1.SensorStatus{
				State:     v1alpha1.SensorUnused,
				LastError: "NodeMetricsConfig " + active.Name + " is for the same node, and comes first",
			}
		}
		// The written status stands until the first poll, or every restart would rewrite every status twice.
		state := r.pollers.get(sensorKey{node: config.Spec.NodeName, quantity: q})
		if state.status.State == "" {
			return written
		}
		return &state.status
	}
	status := v1alpha1.NodeMetricsConfigStatus{
		InletTemp: statusOf(inletTemp, config.Status.InletTemp),
		DeltaP:    statusOf(deltaP, config.Status.DeltaP),
	}
	if equality.Semantic.DeepEqual(status, config.Status) {
		return nil
	}

	updated := config.DeepCopy()
	updated.Status = status
	err := r.client.Status().Update(ctx, updated)
	// In both cases the config has changed, which triggers another reconcile.
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrapf(err, "writing the status of NodeMetricsConfig %s", config.Name)
}
