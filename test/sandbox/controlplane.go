package sandbox

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// ControlPlane is a Cluster with a KubeadmControlPlane of the same name. Each Machine has a
// Node of its own name, and a real etcd member. The Cluster has one API server, which
// belongs to no Machine and stores nothing in those members.
type ControlPlane struct {
	Cluster

	sandbox     *Sandbox
	kubeletPort int32
	log         *os.File
	stopKubeadm func()

	mu    sync.Mutex
	etcd  *etcdCluster
	hosts map[string]*controlPlaneHost
}

// StartControlPlane creates the Cluster, and plays kubeadm for its Machines until Stop is
// called. It needs StartControlPlaneProvider, and does not wait for any Machine.
func (s *Sandbox) StartControlPlane(ctx context.Context, key client.ObjectKey, replicas int, version string) (*ControlPlane, error) {
	name := key.Namespace + "-" + key.Name
	log, err := os.Create(s.Path("logs", name+"-kubeadm.log"))
	if err != nil {
		return nil, err
	}
	p := &ControlPlane{
		Cluster: Cluster{ObjectKey: key},
		sandbox: s,
		log:     log,
		etcd:    &etcdCluster{sandbox: s, name: name},
		hosts:   map[string]*controlPlaneHost{},
	}
	p.Server, err = s.StartAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := p.startKubelets(ctx); err != nil {
		return nil, err
	}
	if err := p.createCluster(ctx); err != nil {
		return nil, err
	}
	if err := p.createKubeadmControlPlane(ctx, replicas, version); err != nil {
		return nil, err
	}
	p.startKubeadm()
	return p, nil
}

// Stop pauses the Cluster, so that the hub's controllers leave it alone, and ends its processes.
func (p *ControlPlane) Stop(ctx context.Context) error {
	p.stopKubeadm()
	err := p.patchCluster(ctx, `{"spec":{"paused":true}}`)
	p.Server.Kill()
	for _, host := range p.hosts {
		host.member.kill()
	}
	_ = p.log.Close()
	return err
}

// KubeadmControlPlane reads the Cluster's KubeadmControlPlane.
func (p *ControlPlane) KubeadmControlPlane(ctx context.Context) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("controlplane.cluster.x-k8s.io/v1beta2")
	object.SetKind("KubeadmControlPlane")
	return object, p.sandbox.Hub.Get(ctx, p.ObjectKey, object)
}

// Upgrade sets the KubeadmControlPlane's version.
func (p *ControlPlane) Upgrade(ctx context.Context, version string) error {
	object, err := p.KubeadmControlPlane(ctx)
	if err != nil {
		return err
	}
	return p.sandbox.Hub.Patch(ctx, object, testenv.MergePatch(`{"spec":{"version":%q}}`, version))
}

// startKubelets runs KWOK with its kubelet server, which the API server calls for pods/portforward.
func (p *ControlPlane) startKubelets(ctx context.Context) error {
	s := p.sandbox
	crd, err := os.ReadFile(s.Tool("kwok-portforwards.yaml"))
	if err != nil {
		return err
	}
	if err := p.Server.ApplyManifest(ctx, crd); err != nil {
		return err
	}
	port, err := s.ReservePort(ctx)
	if err != nil {
		return err
	}
	number, err := strconv.ParseInt(port, 10, 32)
	if err != nil {
		return err
	}
	p.kubeletPort = int32(number)

	return p.Server.StartKubelets(
		"--enable-crds=PortForward",
		"--server-address="+testenv.Loopback(port),
		"--tls-cert-file="+s.Path("state", "tls.crt"),
		"--tls-private-key-file="+s.Path("state", "tls.key"),
	)
}

// createCluster makes the sandbox's authority the Cluster's etcd CA, from which the controller issues its client certificate.
func (p *ControlPlane) createCluster(ctx context.Context) error {
	s := p.sandbox
	caKey, err := keyutil.MarshalPrivateKeyToPEM(s.Authority.Key)
	if err != nil {
		return err
	}
	etcdCA := &corev1.Secret{
		ObjectMeta: p.meta(p.Name + "-etcd"),
		Type:       clusterv1.ClusterSecretType,
		Data:       map[string][]byte{corev1.TLSCertKey: s.CA(), corev1.TLSPrivateKeyKey: caKey},
	}
	if err := s.create(ctx, etcdCA); err != nil {
		return err
	}
	// The controller checks when the kubeconfig's certificate expires, so a token will not do.
	admin, err := s.AdminCertificate("kubernetes-admin")
	if err != nil {
		return err
	}
	credentials := rest.TLSClientConfig{CAData: s.CA(), CertData: admin.Cert, KeyData: admin.Key}
	p.Kubeconfig = testenv.Kubeconfig(&rest.Config{Host: p.Server.Config.Host, TLSClientConfig: credentials})
	return s.CreateCluster(ctx, p.Cluster)
}

func (p *ControlPlane) createKubeadmControlPlane(ctx context.Context, replicas int, version string) error {
	// A host stays stalled until kubeadm has run on it.
	template := &infra.SandboxMachineTemplate{ObjectMeta: p.meta(p.Name)}
	template.Spec.Template.Spec.Stalled = true
	if err := p.sandbox.create(ctx, template); err != nil {
		return err
	}
	manifest := fmt.Appendf(nil, `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  replicas: %[3]d
  version: %[4]s
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SandboxMachineTemplate, name: %[2]s}
`, p.Namespace, p.Name, replicas, version)
	if err := p.sandbox.Hub.ApplyManifest(ctx, manifest); err != nil {
		return err
	}
	endpoint, err := url.Parse(p.Server.Config.Host)
	if err != nil {
		return err
	}
	return p.patchCluster(ctx, `{"spec":{
		"controlPlaneEndpoint":{"host":%q,"port":%s},
		"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"KubeadmControlPlane","name":%q}}}`,
		endpoint.Hostname(), endpoint.Port(), p.Name)
}

func (p *ControlPlane) patchCluster(ctx context.Context, format string, args ...any) error {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}}
	return errors.Wrap(p.sandbox.Hub.Patch(ctx, cluster, testenv.MergePatch(format, args...)), "patching the Cluster")
}
