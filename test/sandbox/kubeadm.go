package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

// controlPlaneHost is what runs for one Machine.
type controlPlaneHost struct {
	member    *etcdMember
	hasJoined bool
}

// startKubeadm stands in for the bootstrap provider, and for kubeadm on each host.
// A step that fails is logged, and taken again in the next pass.
func (p *ControlPlane) startKubeadm() {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := p.syncHosts(ctx); err != nil {
				_, _ = fmt.Fprintln(p.log, time.Now().Format(time.TimeOnly), err)
			}
		}, 500*time.Millisecond)
	}()
	p.stopKubeadm = func() {
		cancel()
		<-stopped
	}
}

// Machines returns the Cluster's Machines, the oldest first.
func (p *ControlPlane) Machines(ctx context.Context) ([]clusterv1.Machine, error) {
	machines, err := p.sandbox.listMachines(ctx, p.ObjectKey)
	slices.SortStableFunc(machines, func(a, b clusterv1.Machine) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return machines, err
}

func (p *ControlPlane) syncHosts(ctx context.Context) error {
	machines, err := p.Machines(ctx)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for name := range p.hosts {
		hasMachine := slices.ContainsFunc(machines, func(machine clusterv1.Machine) bool { return machine.Name == name })
		if !hasMachine {
			errs = append(errs, p.removeHost(ctx, name))
		}
	}
	for _, machine := range machines {
		if machine.DeletionTimestamp.IsZero() {
			errs = append(errs, p.joinHost(ctx, &machine))
		}
	}
	return errors.Join(errs...)
}

// joinHost does what kubeadm init or kubeadm join leaves behind, as far as the controller looks.
func (p *ControlPlane) joinHost(ctx context.Context, machine *clusterv1.Machine) error {
	if p.hosts[machine.Name] == nil {
		member, err := p.etcd.newMember(ctx, machine.Name)
		if err != nil {
			return err
		}
		p.hosts[machine.Name] = &controlPlaneHost{member: member}
	}
	host := p.hosts[machine.Name]
	if host.hasJoined {
		return nil
	}
	if err := p.reportBootstrapData(ctx, machine); err != nil {
		return err
	}
	if err := p.etcd.join(ctx, host.member); err != nil {
		return fmt.Errorf("joining %s to etcd: %w", machine.Name, err)
	}
	objects := []client.Object{p.newNode(machine), etcdPortForward(host.member), kubeadmConfigMap(machine)}
	for _, pod := range staticPods(machine.Name) {
		objects = append(objects, pod)
	}
	for _, object := range objects {
		err := p.Server.Create(ctx, object)
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	infraMachine := &infra.SandboxMachine{ObjectMeta: p.meta(machine.Spec.InfrastructureRef.Name)}
	if err := p.sandbox.Hub.Patch(ctx, infraMachine, testenv.MergePatch(`{"spec":{"stalled":false}}`)); err != nil {
		return err
	}
	host.hasJoined = true
	return nil
}

// removeHost turns off the host of a Machine that is gone. Taking its member out of etcd is the controller's job.
func (p *ControlPlane) removeHost(ctx context.Context, name string) error {
	p.hosts[name].member.kill()
	for _, pod := range staticPods(name) {
		err := p.Server.Delete(ctx, pod, client.GracePeriodSeconds(0))
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	delete(p.hosts, name)
	return nil
}

func (p *ControlPlane) reportBootstrapData(ctx context.Context, machine *clusterv1.Machine) error {
	config := &unstructured.Unstructured{}
	config.SetAPIVersion("bootstrap.cluster.x-k8s.io/v1beta2")
	config.SetKind("KubeadmConfig")
	config.SetNamespace(machine.Namespace)
	config.SetName(machine.Spec.Bootstrap.ConfigRef.Name)
	// Without this annotation the controller would dial the host's own API server, to read its certificate.
	expiry := testenv.MergePatch(`{"metadata":{"annotations":{%q:%q}}}`,
		clusterv1.MachineCertificatesExpiryDateAnnotation, p.sandbox.Authority.Cert.NotAfter.Format(time.RFC3339))
	if err := p.sandbox.Hub.Patch(ctx, config, expiry); err != nil {
		return err
	}
	created := testenv.MergePatch(`{"status":{"dataSecretName":"unused","initialization":{"dataSecretCreated":true}}}`)
	return p.sandbox.Hub.Status().Patch(ctx, config, created)
}

// newNode differs from the infrastructure provider's in that the API server can reach its kubelet.
func (p *ControlPlane) newNode(machine *clusterv1.Machine) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: map[string]string{controlPlaneRole: ""}},
		Spec: corev1.NodeSpec{
			ProviderID: "sandbox://" + machine.Namespace + "/" + machine.Spec.InfrastructureRef.Name,
			Taints:     []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}},
		},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: p.kubeletPort}},
			NodeInfo:        corev1.NodeSystemInfo{KubeletVersion: machine.Spec.Version},
			Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now()},
			},
		},
	}
}

func staticPods(node string) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, component := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		pods = append(pods, staticPod(component, node))
	}
	return pods
}

func staticPod(component, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   metav1.NamespaceSystem,
			Name:        component + "-" + node,
			Labels:      map[string]string{"tier": "control-plane", "component": component},
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: component},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: component, Image: "registry.invalid/" + component}}},
	}
}

// etcdPortForward has KWOK lead a port-forward to the member's pod on to its process.
func etcdPortForward(member *etcdMember) *unstructured.Unstructured {
	target := map[string]any{"address": "127.0.0.1", "port": member.clientPort}
	forward := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"forwards": []any{map[string]any{"target": target}}},
	}}
	forward.SetAPIVersion("kwok.x-k8s.io/v1alpha1")
	forward.SetKind("PortForward")
	forward.SetNamespace(metav1.NamespaceSystem)
	forward.SetName(staticPod("etcd", member.name).Name)
	return forward
}

func kubeadmConfigMap(machine *clusterv1.Machine) *corev1.ConfigMap {
	configuration := "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: " + machine.Spec.Version + "\n"
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"},
		Data:       map[string]string{"ClusterConfiguration": configuration},
	}
}
