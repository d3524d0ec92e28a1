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

func customMetricNames() map[string]quantity {
	return map[string]quantity{"inlet_temp": inletTemp, "delta_p": deltaP}
}

// customMetricsServer asks the cluster's API server who a caller is, and what they may read.
type customMetricsServer struct{ *adapter.AdapterBase }

func addCustomMetrics(mgr ctrl.Manager, s SensorOptions, p *pollers) error {
	host, port, err := net.SplitHostPort(s.CustomMetricsAddress)
	if err != nil {
		return errors.Wrap(err, "the address for custom metrics")
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(cmp.Or(host, "0.0.0.0"), port))
	if err != nil {
		return errors.Wrap(err, "the address for custom metrics")
	}
	base := &adapter.AdapterBase{Name: "fleetwright-collector", FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError)}
	base.InstallFlags()
	base.SecureServing.BindAddress, base.SecureServing.BindPort = address.Addr().AsSlice(), int(address.Port())
	// With no directory, it signs a certificate for itself and keeps it in memory.
	base.SecureServing.ServerCert.CertDirectory, base.Features.EnableProfiling, base.EnableMetrics = "", false, false
	base.RemoteKubeConfigFile, base.Authentication.RemoteKubeConfigFile, base.Authorization.RemoteKubeConfigFile = s.Kubeconfig, s.Kubeconfig, s.Kubeconfig
	base.WithCustomMetrics(customMetrics{mgr.GetClient(), p})
	return mgr.Add(customMetricsServer{base})
}

func (s customMetricsServer) Start(ctx context.Context) error { return s.Run(ctx) }

// NeedLeaderElection is false: an API that does not answer breaks discovery for the whole cluster.
func (customMetricsServer) NeedLeaderElection() bool { return false }

type customMetrics struct {
	nodes   client.Reader
	pollers *pollers
}

func (customMetrics) ListAllMetrics() []provider.CustomMetricInfo {
	nodes := corev1.Resource("nodes")
	return []provider.CustomMetricInfo{{GroupResource: nodes, Metric: "inlet_temp"}, {GroupResource: nodes, Metric: "delta_p"}}
}

func quantityOf(info provider.CustomMetricInfo) (quantity, error) {
	q, known := customMetricNames()[info.Metric]
	if kind := info.GroupResource; !known || info.Namespaced || kind.Group != "" || kind.Resource != "nodes" && kind.Resource != "node" {
		return "", provider.NewMetricNotFoundError(kind, info.Metric)
	}
	return q, nil
}

// valueOf returns nil unless there is a fresh reading whose type the selector matches.
func (c customMetrics) valueOf(node, metric string, q quantity, selector labels.Selector) *custom_metrics.MetricValue {
	known := c.pollers.get(sensorKey{node, q})
	marks := labels.Set{"type": string(known.kind)}
	if !known.isFresh(known.main, time.Now()) || !selector.Matches(marks) {
		return nil
	}
	found := &custom_metrics.MetricValue{
		DescribedObject: custom_metrics.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node},
		Metric:          custom_metrics.MetricIdentifier{Name: metric},
		Timestamp:       metav1.NewTime(known.main.at),
		Value:           *resource.NewMilliQuantity(int64(math.Round(known.main.number*1000)), resource.DecimalSI),
	}
	if known.kind == v1alpha1.SensorFake {
		found.Metric.Selector = &metav1.LabelSelector{MatchLabels: marks}
	}
	return found
}

func (c customMetrics) GetMetricByName(_ context.Context, name types.NamespacedName, info provider.CustomMetricInfo, selector labels.Selector) (*custom_metrics.MetricValue, error) {
	q, err := quantityOf(info)
	if err != nil {
		return nil, err
	}
	if found := c.valueOf(name.Name, info.Metric, q, selector); found != nil {
		return found, nil
	}
	return nil, provider.NewMetricNotFoundForError(info.GroupResource, info.Metric, name.Name)
}

func (c customMetrics) GetMetricBySelector(ctx context.Context, _ string, nodeSelector labels.Selector, info provider.CustomMetricInfo, selector labels.Selector) (*custom_metrics.MetricValueList, error) {
	q, err := quantityOf(info)
	if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	if err := c.nodes.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: nodeSelector}); err != nil {
		return nil, errors.Wrap(err, "listing Nodes")
	}
	list := &custom_metrics.MetricValueList{Items: []custom_metrics.MetricValue{}}
	for i := range nodes.Items {
		if found := c.valueOf(nodes.Items[i].Name, info.Metric, q, selector); found != nil {
			list.Items = append(list.Items, *found)
		}
	}
	slices.SortFunc(list.Items, func(a, b custom_metrics.MetricValue) int {
		return cmp.Compare(a.DescribedObject.Name, b.DescribedObject.Name)
	})
	return list, nil
}
