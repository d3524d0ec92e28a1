package collector

import (
	"cmp"
	"context"
	"math"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/metrics/pkg/apis/custom_metrics"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	adapter "sigs.k8s.io/custom-metrics-apiserver/pkg/cmd"
	"sigs.k8s.io/custom-metrics-apiserver/pkg/provider"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// These are the names of the metrics in custom.metrics.k8s.io.
const (
	inletTempMetric = "inlet_temp"
	deltaPMetric    = "delta_p"
)

// customMetricsServer serves custom.metrics.k8s.io. It delegates authentication and
// authorization to the cluster's API server.
type customMetricsServer struct {
	adapter *adapter.AdapterBase
}

func addCustomMetricsServer(mgr ctrl.Manager, options SensorOptions, pollers *pollerSet) error {
	address, err := parseBindAddress(options.CustomMetricsAddress)
	if err != nil {
		return errors.Wrap(err, "the address for custom metrics")
	}

	base := &adapter.AdapterBase{Name: "fleetwright-collector", FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError)}
	base.InstallFlags()
	base.SecureServing.BindAddress = address.Addr().AsSlice()
	base.SecureServing.BindPort = int(address.Port())
	// With no directory, the server signs a certificate for itself and keeps it in memory.
	base.SecureServing.ServerCert.CertDirectory = ""
	base.Features.EnableProfiling = false
	base.EnableMetrics = false
	base.RemoteKubeConfigFile = options.Kubeconfig
	base.Authentication.RemoteKubeConfigFile = options.Kubeconfig
	base.Authorization.RemoteKubeConfigFile = options.Kubeconfig
	base.WithCustomMetrics(customMetricsProvider{nodes: mgr.GetClient(), pollers: pollers})
	return mgr.Add(customMetricsServer{adapter: base})
}

// parseBindAddress parses "ip:port" or ":port".
func parseBindAddress(address string) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.ParseAddrPort(net.JoinHostPort(cmp.Or(host, "0.0.0.0"), port))
}

func (s customMetricsServer) Start(ctx context.Context) error {
	return s.adapter.Run(ctx)
}

// NeedLeaderElection is false, because an API that does not answer breaks discovery for the whole cluster.
func (customMetricsServer) NeedLeaderElection() bool {
	return false
}

// customMetricsProvider answers the server's queries from the pollers' readings.
type customMetricsProvider struct {
	nodes   client.Reader
	pollers *pollerSet
}

func (customMetricsProvider) ListAllMetrics() []provider.CustomMetricInfo {
	nodes := corev1.Resource("nodes")
	return []provider.CustomMetricInfo{
		{GroupResource: nodes, Metric: inletTempMetric},
		{GroupResource: nodes, Metric: deltaPMetric},
	}
}

func (p customMetricsProvider) GetMetricByName(
	_ context.Context, name types.NamespacedName, info provider.CustomMetricInfo, selector labels.Selector,
) (*custom_metrics.MetricValue, error) {
	q, err := quantityOf(info)
	if err != nil {
		return nil, err
	}
	value := p.valueOf(sensorKey{node: name.Name, quantity: q}, info.Metric, selector)
	if value == nil {
		return nil, provider.NewMetricNotFoundForError(info.GroupResource, info.Metric, name.Name)
	}
	return value, nil
}

func (p customMetricsProvider) GetMetricBySelector(
	ctx context.Context, _ string, nodeSelector labels.Selector, info provider.CustomMetricInfo, selector labels.Selector,
) (*custom_metrics.MetricValueList, error) {
	q, err := quantityOf(info)
	if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	if err := p.nodes.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: nodeSelector}); err != nil {
		return nil, errors.Wrap(err, "listing Nodes")
	}

	list := &custom_metrics.MetricValueList{Items: []custom_metrics.MetricValue{}}
	for i := range nodes.Items {
		value := p.valueOf(sensorKey{node: nodes.Items[i].Name, quantity: q}, info.Metric, selector)
		if value != nil {
			list.Items = append(list.Items, *value)
		}
	}
	slices.SortFunc(list.Items, func(a, b custom_metrics.MetricValue) int {
		return cmp.Compare(a.DescribedObject.Name, b.DescribedObject.Name)
	})
	return list, nil
}

// quantityOf returns the quantity that a query asks for, or NotFound.
func quantityOf(info provider.CustomMetricInfo) (quantity, error) {
	kind := info.GroupResource
	isNodes := kind == corev1.Resource("nodes") || kind == corev1.Resource("node")
	if isNodes && !info.Namespaced {
		switch info.Metric {
		case inletTempMetric:
			return inletTemp, nil
		case deltaPMetric:
			return deltaP, nil
		}
	}
	return "", provider.NewMetricNotFoundError(kind, info.Metric)
}

// valueOf returns nil unless the sensor has a fresh reading, and the selector matches the sensor's type.
func (p customMetricsProvider) valueOf(key sensorKey, metric string, selector labels.Selector) *custom_metrics.MetricValue {
	state := p.pollers.get(key)
	metricLabels := labels.Set{"type": string(state.sensorType)}
	if !state.isFresh(state.reading, time.Now()) || !selector.Matches(metricLabels) {
		return nil
	}

	thousandths := int64(math.Round(state.reading.value * 1000))
	value := &custom_metrics.MetricValue{
		DescribedObject: custom_metrics.ObjectReference{APIVersion: "v1", Kind: "Node", Name: key.node},
		Metric:          custom_metrics.MetricIdentifier{Name: metric},
		Timestamp:       metav1.NewTime(state.reading.at),
		Value:           *resource.NewMilliQuantity(thousandths, resource.DecimalSI),
	}
	if state.sensorType == v1alpha1.SensorFake {
		value.Metric.Selector = &metav1.LabelSelector{MatchLabels: metricLabels}
	}
	return value
}
