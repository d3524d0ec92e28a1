package remote

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// One real API server is both the hub and, behind links, every workload cluster.
var (
	box    *testenv.Env
	server *testenv.APIServer
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrl.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	os.Exit(run(m))
}

func run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "fleetwright-remote-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		box, err = testenv.New(context.Background(), dir)
	}
	if err == nil {
		defer box.Stop()
		server, err = box.StartAPIServer(context.Background(), "server")
	}
	if err != nil {
		fmt.Println("The sandbox did not start:", err)
		return 1
	}
	return m.Run()
}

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
	options.ProbeInterval, options.MaxBackoff = 100*time.Millisecond, 300*time.Millisecond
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

func (f *fixture) link() *testenv.Link {
	link, err := server.NewLink()
	f.Expect(err).NotTo(HaveOccurred())
	f.t.Cleanup(link.Close)
	return link
}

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
	if server.Create(f.t.Context(), secret) != nil {
		f.Expect(server.Update(f.t.Context(), secret)).To(Succeed())
	}
	f.pool.SecretChanged(client.ObjectKeyFromObject(secret))
}

func (f *fixture) status(cluster *clusterv1.Cluster) func() Status {
	return func() Status { return f.pool.Connect(cluster, cluster.Name) }
}

func (f *fixture) connect(cluster *clusterv1.Cluster) (connection *Connection) {
	f.t.Helper()
	f.Eventually(func() bool {
		connection = f.status(cluster)().Connection
		return connection != nil && connection.Nodes.Fresh()
	}).Should(BeTrue())
	return connection
}

// expectNewNode shows that a connection's Node watch works.
func (f *fixture) expectNewNode(connection *Connection) *corev1.Node {
	f.t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: string(uuid.NewUUID()), Annotations: map[string]string{"bulky": "yes"}}}
	f.Expect(server.Create(f.t.Context(), node)).To(Succeed())
	f.Eventually(func() *corev1.Node { return connection.Nodes.Get(node.Name) }).ShouldNot(BeNil())
	return node
}

func nodeLists(link *testenv.Link) int {
	return len(slices.DeleteFunc(link.Requests(), func(r testenv.Request) bool { return r.Path != "/api/v1/nodes" || r.Watch }))
}

func TestTwentyHungServersDelayNoneOfEightyOthers(t *testing.T) {
	// With this timeout, whoever waited for a hung server would wait for good.
	f := newFixture(t, func(o *Options) { o.Timeout, o.ProbeInterval = time.Hour, time.Hour })
	var clusters []*clusterv1.Cluster
	for i := range 100 {
		link := f.link()
		if i < 20 {
			link.SetFault(testenv.Hang)
		}
		clusters = append(clusters, f.cluster(link.Config))
		f.status(clusters[i])()
		f.Eventually(link.Requests).ShouldNot(BeEmpty())
	}
	for _, cluster := range clusters[20:] {
		f.connect(cluster)
	}
	for _, cluster := range clusters[:20] {
		f.Expect(f.status(cluster)().Reason).To(Equal(v1alpha1.ConnectingReason))
	}
}

func TestARotatedTokenIsSwappedInWithoutARelist(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.Expect(server.ApplyManifest(ctx, []byte(`
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: rotating}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: rotating},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, namespace: default, name: rotating}]}`))).To(Succeed())
	link := f.link()
	cluster := f.cluster(link.Config)
	connection := f.connect(cluster)

	for range 3 {
		config, err := server.ConfigAs(ctx, metav1.NamespaceDefault, "rotating")
		f.Expect(err).NotTo(HaveOccurred())
		config.Host = link.Config.Host
		f.setKubeconfig(cluster, config)
		f.Eventually(link.Requests).Should(ContainElement(HaveField("Token", config.BearerToken)))
		f.expectNewNode(connection)
	}
	f.Expect(f.status(cluster)().Connection).To(BeIdenticalTo(connection))
	f.Expect(nodeLists(link)).To(Equal(1))
}

func TestARotatedCertificateIsSwappedInWithoutARelist(t *testing.T) {
	f := newFixture(t)
	as := func(user string) *rest.Config {
		pair, err := box.AdminCertificate(user)
		f.Expect(err).NotTo(HaveOccurred())
		config := rest.AnonymousClientConfig(server.Config)
		config.CertData, config.KeyData = pair.Cert, pair.Key
		return config
	}
	cluster := f.cluster(as("before"))
	connection := f.connect(cluster)
	var lists atomic.Int32
	f.pool.Subscribe(func(_ client.ObjectKey, change Change) {
		if change == FreshnessChanged {
			lists.Add(1)
		}
	})
	f.expectNewNode(connection)
	listed := lists.Load()

	f.setKubeconfig(cluster, as("after"))

	reviews, err := authenticationclient.NewForConfigAndClient(connection.Config, connection.HTTPClient)
	f.Expect(err).NotTo(HaveOccurred())
	f.Eventually(func() (*authenticationv1.SelfSubjectReview, error) {
		return reviews.SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	}).Should(HaveField("Status.UserInfo.Username", "after"))
	f.expectNewNode(connection)
	f.Expect(f.status(cluster)().Connection).To(BeIdenticalTo(connection))
	f.Expect(lists.Load()).To(Equal(listed))
}

