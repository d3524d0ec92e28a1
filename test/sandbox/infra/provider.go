package infra

import (
	"cmp"
	"context"
	"embed"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// GPULabel is on the Nodes of hosts that have a GPU.
const GPULabel = "nvidia.com/gpu.present"

// CRDs holds the provider's CustomResourceDefinitions, in directory crd.
//
//go:embed crd
var CRDs embed.FS

// Provider provisions SandboxClusters and SandboxMachines.
//
// +kubebuilder:object:generate=false
type Provider struct {
	// Hub must read live objects: GPU hosts are handed out by counting them.
	Hub client.Client
	// Workload returns a client for a Cluster's API server.
	Workload func(client.ObjectKey) (client.Client, error)

	// gpuLock lets one host at a time count the GPU hosts and take one.
	gpuLock sync.Mutex
}

// machineWorkers keeps the hosts of one pool from waiting behind all other pools on a busy
// machine, until they miss their nodeStartupTimeout.
const machineWorkers = 16

// SetupWithManager starts the provider's controllers with mgr.
func (p *Provider) SetupWithManager(mgr ctrl.Manager) error {
	err := ctrl.NewControllerManagedBy(mgr).For(&SandboxCluster{}).Complete(ctrlreconcile.AsReconciler(p.Hub, clusters{p}))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&SandboxMachine{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: machineWorkers}).
		Complete(ctrlreconcile.AsReconciler(p.Hub, machines{p}))
}

type clusters struct{ *Provider }

func (p clusters) Reconcile(ctx context.Context, cluster *SandboxCluster) (ctrl.Result, error) {
	if cluster.Spec.Stalled || cluster.Status.Initialization.Provisioned {
		return ctrl.Result{}, nil
	}
	before := client.MergeFrom(cluster.DeepCopy())
	cluster.Status.Initialization.Provisioned = true
	return ctrl.Result{}, p.Hub.Status().Patch(ctx, cluster, before)
}

type machines struct{ *Provider }

func (p machines) Reconcile(ctx context.Context, host *SandboxMachine) (ctrl.Result, error) {
	if host.Spec.Stalled || host.Status.Initialization.Provisioned {
		return ctrl.Result{}, nil
	}
	machine, err := util.GetOwnerMachine(ctx, p.Hub, host.ObjectMeta)
	if err != nil || machine == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	workload, err := p.Workload(client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName})
	if err != nil {
		return ctrl.Result{}, err
	}
	if host.Spec.GPUHosts > 0 {
		p.gpuLock.Lock()
		defer p.gpuLock.Unlock()
	}
	before := client.MergeFrom(host.DeepCopy())
	host.Spec.ProviderID = cmp.Or(host.Spec.ProviderID, "sandbox://"+host.Namespace+"/"+host.Name)
	if err := p.assignGPU(ctx, host, machine); err != nil {
		return ctrl.Result{}, err
	}
	if err := p.Hub.Patch(ctx, host, before); err != nil {
		return ctrl.Result{}, err
	}
	err = workload.Create(ctx, newNode(host, machine))
	if client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, errors.Wrap(err, "registering the Node")
	}
	before = client.MergeFrom(host.DeepCopy())
	host.Status.Initialization.Provisioned = true
	return ctrl.Result{}, p.Hub.Status().Patch(ctx, host, before)
}

// assignGPU counts the host of a deleting Machine as free, so that a GPU
// machine's replacement gets a GPU too.
func (p machines) assignGPU(ctx context.Context, host *SandboxMachine, machine *clusterv1.Machine) error {
	if host.Spec.GPUHosts == 0 {
		return nil
	}
	var taken SandboxMachineList
	err := p.Hub.List(ctx, &taken, client.InNamespace(host.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: machine.Spec.ClusterName, GPULabel: "true"})
	if err != nil {
		return err
	}
	free := host.Spec.GPUHosts
	for _, other := range taken.Items {
		owner, err := util.GetOwnerMachine(ctx, p.Hub, other.ObjectMeta)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if owner != nil && owner.DeletionTimestamp.IsZero() {
			free--
		}
	}
	if free > 0 {
		metav1.SetMetaDataLabel(&host.ObjectMeta, GPULabel, "true")
	}
	return nil
}

func newNode(host *SandboxMachine, machine *clusterv1.Machine) *corev1.Node {
	now := metav1.Now()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now}
	}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("32"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: map[string]string{
			corev1.LabelHostname:   machine.Name,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: "amd64",
		}},
		Spec: corev1.NodeSpec{ProviderID: host.Spec.ProviderID},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: "127.0.0.1"},
				{Type: corev1.NodeHostName, Address: machine.Name},
			},
			NodeInfo: corev1.NodeSystemInfo{
				OperatingSystem: "linux",
				Architecture:    "amd64",
				KubeletVersion:  machine.Spec.Version,
				SystemUUID:      string(host.UID),
				BootID:          string(uuid.NewUUID()),
			},
			Conditions: []corev1.NodeCondition{
				condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
				condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
				condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
				condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
			},
		},
	}
	if host.Labels[GPULabel] == "true" {
		node.Labels[GPULabel] = "true"
	}
	if util.IsControlPlaneMachine(machine) {
		const role = "node-role.kubernetes.io/control-plane"
		node.Labels[role] = ""
		node.Spec.Taints = []corev1.Taint{{Key: role, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}
