package delivery

// This file gathers what the hub knows of a cluster's nodes: their Machines, their
// Metal3 hosts, and the Secrets that differ between them.

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=list

const (
	machineIndex = "delivery.cluster"
	// hostsFor is how long a list of BareMetalHosts is used. No watch follows them,
	// since most hubs do not have the kind.
	hostsFor = 30 * time.Second
)

// machineChanged passes what changes a template's view of a Machine.
func machineChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*clusterv1.Machine)
		after, _ := e.ObjectNew.(*clusterv1.Machine)
		return before.Generation != after.Generation || before.Status.NodeRef != after.Status.NodeRef ||
			!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)
	}}
}

func (p *pass) machinesByNode(ctx context.Context) (map[string]*clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := p.Client.List(ctx, &list, client.InNamespace(p.cluster.Namespace), client.MatchingFields{machineIndex: p.cluster.Name}, client.UnsafeDisableDeepCopy)
	return facts.Machines(list.Items), errors.Wrap(err, "listing Machines")
}

// hostList is one namespace's BareMetalHosts.
type hostList struct {
	mu       sync.Mutex
	listedAt time.Time
	hosts    facts.BareMetalHosts
}

func (p *pass) hostsByNode(ctx context.Context, machines map[string]*clusterv1.Machine) (map[string]addon.Host, error) {
	stored, _ := p.hostLists.LoadOrStore(p.cluster.Namespace, &hostList{})
	known, _ := stored.(*hostList)
	known.mu.Lock()
	defer known.mu.Unlock()
	if time.Since(known.listedAt) > hostsFor {
		hosts, err := facts.List(ctx, p.Live, p.cluster.Namespace)
		if err != nil {
			return nil, err
		}
		known.hosts, known.listedAt = hosts, time.Now()
	}
	return known.hosts.ByNode(machines), nil
}

// readNodeSecrets leaves out one that is missing. A node can steer a template, so
// a name from one finds only a Secret that is labelled for this use.
func (p *pass) readNodeSecrets(ctx context.Context, wanted []addon.NodeSecret) (map[addon.NodeSecret]addon.SecretData, error) {
	inputs := make([]inputs.Source, len(wanted))
	for i, secret := range wanted {
		if inputs[i] = p.secret(secret.Name); secret.OfHost {
			inputs[i].Namespace = p.cluster.Namespace
		}
	}
	p.nodeInputs.Track(p.request, inputs...)
	found := map[addon.NodeSecret]addon.SecretData{}
	for i, input := range inputs {
		secret, err := p.Data.Metadata(ctx, input.Kind, input.ObjectKey)
		if err == nil && (wanted[i].OfHost || secret.Labels[v1alpha1.SensorCredentialsLabel] == "true") {
			found[wanted[i]], err = p.Data.Data(ctx, input.Kind, input.ObjectKey)
		}
		if apierrors.IsNotFound(err) {
			delete(found, wanted[i])
		} else if err != nil {
			return nil, errors.Wrapf(err, "reading Secret %s", input.Name)
		}
	}
	return found, nil
}
