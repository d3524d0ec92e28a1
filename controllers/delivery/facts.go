package delivery

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const tokenLength = 32

// gather adds the facts that the plan needs of the workload cluster.
func (p *pass) gather(ctx context.Context, cluster *apply.Cluster, plan *render.Plan, facts *addon.Facts) (err error) {
	if facts.CRDs, err = cluster.ServedCRDs(ctx, facts.Slot, plan.Needs.CRDs); err != nil {
		return err
	}
	if plan.Needs.View {
		version, err := cluster.Version()
		if err != nil {
			return err
		}
		facts.View = template.NewView(p.cluster, version)
	}
	if plan.Needs.Memo {
		if facts.Memo, err = cluster.Memo(ctx, facts.Slot); err != nil {
			return err
		}
	}
	if plan.Needs.Token {
		token, err := cluster.SecretValue(ctx, plan.Settings.TargetNamespace, names.Token(facts.Slot), addon.TokenKey)
		if err != nil {
			return err
		}
		if facts.Token = string(token); len(token) < tokenLength {
			facts.Token = newToken()
		}
	}
	if plan.Needs.Nodes {
		facts.Nodes = p.link.Connection.Nodes.List()
	}
	if facts.TakenAPIServices, err = cluster.TakenAPIServices(ctx, facts.Slot, plan.Needs.APIServices); err != nil {
		return err
	}
	if plan.Needs.Machines {
		if facts.Machines, err = p.machinesByNode(ctx); err != nil {
			return err
		}
	}
	if plan.Needs.Hosts {
		if facts.Hosts, err = p.hostsByNode(ctx, facts.Machines); err != nil {
			return err
		}
		p.queue.AddAfter(p.request, hostsFor+time.Second)
	}
	facts.NodeSecrets, err = p.readNodeSecrets(ctx, plan.NodeSecrets(*facts))
	return err
}

func newToken() string {
	random := make([]byte, tokenLength/2)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)
}

// awaitNodes holds a render back while the Nodes are not known: without them,
// every profile would seem to have lost its nodes.
func (p *pass) awaitNodes() (_ outcome, waits bool) {
	nodes := p.link.Connection.Nodes
	if nodes.Fresh() {
		return outcome{}, false
	}
	if problem := nodes.Problem(); problem != "" {
		return waiting(condition.Unknown.Because(v1alpha1.NodesStaleReason, "Nothing is changed while the Nodes cannot be watched: %s", problem)), true
	}
	return p.connecting("Listing the Nodes"), true
}
