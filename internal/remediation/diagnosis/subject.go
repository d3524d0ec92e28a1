package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Subject is a Machine or, with MachinePool set, a pool's node that has none.
type Subject struct {
	mhc.Subject
	MachinePool *clusterv1.MachinePool
	NodeName    string
}

// SubjectsOf returns a cluster's. Without node, which looks one up, no Node is known.
func SubjectsOf(machines []*clusterv1.Machine, pools []*clusterv1.MachinePool, node func(name string) *corev1.Node) []Subject {
	subjects := make([]Subject, 0, len(machines))
	for _, machine := range machines {
		subjects = append(subjects, Subject{Subject: mhc.Subject{Machine: machine}, NodeName: machine.Status.NodeRef.Name})
	}
	for _, pool := range pools {
		// Until its Machines have found their Nodes, those would seem to have none.
		if slices.ContainsFunc(machines, func(machine *clusterv1.Machine) bool { return PoolOf(machine) == "MachinePool/"+pool.Name }) {
			continue
		}
		for _, reference := range pool.Status.NodeRefs {
			subjects = append(subjects, Subject{MachinePool: pool, NodeName: reference.Name})
		}
	}
	for i := range subjects {
		if s := &subjects[i]; node != nil && s.NodeName != "" {
			s.Node = node(s.NodeName)
			s.NodeGone = s.Node == nil
		}
	}
	return subjects
}

// PoolOf names what makes Machines like this one, or is empty.
func PoolOf(machine *clusterv1.Machine) string {
	owner := metav1.GetControllerOfNoCopy(machine)
	switch deployment := machine.Labels[clusterv1.MachineDeploymentNameLabel]; {
	case owner == nil || owner.Kind == clusterv1.ClusterKind:
		return ""
	case owner.Kind == "MachineSet" && deployment != "":
		return "MachineDeployment/" + deployment
	}
	return owner.Kind + "/" + owner.Name
}

// FailureDomain is the Machine's, or empty. A Node's labels will not do, since it writes them.
func (s *Subject) FailureDomain() string {
	if s.Machine == nil {
		return ""
	}
	return cmp.Or(s.Machine.Spec.FailureDomain, s.Machine.Status.FailureDomain)
}

// MachineName is empty if there is no Machine.
func (s *Subject) MachineName() string {
	if s.Machine == nil {
		return ""
	}
	return s.Machine.Name
}

// Key is that of its incidents.
func (s *Subject) Key() string { return v1alpha1.SubjectKey(s.MachineName(), s.NodeName) }

// IsControlPlane reports whether it is a Machine of the control plane.
func (s *Subject) IsControlPlane() bool {
	return s.Machine != nil && labels.Set(s.Machine.Labels).Has(clusterv1.MachineControlPlaneLabel)
}

// IsDeleting reports whether its Machine, or else its pool, is being deleted.
func (s *Subject) IsDeleting() bool { return s.meta().DeletionTimestamp != nil }

// DeletingSince returns when its Machine, or else its pool, began to be deleted, or nil.
func (s *Subject) DeletingSince() *metav1.Time { return s.meta().DeletionTimestamp }

// IsBeingReplaced reports whether its owner is deleting the Machine as a remediation, whoever asked for that.
func (s *Subject) IsBeingReplaced() bool {
	// KubeadmControlPlane gives the same reason.
	const deleting = clusterv1.MachineSetMachineRemediationMachineDeletingReason
	return s.Machine != nil && s.IsDeleting() && conditions.GetReason(s.Machine, clusterv1.MachineOwnerRemediatedCondition) == deleting
}

// IsUpdating reports whether its Machine is in the middle of an in-place update.
func (s *Subject) IsUpdating() bool {
	return s.Machine != nil && conditions.IsTrue(s.Machine, clusterv1.MachineUpdatingCondition)
}

// LastingFault says why pods must not come back to a node that nothing looks after any more, or is empty. A signal
// that was a cause counts even without data. One that is missing has no writer any more, and does not.
func (s *Subject) LastingFault(causes []v1alpha1.Cause) string {
	if s.Node == nil {
		return ""
	}
	for _, condition := range s.Node.Status.Conditions {
		wasCause := slices.ContainsFunc(causes, func(cause v1alpha1.Cause) bool { return cause.Condition == condition.Type })
		isOurs := condition.Type == v1alpha1.GPUFaultCondition || condition.Type == v1alpha1.InletOverheatCondition
		if wasCause && condition.Status != corev1.ConditionFalse || isOurs && condition.Status == corev1.ConditionTrue {
			return fmt.Sprintf("its condition %s is %.16s", condition.Type, condition.Status)
		}
	}
	return ""
}

// Exemption names the annotation that keeps it from being repaired, or is empty.
func (s *Subject) Exemption() string {
	for _, annotation := range []string{clusterv1.MachineSkipRemediationAnnotation, clusterv1.PausedAnnotation} {
		if metav1.HasAnnotation(*s.meta(), annotation) {
			return annotation
		}
	}
	return ""
}

// IsReady reports whether it has a Node that is Ready.
func (s *Subject) IsReady() bool { return s.condition(corev1.NodeReady).Status == corev1.ConditionTrue }

// providerID comes from the hub. A pool's Node must have one that the pool lists.
func (s *Subject) providerID() string {
	if s.Machine != nil {
		return s.Machine.Spec.ProviderID
	} else if s.Node != nil && slices.Contains(s.MachinePool.Spec.ProviderIDList, s.Node.Spec.ProviderID) {
		return s.Node.Spec.ProviderID
	}
	return ""
}

func (s *Subject) meta() *metav1.ObjectMeta {
	if s.Machine == nil {
		return &s.MachinePool.ObjectMeta
	}
	return &s.Machine.ObjectMeta
}

func (s *Subject) labels() labels.Set {
	if s.Machine == nil {
		return labels.Merge(s.MachinePool.Labels, s.MachinePool.Spec.Template.Labels)
	}
	return s.Machine.Labels
}

func (s *Subject) canBeReplaced() bool {
	return s.Machine != nil && PoolOf(s.Machine) != "" && metav1.GetControllerOfNoCopy(s.Machine).Kind != "MachinePool"
}

func (s *Subject) systemUUID() string {
	if s.Node != nil {
		return hostrecord.UUID(s.Node.Status.NodeInfo.SystemUUID)
	} else if s.Machine != nil && s.Machine.Status.NodeInfo != nil {
		return hostrecord.UUID(s.Machine.Status.NodeInfo.SystemUUID)
	}
	return ""
}

func (s *Subject) condition(kind corev1.NodeConditionType) corev1.NodeCondition {
	if s.Node != nil {
		for _, condition := range s.Node.Status.Conditions {
			if condition.Type == kind {
				return condition
			}
		}
	}
	return corev1.NodeCondition{}
}
