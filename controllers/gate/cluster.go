package gate

// This file has what several gates need to know of a workload cluster.

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/remote"
)

func (p *trialPass) connection() (*remote.Connection, error) {
	if p.link.Connection == nil {
		return nil, blocked("The cluster is not connected: %s", p.link.Message)
	}
	return p.link.Connection, nil
}

func (p *trialPass) clients() (kubernetes.Interface, error) {
	connection, err := p.connection()
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(connection.Config)
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// Only for JSON does a server report the fields that it does not know.
	config.ContentType = runtime.ContentTypeJSON
	clients, err := kubernetes.NewForConfigAndClient(config, connection.HTTPClient)
	return clients, errors.WithStack(err)
}

// heldCluster returns the Cluster as it was when the change was rendered.
func (p *trialPass) heldCluster() *clusterv1.Cluster {
	return facts.WithInputs(p.cluster, p.clusterAddon.Spec.Inputs)
}

// loadPlan returns the revision with this cluster's overrides.
func (p *trialPass) loadPlan(ctx context.Context) (*render.Plan, error) {
	r := p.reconciler
	spec := &p.clusterAddon.Spec
	snapshot, err := r.Revisions.Load(ctx, spec.Addon, spec.Revision)
	if errors.As(err, &store.UnusableError{}) {
		return nil, blocked("Revision %s cannot be read: see the ClusterAddon's Ready condition", spec.Revision)
	}
	if err != nil {
		return nil, err
	}

	kind, _ := r.Directory.Kind(spec.Addon.Kind)
	plan, err := render.NewPlan(kind, snapshot, p.heldCluster(), spec.Addon.Namespace, r.Directory.ManagerNamespace)
	if err != nil {
		return nil, blocked("Revision %s cannot be rendered: see the ClusterAddon's Ready condition", spec.Revision)
	}
	return plan, nil
}
