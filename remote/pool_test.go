package remote

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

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
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// This test is not parallel, because every Node that another test creates would go to eighty watches.
func TestTwentyHungServersDelayNoneOfEightyOthers(t *testing.T) {
	// With this timeout, whoever waited for a hung server would wait for good.
	f := newFixture(t, func(o *Options) {
		o.Timeout = time.Hour
		o.ProbeInterval = time.Hour
	})
	startConnecting := func(link *testenv.Link) *clusterv1.Cluster {
		cluster := f.cluster(link.Config)
		f.pool.Connect(cluster, cluster.Name)
		return cluster
	}

	var hung []*clusterv1.Cluster
	for range 20 {
		link := f.link()
		link.SetFault(testenv.Hang)
		hung = append(hung, startConnecting(link))
		f.Eventually(link.Requests).ShouldNot(BeEmpty())
	}
	var healthy []*clusterv1.Cluster
	for range 80 {
		healthy = append(healthy, startConnecting(f.link()))
	}

	for _, cluster := range healthy {
		f.connect(cluster)
	}
	for _, cluster := range hung {
		f.Expect(f.status(cluster)().Reason).To(Equal(v1alpha1.ConnectingReason))
	}
}

func TestARotatedTokenIsSwappedInWithoutARelist(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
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
	t.Parallel()
	f := newFixture(t)
	as := func(user string) *rest.Config {
		pair, err := env.AdminCertificate(user)
		f.Expect(err).NotTo(HaveOccurred())
		config := rest.AnonymousClientConfig(server.Config)
		config.CertData = pair.Cert
		config.KeyData = pair.Key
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
	t.Parallel()
	f := newFixture(t)
	first := f.link()
	second := f.link()
	cluster := f.cluster(first.Config)
	connection := f.connect(cluster)

	slashed := rest.CopyConfig(first.Config)
	slashed.Host += "/"
	f.setKubeconfig(cluster, slashed)
	f.expectConnectionKept(cluster, connection)

	f.setKubeconfig(cluster, second.Config)
	f.Eventually(connection.Context().Done()).Should(BeClosed())
	f.expectNewNode(f.connect(cluster))
	f.Expect(nodeLists(second)).To(Equal(1))
}

func TestEveryWayOfNotBeingConnectedHasItsReason(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(o *Options) { o.Timeout = shortTimeout })
	link := f.link()
	cluster := f.cluster(nil)
	expectDown := func(reason, message string) {
		t.Helper()
		f.Eventually(f.status(cluster)).Should(And(
			HaveField("Connection", BeNil()),
			HaveField("Reason", reason),
			HaveField("Message", ContainSubstring(message)),
		))
	}
	expectDown(v1alpha1.KubeconfigMissingReason, cluster.Name+"-kubeconfig")

	broken := rest.CopyConfig(link.Config)
	broken.BearerToken = "expired"
	f.setKubeconfig(cluster, broken)
	expectDown(v1alpha1.CredentialsRejectedReason, "renew")

	broken.CAData = nil
	f.setKubeconfig(cluster, broken)
	expectDown(v1alpha1.ClusterUnreachableReason, "certificate is not trusted")

	f.setKubeconfig(cluster, link.Config)
	connection := f.connect(cluster)
	link.SetFault(testenv.Hang)
	expectDown(v1alpha1.ClusterUnreachableReason, "did not answer in time")
	f.Expect(f.status(cluster)().LastSeen).NotTo(BeZero())
	f.Eventually(connection.Context().Done()).Should(BeClosed())

	link.SetFault(nil)
	f.expectNewNode(f.connect(cluster))
	link.Close()
	expectDown(v1alpha1.ClusterUnreachableReason, "refused")

	cluster.Status.Conditions = nil
	expectDown(v1alpha1.WaitingForControlPlaneReason, "control plane")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	link := f.link()
	elsewhere := f.link()
	link.SetFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.Config.Host+"/followed", http.StatusTemporaryRedirect)
	})
	f.Eventually(f.status(f.cluster(link.Config))).Should(HaveField("Reason", v1alpha1.ClusterUnreachableReason))
	f.Expect(append(link.Requests(), elsewhere.Requests()...)).NotTo(ContainElement(HaveField("Path", "/followed")))
}

// This test is not parallel, because it counts changes of the Nodes that all tests share.
func TestNodesAreTrimmedAndAHeartbeatIsNoChange(t *testing.T) {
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

	for _, status := range []string{
		`"status":"True"`,
		`"lastHeartbeatTime":"2030-01-01T00:00:00Z"`,
		`"lastHeartbeatTime":"2031-01-01T00:00:00Z"`,
		`"status":"False"`,
	} {
		patch := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready",`+status+`}]}}`))
		f.Expect(server.Status().Patch(t.Context(), node, patch)).To(Succeed())
	}
	cachedNode := func() *corev1.Node { return connection.Nodes.Get(node.Name) }
	f.Eventually(cachedNode).Should(HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionFalse))))
	f.Eventually(changes.Load).Should(BeEquivalentTo(3), "its creation and two changes of status")
}

func TestAWatchThatGoesSilentIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(o *Options) { o.MaxSilence = 100 * time.Millisecond })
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
	t.Parallel()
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
	// A list that works does not make the Nodes fresh.
	listedAt := nodes.HeardAt()
	f.Eventually(func(g Gomega) {
		relisted := nodes.HeardAt().After(listedAt)
		f.Expect(nodes.Fresh()).To(BeFalse())
		g.Expect(relisted).To(BeTrue())
	}).Should(Succeed())

	link.SetFault(nil)
	f.Eventually(nodes.Fresh).Should(BeTrue())
}

func TestAClusterOfTheSameNameGetsANewConnection(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	cluster := f.cluster(server.Config)
	old := f.connect(cluster)
	cluster.UID = uuid.NewUUID()
	f.Expect(f.connect(cluster)).NotTo(BeIdenticalTo(old))
	f.Eventually(old.Context().Done()).Should(BeClosed())
}

// This test is not parallel, because it looks at every goroutine.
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
