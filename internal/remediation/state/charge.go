package state

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// Candidate is a policy that may get a Cluster.
type Candidate = selection.Candidate[*v1alpha1.RemediationPolicy]

// ClusterPolicy says who is in charge of a Cluster's health. Its objects are shared with the cache.
type ClusterPolicy struct {
	Cluster   *clusterv1.Cluster
	Namespace *corev1.Namespace
	// Checks are the Cluster's health checks, by name, and Open its open incidents, oldest first.
	Checks []*clusterv1.MachineHealthCheck
	Open   []*v1alpha1.Remediation
	// Standbys are the health checks that Fleetwright has put beside those.
	Standbys []*clusterv1.MachineHealthCheck
	// Policy governs the Cluster, or is nil.
	Policy *v1alpha1.RemediationPolicy
	// Awaited names a policy in the manager's namespace that holds the claims, and that a move
	// has parted from the Cluster. Cluster API's controller must not be let loose in between.
	Awaited string
	// OutOfReach is true if that policy is on this hub, and waits for the labels of the Cluster's namespace.
	OutOfReach bool
	// Barred has, by name, the health checks that are left to Cluster API's controller, each with the right
	// that the manager lacks to make its requests. RightsRecheckAt is when to look at that again, or zero.
	Barred          map[string]string
	RightsRecheckAt time.Time
	// Held is a pause or a freeze, or nil.
	Held *pause.Hold
	// Frozen is true under a freeze of repair, even if Held is a pause.
	Frozen bool
}

// ReferenceTo names a policy.
func ReferenceTo(policy *v1alpha1.RemediationPolicy) v1alpha1.PolicyReference {
	return v1alpha1.PolicyReference{Namespace: policy.Namespace, Name: policy.Name}
}

// Policies returns those that may reach a namespace, or all for "".
func (h *Hub) Policies(ctx context.Context, namespace string) ([]*Candidate, error) {
	var list v1alpha1.RemediationPolicyList
	if err := h.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing RemediationPolicies")
	}
	var candidates []*Candidate
	for i := range list.Items {
		if policy := &list.Items[i]; namespace == "" || policy.Namespace == namespace || policy.Namespace == h.ManagerNamespace {
			candidates = append(candidates, selection.NewCandidate(policy, false, h.ManagerNamespace))
		}
	}
	return candidates, nil
}

// ChargesInReach returns those of the living Clusters that a policy in a namespace could govern.
func (h *Hub) ChargesInReach(ctx context.Context, namespace string) (charges []*ClusterPolicy, _ error) {
	reach := reconcile.ClusterScope(namespace, h.ManagerNamespace)
	policies, err := h.Policies(ctx, string(reach))
	if err != nil {
		return nil, err
	}
	var clusters clusterv1.ClusterList
	if err := h.Client.List(ctx, &clusters, reach, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Clusters")
	}
	for _, cluster := range Pointers(clusters.Items) {
		if cluster.DeletionTimestamp != nil {
			continue
		}
		c, err := h.chargeOf(ctx, cluster, policies)
		if err != nil {
			return nil, err
		}
		charges = append(charges, c)
	}
	return charges, nil
}

// chargeOf finds a Cluster's policy among these.
func (h *Hub) chargeOf(ctx context.Context, cluster *clusterv1.Cluster, policies []*Candidate) (_ *ClusterPolicy, err error) {
	c := &ClusterPolicy{Cluster: cluster}
	if c.Namespace, err = reconcile.GetNamespace(ctx, h.Client, cluster.Namespace); err != nil {
		return nil, err
	}
	own, err := reconcile.GetNamespace(ctx, h.Client, h.ManagerNamespace)
	if err != nil {
		return nil, err
	}
	var checks clusterv1.MachineHealthCheckList
	var open v1alpha1.RemediationList
	if err := cmp.Or(h.ListOf(ctx, client.ObjectKeyFromObject(cluster), &checks), h.listBy(ctx, cluster.Namespace, openIndex, cluster.Name, &open)); err != nil {
		return nil, err
	}
	c.Checks, c.Open = Pointers(checks.Items), Pointers(open.Items)
	c.Settle(policies, own)
	return c, nil
}

