package sandbox

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// Cluster describes a Cluster API cluster in the sandbox.
type Cluster struct {
	client.ObjectKey
	Labels map[string]string
	// Server is where its Nodes are registered.
	Server *testenv.APIServer
	// Kubeconfig is what the hub is given. The default is Server's own.
	Kubeconfig []byte
	// Stalled keeps its infrastructure from being provisioned.
	Stalled bool
}

// Workload returns the API server behind a Cluster, or nil.
func (s *Sandbox) Workload(cluster client.ObjectKey) *testenv.APIServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.workloads[cluster]
}

// Anticipate tells the infrastructure provider which API server is behind a Cluster. Call it for a
// Cluster that CreateCluster does not create, such as a Cluster that is moved from another hub.
func (s *Sandbox) Anticipate(c Cluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workloads[c.ObjectKey] = c.Server
}

// CreateCluster creates a Cluster with its kubeconfig Secret and no Machines.
func (s *Sandbox) CreateCluster(ctx context.Context, c Cluster) error {
	s.Anticipate(c)
	if c.Kubeconfig == nil {
		c.Kubeconfig = testenv.Kubeconfig(c.Server.Config)
	}
	meta := c.meta(c.Name)
	meta.Labels = c.Labels
	cluster := &clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{
		InfrastructureRef: infraRef("SandboxCluster", c.Name),
		ClusterNetwork: clusterv1.ClusterNetwork{
			Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{testenv.PodRange}},
			Services: clusterv1.NetworkRanges{CIDRBlocks: []string{testenv.ServiceRange}},
		},
	}}
	kubeconfig := &corev1.Secret{
		ObjectMeta: c.meta(c.Name + "-kubeconfig"),
		Type:       clusterv1.ClusterSecretType,
		Data:       map[string][]byte{"value": c.Kubeconfig},
	}
	infrastructure := &infra.SandboxCluster{ObjectMeta: c.meta(c.Name), Spec: infra.SandboxClusterSpec{Stalled: c.Stalled}}
	return s.create(ctx, kubeconfig, infrastructure, cluster)
}

// Initialise says that a Cluster's control plane is up, as a control plane
// provider would. Cluster API's controller never takes that back.
func (s *Sandbox) Initialise(ctx context.Context, key client.ObjectKey) error {
	return testenv.Await(ctx, "Cluster "+key.Name, func(ctx context.Context) error {
		var cluster clusterv1.Cluster
		if err := s.Hub.Get(ctx, key, &cluster); err != nil {
			return err
		}
		if !conditions.Has(&cluster, clusterv1.ClusterControlPlaneInitializedCondition) {
			return errors.New("Cluster API has not seen it yet")
		}
		conditions.Set(&cluster, metav1.Condition{
			Type:   clusterv1.ClusterControlPlaneInitializedCondition,
			Status: metav1.ConditionTrue,
			Reason: "Initialized",
		})
		return s.Hub.Status().Update(ctx, &cluster)
	})
}

// CreateMachine creates a Machine that nothing owns but its Cluster.
func (s *Sandbox) CreateMachine(ctx context.Context, c Cluster, meta metav1.ObjectMeta, host infra.SandboxMachineSpec) error {
	meta.Namespace = c.Namespace
	return s.create(ctx,
		&infra.SandboxMachine{ObjectMeta: c.meta(meta.Name), Spec: host},
		&clusterv1.Machine{ObjectMeta: meta, Spec: c.machineSpec(infraRef("SandboxMachine", meta.Name))})
}

// CreateControlPlane creates the Machine whose Node initialises the control plane.
func (s *Sandbox) CreateControlPlane(ctx context.Context, c Cluster) error {
	meta := metav1.ObjectMeta{Name: c.Name + "-control-plane", Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}}
	return s.CreateMachine(ctx, c, meta, infra.SandboxMachineSpec{})
}

// CreateWorkers creates the MachineDeployment <cluster>-workers, and a
// MachineHealthCheck of that name which fails as soon as a Node is not Ready.
func (s *Sandbox) CreateWorkers(ctx context.Context, c Cluster, replicas, gpuHosts int32) error {
	name := c.Name + "-workers"
	selector := metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.MachineDeploymentNameLabel: name}}
	template := &infra.SandboxMachineTemplate{ObjectMeta: c.meta(name)}
	template.Spec.Template.Spec.GPUHosts = gpuHosts

	deployment := &clusterv1.MachineDeployment{ObjectMeta: c.meta(name)}
	deployment.Spec = clusterv1.MachineDeploymentSpec{
		ClusterName: c.Name,
		Replicas:    &replicas,
		Selector:    selector,
		Template: clusterv1.MachineTemplateSpec{
			ObjectMeta: clusterv1.ObjectMeta{Labels: selector.MatchLabels},
			Spec:       c.machineSpec(infraRef("SandboxMachineTemplate", name)),
		},
	}

	healthCheck := &clusterv1.MachineHealthCheck{ObjectMeta: c.meta(name)}
	healthCheck.Spec.ClusterName = c.Name
	healthCheck.Spec.Selector = selector
	healthCheck.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(0))},
	}
	return s.create(ctx, template, deployment, healthCheck)
}

// AwaitMachines waits until a Cluster has exactly count Machines, each with a Node.
func (s *Sandbox) AwaitMachines(ctx context.Context, cluster client.ObjectKey, count int) error {
	return testenv.Await(ctx, "the Machines of "+cluster.Name, func(ctx context.Context) error {
		machines, err := s.listMachines(ctx, cluster)
		if err != nil {
			return err
		}
		if len(machines) != count {
			return errors.Errorf("there are %d, not %d", len(machines), count)
		}
		for _, machine := range machines {
			if !machine.Status.NodeRef.IsDefined() || !machine.DeletionTimestamp.IsZero() {
				return errors.Errorf("%s is %s", machine.Name, machine.Status.Phase)
			}
		}
		return nil
	})
}

func (s *Sandbox) listMachines(ctx context.Context, cluster client.ObjectKey) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := s.Hub.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	return list.Items, err
}

func (s *Sandbox) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.Hub.Create(ctx, object); err != nil {
			return errors.Wrapf(err, "creating %T %s", object, object.GetName())
		}
	}
	return nil
}

func (c Cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: c.Name}}
}

func (c Cluster) machineSpec(host clusterv1.ContractVersionedObjectReference) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName:       c.Name,
		Version:           "v" + checkout.KubernetesVersion,
		InfrastructureRef: host,
		// With a name for the bootstrap data, no bootstrap provider is needed. Nothing reads the data.
		Bootstrap: clusterv1.Bootstrap{DataSecretName: new("unused")},
	}
}

func infraRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infra.GroupVersion.Group, Kind: kind, Name: name}
}