func TestANewEndpointReconnectsAndATrailingSlashDoesNot(t *testing.T) {
	f := newFixture(t)
	first, second := f.link(), f.link()
	cluster := f.cluster(first.Config)
	connection := f.connect(cluster)

	slashed := rest.CopyConfig(first.Config)
	slashed.Host += "/"
	f.setKubeconfig(cluster, slashed)
	f.Consistently(f.status(cluster), 500*time.Millisecond).Should(HaveField("Connection", BeIdenticalTo(connection)))

	f.setKubeconfig(cluster, second.Config)
	f.Eventually(connection.Context().Done()).Should(BeClosed())
	f.expectNewNode(f.connect(cluster))
	f.Expect(nodeLists(second)).To(Equal(1))
}

func TestEveryWayOfNotBeingConnectedHasItsReason(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Timeout = time.Second })
	link := f.link()
	cluster := f.cluster(nil)
	down := func(reason, message string) {
		t.Helper()
		f.Eventually(f.status(cluster)).Should(And(HaveField("Connection", BeNil()), HaveField("Reason", reason), HaveField("Message", ContainSubstring(message))))
	}
	down(v1alpha1.KubeconfigMissingReason, cluster.Name+"-kubeconfig")

	broken := rest.CopyConfig(link.Config)
	broken.BearerToken = "expired"
	f.setKubeconfig(cluster, broken)
	down(v1alpha1.CredentialsRejectedReason, "renew")

	broken.CAData = nil
	f.setKubeconfig(cluster, broken)
	down(v1alpha1.ClusterUnreachableReason, "certificate is not trusted")

	f.setKubeconfig(cluster, link.Config)
	connection := f.connect(cluster)
	link.SetFault(testenv.Hang)
	down(v1alpha1.ClusterUnreachableReason, "did not answer in time")
	f.Expect(f.status(cluster)().LastSeen).NotTo(BeZero())
	f.Eventually(connection.Context().Done()).Should(BeClosed())

	link.SetFault(nil)
	f.expectNewNode(f.connect(cluster))
	link.Close()
	down(v1alpha1.ClusterUnreachableReason, "refused")

	cluster.Status.Conditions = nil
	down(v1alpha1.WaitingForControlPlaneReason, "control plane")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	f := newFixture(t)
	link, elsewhere := f.link(), f.link()
	link.SetFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.Config.Host+"/followed", http.StatusTemporaryRedirect)
	})
	f.Eventually(f.status(f.cluster(link.Config))).Should(HaveField("Reason", v1alpha1.ClusterUnreachableReason))
	f.Expect(append(link.Requests(), elsewhere.Requests()...)).NotTo(ContainElement(HaveField("Path", "/followed")))
}

func TestNodesAreTrimmedAndAHeartbeatIsNoNews(t *testing.T) {
	f := newFixture(t)
	connection := f.connect(f.cluster(server.Config))
	var changes atomic.Int32
	f.pool.Subscribe(func(_ client.ObjectKey, change Change) {
		if change == NodeChanged || change == PlacementChanged {
			changes.Add(1)
		}
	})
	node := f.expectNewNode(connection)
	f.Expect(connection.Nodes.Get(node.Name).Annotations).To(BeEmpty())

	for _, status := range []string{`"status":"True"`, `"lastHeartbeatTime":"2030-01-01T00:00:00Z"`, `"lastHeartbeatTime":"2031-01-01T00:00:00Z"`, `"status":"False"`} {
		patch := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready",`+status+`}]}}`))
		f.Expect(server.Status().Patch(t.Context(), node, patch)).To(Succeed())
	}
	f.Eventually(func() *corev1.Node { return connection.Nodes.Get(node.Name) }).Should(HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionFalse))))
	f.Eventually(changes.Load).Should(BeEquivalentTo(3), "its creation and two changes of status")
}

func TestAWatchThatGoesSilentIsReplaced(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.MaxSilence = 300 * time.Millisecond })
	link := f.link()
	link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if !testenv.IsWatch(r) {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	f.expectNewNode(f.connect(f.cluster(link.Config)))
	f.Expect(nodeLists(link)).To(BeNumerically(">", 1))
}

func TestNodesAreStaleWhileTheirWatchIsRefused(t *testing.T) {
	f := newFixture(t)
	link := f.link()
	link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if testenv.IsWatch(r) {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	})
	cluster := f.cluster(link.Config)
	f.Eventually(f.status(cluster)).Should(HaveField("Connection", Not(BeNil())))
	nodes := f.status(cluster)().Connection.Nodes
	f.Eventually(nodes.Problem).ShouldNot(BeEmpty())
	f.Consistently(nodes.Fresh, time.Second).Should(BeFalse())

	link.SetFault(nil)
	f.Eventually(nodes.Fresh).Should(BeTrue())
}

func TestAClusterOfTheSameNameGetsANewConnection(t *testing.T) {
	f := newFixture(t)
	cluster := f.cluster(server.Config)
	old := f.connect(cluster)
	cluster.UID = uuid.NewUUID()
	f.Expect(f.connect(cluster)).NotTo(BeIdenticalTo(old))
	f.Eventually(old.Context().Done()).Should(BeClosed())
}

func TestTheLastUserLeavesNoGoroutineWatchOrMetric(t *testing.T) {
	f := newFixture(t)
	link := f.link()
	cluster := f.cluster(link.Config)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.pool.Collector())
	// The link's own connection to the API server is not under test.
	f.Expect(testenv.Get(t.Context(), link.Config, "/readyz")).NotTo(BeEmpty())
	before := goleak.IgnoreCurrent()

	connection := f.connect(cluster)
	f.pool.Connect(cluster, "second user")
	f.pool.Release(cluster.Name)
	f.expectNewNode(connection)
	f.Expect(registry.Gather()).To(HaveLen(2))

	f.pool.Release("second user")
	f.Expect(registry.Gather()).To(BeEmpty())
	f.Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
}
