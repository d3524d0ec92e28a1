package remote

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// shortTimeout is for tests that wait for a request to time out. On a busy machine other
// requests may time out too, so such a test must allow for retries.
const shortTimeout = 300 * time.Millisecond

// One real API server is both the hub and, behind links, every workload cluster.
var (
	env    *testenv.Env
	server *testenv.APIServer
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrl.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(5 * time.Millisecond)
	if err := run(m); err != nil {
		fmt.Println("The test API server did not start:", err)
		os.Exit(1)
	}
}

// run starts the API server and runs the tests. Package testing turns their result into the exit code.
func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "fleetwright-remote-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	env, err = testenv.New(context.Background(), dir)
	if err != nil {
		return err
	}
	defer env.Stop()
	server, err = env.StartAPIServer(context.Background(), "server")
	if err != nil {
		return err
	}

	m.Run()
	return nil
}

// fixture is a running Pool with short intervals, and its log.
type fixture struct {
	*WithT
	t    *testing.T
	pool *Pool

	mu  sync.Mutex
	log []string
}

func (f *fixture) record(_, line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, line)
}

// logged returns the pool's log so far, at every level.
func (f *fixture) logged() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.log)
}

func newFixture(t *testing.T, tune ...func(*Options)) *fixture {
	options := DefaultOptions()
	options.ProbeInterval = 50 * time.Millisecond
	options.MaxBackoff = 100 * time.Millisecond
	for _, change := range tune {
		change(&options)
	}
	f := &fixture{WithT: NewWithT(t), t: t}
	f.pool = NewPool(server, options, funcr.New(f.record, funcr.Options{Verbosity: 10}))
	stopped := make(chan error)
	go func() { stopped <- f.pool.Start(t.Context()) }()
	t.Cleanup(func() { f.Expect(<-stopped).To(Succeed()) })
	return f
}

// link returns a new route to the API server, which records requests and can be made to fail.
func (f *fixture) link() *testenv.Link {
	link, err := server.NewLink()
	f.Expect(err).NotTo(HaveOccurred())
	f.t.Cleanup(link.Close)
	return link
}

// cluster returns a new Cluster. It gets a kubeconfig Secret, unless config is nil.
func (f *fixture) cluster(config *rest.Config) *clusterv1.Cluster {
	id := uuid.NewUUID()
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: string(id), UID: id}}
	cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue}}
	if config != nil {
		f.setKubeconfig(cluster, config)
	}
	return cluster
}

func (f *fixture) setKubeconfig(cluster *clusterv1.Cluster, config *rest.Config) {
	f.setKubeconfigText(cluster, testenv.Kubeconfig(config))
}

func (f *fixture) setKubeconfigText(cluster *clusterv1.Cluster, text []byte) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name + "-kubeconfig"},
		Data:       map[string][]byte{"value": text},
	}
	if err := server.Create(f.t.Context(), secret); err != nil {
		f.Expect(server.Update(f.t.Context(), secret)).To(Succeed())
	}
	f.pool.SecretChanged(client.ObjectKeyFromObject(secret))
}

// status returns a function to poll, which keeps the cluster connected and gives its Status.
func (f *fixture) status(cluster *clusterv1.Cluster) func() Status {
	return func() Status { return f.pool.Connect(cluster, cluster.Name) }
}

// connect waits until the cluster is connected and its Nodes are fresh.
func (f *fixture) connect(cluster *clusterv1.Cluster) *Connection {
	f.t.Helper()
	var connection *Connection
	f.Eventually(func() bool {
		connection = f.status(cluster)().Connection
		return connection != nil && connection.Nodes.Fresh()
	}).Should(BeTrue())
	return connection
}

// waitForProbes waits until a connected cluster has answered a number of further probes.
func (f *fixture) waitForProbes(cluster *clusterv1.Cluster, count int) {
	f.t.Helper()
	for range count {
		f.Eventually(f.status(cluster)).Should(HaveField("LastSeen", BeTemporally(">", time.Now())))
	}
}

// expectConnectionKept shows that a change of the Secret does not replace a connection.
func (f *fixture) expectConnectionKept(cluster *clusterv1.Cluster, connection *Connection) {
	f.t.Helper()
	// One probe may have begun before the change, and one more may be due already.
	f.waitForProbes(cluster, 3)
	f.Expect(f.status(cluster)().Connection).To(BeIdenticalTo(connection))
}

// expectNewNode shows that a connection's Node watch works.
func (f *fixture) expectNewNode(connection *Connection) *corev1.Node {
	f.t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: string(uuid.NewUUID()), Annotations: map[string]string{"bulky": "yes"}}}
	f.Expect(server.Create(f.t.Context(), node)).To(Succeed())
	f.Eventually(func() *corev1.Node { return connection.Nodes.Get(node.Name) }).ShouldNot(BeNil())
	return node
}

// nodeLists counts how often the Nodes were listed through a link.
func nodeLists(link *testenv.Link) int {
	count := 0
	for _, request := range link.Requests() {
		if request.Path == "/api/v1/nodes" && !request.Watch {
			count++
		}
	}
	return count
}
