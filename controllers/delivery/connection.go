package delivery

// This file decides whether a pass can work in its workload cluster now.

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const (
	// busyClusterRetry is about how long a pass is put off while its cluster has all the workers it may have.
	busyClusterRetry = 100 * time.Millisecond

	// A manager that has just started connects to the fleet and lists its Nodes before it checks
	// the add-ons that were Ready. That check is ten times the work, and health checks would wait for it.
	startupDelayPerCluster = 15 * time.Millisecond
	maxStartupDelay        = 45 * time.Second
)

// inCluster runs work against the workload cluster, if the cluster is connected and has a
// worker to spare.
func (p *pass) inCluster(work func(*apply.Cluster) (outcome, error)) (outcome, error) {
	if p.link.Connection == nil {
		return p.notConnected(), nil
	}
	delay := p.startupDelay()
	if delay > 0 {
		return outcome{RetryAfter: delay}, nil
	}

	r := p.reconciler
	cluster := client.ObjectKeyFromObject(p.cluster)
	engine, err := r.engines.get(p.link.Connection, p.request, p.clusterAddon.Spec.Slot, r.slotQueuer(cluster))
	if err != nil {
		return outcome{}, err
	}

	release, ok := r.clusterLimit.TryAcquire(cluster.String(), 1)
	if !ok {
		return outcome{RetryAfter: wait.Jitter(busyClusterRetry, 1)}, nil
	}
	defer release()
	slowTimer := time.AfterFunc(slowAfter, func() {
		release()
		p.releaseWorker()
	})
	defer slowTimer.Stop()

	return work(engine)
}

// slotQueuer returns a function that queues the ClusterAddon of one of a cluster's slots.
func (r *Reconciler) slotQueuer(cluster client.ObjectKey) func(slot string) {
	return func(slot string) {
		key := client.ObjectKey{Namespace: cluster.Namespace, Name: names.ClusterAddon(cluster.Name, slot)}
		r.queue.Add(ctrl.Request{NamespacedName: key})
	}
}

// startupDelay returns how long the pass must be put off because the manager has just started.
// A change is never put off.
func (p *pass) startupDelay() time.Duration {
	endsAt := p.reconciler.firstRecheckAt()
	reported, _ := p.reportedState()
	isSettled := reported.Phase == condition.Ready && p.clusterAddon.Spec.Change == nil
	if !isSettled {
		return 0
	}
	return endsAt.Sub(p.reconciler.Clock.Now())
}

// endOfStartup estimates when the whole fleet will be connected. It is called once the first cluster is.
func (r *Reconciler) endOfStartup(ctx context.Context) time.Time {
	var clusters clusterv1.ClusterList
	_ = r.Client.List(ctx, &clusters, client.UnsafeDisableDeepCopy) // Without the list, nothing is put off.
	delay := time.Duration(len(clusters.Items)) * startupDelayPerCluster
	return r.Clock.Now().Add(min(delay, maxStartupDelay))
}

// linkWait says what a pass waits for while the cluster is not connected.
func (p *pass) linkWait() v1alpha1.DeliveryWait {
	switch p.link.Reason {
	case v1alpha1.ConnectingReason:
		return v1alpha1.WaitingForFirstConnection
	case v1alpha1.WaitingForControlPlaneReason:
		return v1alpha1.WaitingForControlPlane
	case v1alpha1.ClusterUnreachableReason,
		v1alpha1.CredentialsRejectedReason,
		v1alpha1.KubeconfigMissingReason,
		v1alpha1.KubeconfigRefusedReason:
		return v1alpha1.WaitingForCluster
	}
	return ""
}

// isDisconnected reports whether the cluster is known not to be connected. That is not
// known while the first attempt to connect is under way.
func (p *pass) isDisconnected() bool {
	return p.link.Connection == nil && p.linkWait() != v1alpha1.WaitingForFirstConnection
}

func (p *pass) notConnected() outcome {
	waitingFor := p.linkWait()
	phase := condition.Unknown
	switch {
	case waitingFor == v1alpha1.WaitingForFirstConnection:
		return p.connecting(p.link.Message)
	case waitingFor == v1alpha1.WaitingForControlPlane:
		phase = condition.Progressing
	case p.link.Reason == v1alpha1.KubeconfigRefusedReason:
		phase = condition.Stalled
	}
	return outcome{State: phase.Because(p.link.Reason, "%s", p.link.Message), WaitingFor: waitingFor}
}

// connecting keeps the status that is there, or every restart would rewrite every status twice.
func (p *pass) connecting(message string) outcome {
	if _, ok := p.reportedState(); ok {
		return outcome{}
	}
	return outcome{
		State:      condition.Progressing.Because(v1alpha1.ConnectingReason, "%s", message),
		WaitingFor: v1alpha1.WaitingForFirstConnection,
	}
}

// waitForNodes holds a pass back while the Nodes are not known. Without them, every
// profile would seem to have lost its nodes.
func (p *pass) waitForNodes() outcome {
	problem := p.link.Connection.Nodes.Problem()
	if problem == "" {
		return p.connecting("Listing the Nodes")
	}
	return outcome{
		State:      condition.Unknown.Because(v1alpha1.NodesStaleReason, "Nothing is changed while the Nodes cannot be watched: %s", problem),
		WaitingFor: v1alpha1.WaitingForCluster,
	}
}