// Settle completes a Charge that has its Cluster, Namespace, Checks and Open. The hub is the manager's Namespace.
func (c *ClusterPolicy) Settle(policies []*Candidate, hub *corev1.Namespace) {
	cluster := c.Cluster
	c.Held = pause.Check(pause.Repair, cluster, hub)
	c.Frozen = pause.Freezes(cluster, pause.Repair) || pause.Freezes(hub, pause.Repair)
	// A move replaces all annotations just before it deletes, which is no reason to claim again.
	c.Checks = slices.DeleteFunc(c.Checks, func(check *clusterv1.MachineHealthCheck) bool {
		return reconcile.IsMoving(check) || check.DeletionTimestamp != nil
	})
	c.Standbys = slices.DeleteFunc(slices.Clone(c.Checks), func(check *clusterv1.MachineHealthCheck) bool { return !standby.Is(check) })
	c.Checks = slices.DeleteFunc(c.Checks, standby.Is)
	slices.SortFunc(c.Checks, func(a, b *clusterv1.MachineHealthCheck) int { return strings.Compare(a.Name, b.Name) })
	c.Open = slices.DeleteFunc(c.Open, func(incident *v1alpha1.Remediation) bool { return reconcile.IsLeftOver(incident, cluster) })
	slices.SortFunc(c.Open, func(a, b *v1alpha1.Remediation) int {
		return cmp.Or(a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time), cmp.Compare(a.Name, b.Name))
	})

	if c.IsHandedBack() {
		return
	}
	holder := c.Holder()
	var incumbent *Candidate
	if i := slices.IndexFunc(policies, func(p *Candidate) bool { return ReferenceTo(p.Object).String() == holder }); i >= 0 && !reconcile.IsMoving(policies[i].Object) {
		incumbent = policies[i]
	}
	isOutOfReach := incumbent != nil && incumbent.Object.DeletionTimestamp == nil && !incumbent.Reaches(c.Namespace) && c.hasMoved()
	if (incumbent == nil || isOutOfReach) && cluster.Namespace != hub.Name && strings.HasPrefix(holder, hub.Name+"/") {
		c.Awaited, c.OutOfReach = holder, isOutOfReach
		// Another policy of the platform's may take over; a tenant's may not.
		policies = slices.DeleteFunc(slices.Clone(policies), func(p *Candidate) bool { return p.Object.Namespace != hub.Name })
	}
	// Tenants can write the claim annotation, so it proves no right to the Cluster.
	if winner := selection.Winner(policies, incumbent, cluster, c.Namespace); winner != nil && winner.Reaches(c.Namespace) && !reconcile.IsMoving(winner.Object) {
		c.Policy, c.Awaited, c.OutOfReach = winner.Object, "", false
	}
}

// hasMoved reports whether the Cluster was in another Namespace object when its policy last reached it.
func (c *ClusterPolicy) hasMoved() bool {
	isAnother := func(uid types.UID) bool { return uid != "" && uid != c.Namespace.UID }
	for _, check := range c.Checks {
		if capi.ClaimantOf(check) != "" {
			return isAnother(types.UID(check.Annotations[v1alpha1.ClaimedInAnnotation]))
		}
	}
	return slices.ContainsFunc(c.Open, func(incident *v1alpha1.Remediation) bool { return isAnother(incident.Spec.NamespaceUID) })
}

// IsHandedBack reports whether a person has left the Cluster to Cluster API's own controller.
func (c *ClusterPolicy) IsHandedBack() bool {
	_, handedBack := c.Cluster.Annotations[v1alpha1.HandedBackAnnotation]
	return handedBack
}

// Claimant names the policy that holds the claims, or is empty.
func (c *ClusterPolicy) Claimant() string {
	for _, check := range c.Checks {
		if name := capi.ClaimantOf(check); name != "" {
			return name
		}
	}
	return ""
}

// Holder is the Claimant or, since a cluster need have no health check, the policy of a repair under way.
func (c *ClusterPolicy) Holder() string {
	if i := slices.IndexFunc(c.Open, func(incident *v1alpha1.Remediation) bool { return incident.Spec.Mode == v1alpha1.ModeEnforce }); i >= 0 {
		return cmp.Or(c.Claimant(), c.Open[i].Spec.Policy.String())
	}
	return c.Claimant()
}

// Enforcing reports whether a policy is in charge, and not only observing.
func (c *ClusterPolicy) Enforcing() bool {
	return c.Policy != nil && c.Policy.Spec.Mode == v1alpha1.ModeEnforce
}

// Absence says why the Awaited policy is not in effect, and what to do.
func (c *ClusterPolicy) Absence() *pause.Hold {
	const orHandBack = ", or hand the Cluster back with fleetwright release"
	if c.OutOfReach {
		return &pause.Hold{Reason: v1alpha1.PolicyNotAllowedReason, Message: "RemediationPolicy " + c.Awaited + " is in charge but does not reach namespace " +
			c.Cluster.Namespace + ": give the namespace its labels, which a move does not carry" + orHandBack}
	}
	return &pause.Hold{Reason: v1alpha1.PolicyMissingReason, Message: "RemediationPolicy " + c.Awaited + " is in charge but is missing: restore it" + orHandBack}
}

// PausesStandbys reports whether a person or a breaker has stopped repairs in a way that Cluster API's controller does not see.
func (c *ClusterPolicy) PausesStandbys() bool {
	isBehindBreaker := func(incident *v1alpha1.Remediation) bool {
		return StateOfIncident(incident).Reason == v1alpha1.BreakerOpenReason
	}
	isSuspended := c.Policy != nil && c.Policy.Spec.Suspend
	return c.Frozen || isSuspended || metav1.HasAnnotation(c.Cluster.ObjectMeta, clusterv1.PausedAnnotation) || slices.ContainsFunc(c.Open, isBehindBreaker)
}

// Stopped returns why no step may be taken, or nil.
func (c *ClusterPolicy) Stopped() *pause.Hold {
	switch {
	case c.Held != nil:
		return c.Held
	case c.Awaited != "":
		return c.Absence()
	case c.Policy != nil && c.Policy.Spec.Suspend:
		return &pause.Hold{Reason: v1alpha1.SuspendedReason, Message: "RemediationPolicy " + ReferenceTo(c.Policy).String() + " is suspended: set spec.suspend to false to go on"}
	}
	return nil
}
