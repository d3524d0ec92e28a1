package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Subject is a node that can be diagnosed. It is a Machine or, if MachinePool is set, a pool's node that has no Machine.
type Subject struct {
	mhc.Subject
	MachinePool *clusterv1.MachinePool
	NodeName    string
}

// SubjectsOf returns the subjects of a cluster. findNode looks up a Node. If it is nil, no Node is known.
func SubjectsOf(machines []*clusterv1.Machine, pools []*clusterv1.MachinePool, findNode func(name string) *corev1.Node) []Subject {
	subjects := make([]Subject, 0, len(machines))
	for _, machine := range machines {
		subjects = append(subjects, Subject{Subject: mhc.Subject{Machine: machine}, NodeName: machine.Status.NodeRef.Name})
	}

	withMachines := sets.New[string]()
	if len(pools) > 0 {
		for _, machine := range machines {
			withMachines.Insert(PoolOf(machine))
		}
	}
	for _, pool := range pools {
		// The whole pool is passed over: a Node that its Machine has yet to find would seem to have no Machine.
		if withMachines.Has(poolName(pool)) {
			continue
		}
		for _, reference := range pool.Status.NodeRefs {
			subjects = append(subjects, Subject{MachinePool: pool, NodeName: reference.Name})
		}
	}

	if findNode == nil {
		return subjects
	}
	for i := range subjects {
		subject := &subjects[i]
		if subject.NodeName != "" {
			subject.Node = findNode(subject.NodeName)
			subject.NodeGone = subject.Node == nil
		}
	}
	return subjects
}

// PoolOf returns the object that makes Machines like this Machine, as KIND/NAME, or "" if there is none.
func PoolOf(machine *clusterv1.Machine) string {
	owner := metav1.GetControllerOfNoCopy(machine)
	deployment := machine.Labels[clusterv1.MachineDeploymentNameLabel]
	switch {
	case owner == nil || owner.Kind == clusterv1.ClusterKind:
		return ""
	case owner.Kind == "MachineSet" && deployment != "":
		return "MachineDeployment/" + deployment
	}
	return owner.Kind + "/" + owner.Name
}

func poolName(pool *clusterv1.MachinePool) string { return "MachinePool/" + pool.Name }

// pool returns the subject's pool as KIND/NAME, or "" if it has none.
func (s *Subject) pool() string {
	if s.Machine == nil {
		return poolName(s.MachinePool)
	}
	return PoolOf(s.Machine)
}

func (s *Subject) isMachineOf(pool string) bool { return s.Machine != nil && PoolOf(s.Machine) == pool }

// FailureDomain returns the Machine's failure domain, or "". The Node's labels are not used, since the node writes them.
func (s *Subject) FailureDomain() string {
	if s.Machine == nil {
		return ""
	}
	return cmp.Or(s.Machine.Spec.FailureDomain, s.Machine.Status.FailureDomain)
}

// MachineName returns the Machine's name, or "" if there is no Machine.
func (s *Subject) MachineName() string {
	if s.Machine == nil {
		return ""
	}
	return s.Machine.Name
}

// Key identifies the subject within its cluster. Its incidents have the same key.
func (s *Subject) Key() string { return v1alpha1.SubjectKey(s.MachineName(), s.NodeName) }

// IsControlPlane reports whether the subject is a Machine of the control plane.
func (s *Subject) IsControlPlane() bool {
	return s.Machine != nil && labels.Set(s.Machine.Labels).Has(clusterv1.MachineControlPlaneLabel)
}

// IsDeleting reports whether the Machine, or else the MachinePool, is being deleted.
func (s *Subject) IsDeleting() bool { return s.DeletingSince() != nil }

// DeletingSince returns when the deletion of the Machine, or else of the MachinePool, began, or nil.
func (s *Subject) DeletingSince() *metav1.Time { return s.meta().DeletionTimestamp }

