package egress

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// servicesMaxAge is how long a list of the Services' networks is used.
const servicesMaxAge = 30 * time.Second

// HubServices finds the addresses of the hub's Services. It reads the hub only when it is asked.
type HubServices struct {
	// Reader reads every namespace, and has no cache.
	Reader client.Reader
	Clock  clock.PassiveClock

	mutex    sync.Mutex
	networks []netip.Prefix
	readAt   time.Time
}

// Networks returns the hub's ServiceCIDRs. Before Kubernetes 1.33, it returns each cluster IP.
func (h *HubServices) Networks(ctx context.Context) ([]netip.Prefix, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isFresh := !h.readAt.IsZero() && h.Clock.Since(h.readAt) < servicesMaxAge
	if isFresh {
		return h.networks, nil
	}

	networks, err := h.serviceCIDRs(ctx)
	if err == nil && len(networks) == 0 {
		networks, err = h.clusterIPs(ctx)
	}
	if err != nil {
		return nil, err
	}
	h.networks = networks
	h.readAt = h.Clock.Now()
	return networks, nil
}

func (h *HubServices) serviceCIDRs(ctx context.Context) ([]netip.Prefix, error) {
	var list networkingv1.ServiceCIDRList
	err := h.Reader.List(ctx, &list)
	isNotServed := meta.IsNoMatchError(err) || apierrors.IsNotFound(err)
	if err != nil && !isNotServed {
		return nil, errors.Wrap(err, "listing ServiceCIDRs")
	}

	var networks []netip.Prefix
	for _, item := range list.Items {
		for _, text := range item.Spec.CIDRs {
			network, err := netip.ParsePrefix(text)
			if err != nil {
				return nil, errors.Wrapf(err, "ServiceCIDR %s", item.Name)
			}
			networks = append(networks, network)
		}
	}
	return networks, nil
}

func (h *HubServices) clusterIPs(ctx context.Context) ([]netip.Prefix, error) {
	var list corev1.ServiceList
	if err := h.Reader.List(ctx, &list); err != nil {
		return nil, errors.Wrap(err, "listing Services")
	}

	var networks []netip.Prefix
	for _, service := range list.Items {
		for _, text := range service.Spec.ClusterIPs {
			// A headless Service has "None".
			if address, err := netip.ParseAddr(text); err == nil {
				networks = append(networks, netip.PrefixFrom(address, address.BitLen()))
			}
		}
	}
	return networks, nil
}
