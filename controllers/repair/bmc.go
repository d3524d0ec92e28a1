package repair

import (
	"context"
	"net/netip"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/power"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// bmcTimeout is also how long a BMC that hangs delays its cluster's other incidents.
const bmcTimeout = 20 * time.Second

// PowerSwitch turns one host off and on. Its methods are those of power.Switch.
type PowerSwitch interface {
	IsOff(ctx context.Context) (bool, error)
	Set(ctx context.Context, on bool) error
}

// BMCs finds the PowerSwitch of a host in a namespace's Clusters.
type BMCs interface {
	Switch(ctx context.Context, clusterNamespace, providerID string) (PowerSwitch, error)
}

// redfishBMCs takes addresses and credentials only from Fleetwright's own namespace.
type redfishBMCs struct {
	hub      *state.Hub
	data     *inputs.Reader
	networks []netip.Prefix
	switches *lru.Cache
}

type switchKey struct {
	hostrecord.BMC
	device.Credentials
}

// NewRedfishBMCs returns the BMCs that BMCSets list. It dials none outside these networks.
func NewRedfishBMCs(hub *state.Hub, data *inputs.Reader, networks []netip.Prefix) BMCs {
	return redfishBMCs{hub: hub, data: data, networks: networks, switches: lru.New(1024)}
}

func (b redfishBMCs) Switch(ctx context.Context, clusterNamespace, providerID string) (PowerSwitch, error) {
	switch {
	case len(b.networks) == 0:
		return nil, errors.New("the manager may dial no BMC: start it with --bmc-networks")
	case providerID == "":
		return nil, errors.New("the node has no provider ID of its own, by which to find its BMC")
	}
	var sets v1alpha1.BMCSetList
	if err := b.hub.Client.List(ctx, &sets, client.InNamespace(b.hub.ManagerNamespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing BMCSets")
	}
	bmc, err := hostrecord.FindBMC(sets.Items, clusterNamespace, providerID)
	if err != nil {
		return nil, err
	}
	var credentials *device.Credentials
	secret, err := b.data.Data(ctx, v1alpha1.SourceSecret, client.ObjectKey{Namespace: b.hub.ManagerNamespace, Name: bmc.SecretName})
	if err == nil {
		credentials, err = device.NewCredentials(secret[corev1.BasicAuthUsernameKey], secret[corev1.BasicAuthPasswordKey])
	}
	if err != nil {
		return nil, errors.Wrapf(err, "Secret %s/%s", b.hub.ManagerNamespace, bmc.SecretName)
	}
	key := switchKey{bmc, *credentials}
	kept, _ := b.switches.Get(key)
	if known, ok := kept.(*power.Switch); ok {
		return known, nil
	}
	fresh, err := power.New(device.Options{Endpoint: bmc.Endpoint, TLS: bmc.TLS, Credentials: credentials, AllowedNetworks: b.networks, NetworksSetting: "--bmc-networks"})
	if err != nil {
		return nil, err
	}
	b.switches.Add(key, fresh)
	return fresh, nil
}

func (w *world) useBMC(ctx context.Context, providerID string, use func(context.Context, PowerSwitch) error) error {
	ctx, cancel := context.WithTimeout(ctx, bmcTimeout)
	defer cancel()
	bmc, err := w.BMCs.Switch(ctx, w.Cluster.Namespace, providerID)
	if err == nil {
		err = use(ctx, bmc)
	}
	if err != nil {
		return steps.Failure{Reason: v1alpha1.StepFailingReason, Message: "The BMC cannot be used: " + err.Error()}
	}
	return nil
}

func (w *world) IsOff(ctx context.Context, providerID string) (off bool, err error) {
	err = w.useBMC(ctx, providerID, func(ctx context.Context, bmc PowerSwitch) (err error) {
		off, err = bmc.IsOff(ctx)
		return err
	})
	return off, err
}

func (w *world) SetPower(ctx context.Context, providerID string, on bool) error {
	err := w.useBMC(ctx, providerID, func(ctx context.Context, bmc PowerSwitch) error { return bmc.Set(ctx, on) })
	if err == nil && on {
		w.did(ctx, "PoweredOn", "Told the BMC to turn the host on")
	} else if err == nil {
		w.did(ctx, "PoweredOff", "Told the BMC to cut the host's power")
	}
	return err
}