// IsBeingReplaced reports whether the owner is deleting the Machine as a remediation, whoever asked for that.
func (s *Subject) IsBeingReplaced() bool {
	if s.Machine == nil || !s.IsDeleting() {
		return false
	}
	// KubeadmControlPlane gives the same reason as MachineSet.
	reason := conditions.GetReason(s.Machine, clusterv1.MachineOwnerRemediatedCondition)
	return reason == clusterv1.MachineSetMachineRemediationMachineDeletingReason
}

// IsUpdating reports whether the Machine is in the middle of an in-place update.
func (s *Subject) IsUpdating() bool {
	return s.Machine != nil && conditions.IsTrue(s.Machine, clusterv1.MachineUpdatingCondition)
}

// LastingFault says why pods must not come back to a node that no policy covers any more, or is empty.
// A signal that was a cause counts even while it is Unknown. A signal that is missing has no writer any more, and does not count.
func (s *Subject) LastingFault(causes []v1alpha1.Cause) string {
	if s.Node == nil {
		return ""
	}
	for _, condition := range s.Node.Status.Conditions {
		wasCause := slices.ContainsFunc(causes, func(cause v1alpha1.Cause) bool {
			return cause.Condition == condition.Type
		})
		isOwnSignal := condition.Type == v1alpha1.GPUFaultCondition || condition.Type == v1alpha1.InletOverheatCondition

		isUnclearedCause := wasCause && condition.Status != corev1.ConditionFalse
		isOwnSignalRaised := isOwnSignal && condition.Status == corev1.ConditionTrue
		if isUnclearedCause || isOwnSignalRaised {
			return fmt.Sprintf("its condition %s is %.16s", condition.Type, condition.Status)
		}
	}
	return ""
}

// Exemption returns the annotation that keeps the subject from being repaired, or "".
func (s *Subject) Exemption() string {
	for _, annotation := range []string{clusterv1.MachineSkipRemediationAnnotation, clusterv1.PausedAnnotation} {
		if metav1.HasAnnotation(*s.meta(), annotation) {
			return annotation
		}
	}
	return ""
}

// IsReady reports whether the subject has a Node that is Ready.
func (s *Subject) IsReady() bool { return s.condition(corev1.NodeReady).Status == corev1.ConditionTrue }

// providerID returns a provider ID that the hub vouches for, or "". The ID on a pool's Node counts only if the pool lists it.
func (s *Subject) providerID() string {
	if s.Machine != nil {
		return s.Machine.Spec.ProviderID
	}
	if s.Node != nil && slices.Contains(s.MachinePool.Spec.ProviderIDList, s.Node.Spec.ProviderID) {
		return s.Node.Spec.ProviderID
	}
	return ""
}

// meta returns the metadata of the Machine, or else of the MachinePool.
func (s *Subject) meta() *metav1.ObjectMeta {
	if s.Machine == nil {
		return &s.MachinePool.ObjectMeta
	}
	return &s.Machine.ObjectMeta
}

// labels returns what a rule's machineSelector is matched against.
func (s *Subject) labels() labels.Set {
	if s.Machine == nil {
		return labels.Merge(s.MachinePool.Labels, s.MachinePool.Spec.Template.Labels)
	}
	return s.Machine.Labels
}

// canBeReplaced reports whether the subject has an owner that would act on a Replace.
func (s *Subject) canBeReplaced() bool {
	if s.Machine == nil || PoolOf(s.Machine) == "" {
		return false
	}
	return metav1.GetControllerOfNoCopy(s.Machine).Kind != "MachinePool"
}

// systemUUID returns the UUID that the Node reports, or else the Machine's copy of it, or "".
func (s *Subject) systemUUID() string {
	if s.Node != nil {
		return hostrecord.UUID(s.Node.Status.NodeInfo.SystemUUID)
	}
	if s.Machine != nil && s.Machine.Status.NodeInfo != nil {
		return hostrecord.UUID(s.Machine.Status.NodeInfo.SystemUUID)
	}
	return ""
}

// condition returns a condition of the Node. Its status is empty if the condition or the Node is missing.
func (s *Subject) condition(conditionType corev1.NodeConditionType) corev1.NodeCondition {
	if s.Node == nil {
		return corev1.NodeCondition{}
	}
	for _, condition := range s.Node.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.NodeCondition{}
}
