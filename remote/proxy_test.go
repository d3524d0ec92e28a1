package remote

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// forEachProxy runs a test for each kind of proxy, and then checks that the log lacks the password.
func forEachProxy(t *testing.T, timeout time.Duration, test func(*fixture, *testProxy)) {
	for _, scheme := range []string{"http", "https", "socks5"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, func(o *Options) { o.Timeout = timeout })
			test(f, f.proxy(scheme))
			f.Expect(f.logged()).NotTo(BeEmpty())
			f.Expect(f.logged()).NotTo(ContainElement(ContainSubstring(proxyPassword)))
		})
	}
}

func (f *fixture) setProxy(cluster *clusterv1.Cluster, config *rest.Config, proxyURL string) {
	file, err := clientcmd.Load(testenv.Kubeconfig(config))
	f.Expect(err).NotTo(HaveOccurred())
	for _, entry := range file.Clusters {
		entry.ProxyURL = proxyURL
	}
	text, err := clientcmd.Write(*file)
	f.Expect(err).NotTo(HaveOccurred())
	f.setKubeconfigText(cluster, text)
}

// expectProxyFault checks the status, and the error of a request that goes the same way.
func (f *fixture) expectProxyFault(cluster *clusterv1.Cluster, proxy *testProxy, fault string) {
	f.t.Helper()
	words := And(ContainSubstring(proxy.name()+" fails: "+fault), Not(ContainSubstring(proxyPassword)))
	f.Eventually(f.status(cluster)).Should(And(HaveField("Reason", v1alpha1.ClusterUnreachableReason), HaveField("Message", words)))

	direct, err := NewDirect(f.t.Context(), server, client.ObjectKeyFromObject(cluster), f.pool.options.Timeout)
	f.Expect(err).NotTo(HaveOccurred())
	// On a busy machine, the request may time out before it meets the fault.
	f.Eventually(func(g Gomega) {
		_, err := direct.HTTPClient.Get(direct.Config.Host + "/version") //nolint:bodyclose,noctx // It fails, and ends with the test's context.
		f.Expect(fmt.Sprintf("%+v", err)).NotTo(ContainSubstring(proxyPassword))
		g.Expect(err).To(MatchError(IsLinkError, "a link error"))
		g.Expect(Explain(err)).To(words)
		g.Expect(fmt.Sprintf("%+v", err)).To(words)
	}).Should(Succeed())
}

func TestAClusterIsReachedOnlyThroughItsProxyWhichMayDieAndReturn(t *testing.T) {
	t.Parallel()
	forEachProxy(t, time.Minute, func(f *fixture, proxy *testProxy) {
		// Only a request that bypasses the proxy reaches this link.
		bypass := f.link()
		cluster := f.cluster(nil)
		f.setProxy(cluster, bypass.Config, proxy.url(proxyPassword))
		connection := f.connect(cluster)
		f.expectNewNode(connection)
		f.Expect(proxy.tunnels()).To(HaveEach(strings.TrimPrefix(bypass.Config.Host, "https://")))

		proxy.stop()
		f.expectProxyFault(cluster, proxy, "the connection was refused")
		f.Eventually(connection.Context().Done()).Should(BeClosed())

		proxy.setFault(proxyWorks)
		proxy.start()
		f.expectNewNode(f.connect(cluster))
		f.Expect(bypass.Requests()).To(BeEmpty())
	})
}

func TestEveryFaultOfAProxyIsBlamedOnItWithoutItsPassword(t *testing.T) {
	t.Parallel()
	forEachProxy(t, shortTimeout, func(f *fixture, proxy *testProxy) {
		cluster := f.cluster(nil)
		f.setProxy(cluster, server.Config, proxy.url("not-"+proxyPassword))
		f.expectProxyFault(cluster, proxy, "it does not accept the user name and password")

		f.setProxy(cluster, server.Config, proxy.url(proxyPassword))
		f.connect(cluster)
		proxy.setFault(proxyHangsUp)
		f.expectProxyFault(cluster, proxy, "the connection broke")
		proxy.setFault(proxyHasNoRoute)
		f.expectProxyFault(cluster, proxy, "it opens no tunnel to the API server")
		proxy.setFault(proxySendsGarbage)
		f.expectProxyFault(cluster, proxy, "the connection broke")
		proxy.setFault(proxyHangs)
		f.expectProxyFault(cluster, proxy, "it did not answer in time")
	})
}

func TestAFaultBehindAWorkingProxyIsNotBlamedOnIt(t *testing.T) {
	t.Parallel()
	forEachProxy(t, shortTimeout, func(f *fixture, proxy *testProxy) {
		cluster := f.cluster(nil)
		proxy.link.SetFault(testenv.Hang)
		f.setProxy(cluster, server.Config, proxy.url(proxyPassword))
		f.Eventually(f.status(cluster)).Should(HaveField("Message", ContainSubstring("is unreachable: it did not answer in time")))

		// An HTTPS proxy is verified with the same authority as the API server.
		untrusting := rest.CopyConfig(server.Config)
		untrusting.CAData = nil
		f.setProxy(cluster, untrusting, proxy.url(proxyPassword))
		blamed := "is unreachable"
		if proxy.scheme == "https" {
			blamed = proxy.name() + " fails"
		}
		f.Eventually(f.status(cluster)).Should(HaveField("Message", ContainSubstring(blamed+": its certificate is not trusted")))
	})
}

func TestANewProxyReconnectsAndTheSameProxyDoesNot(t *testing.T) {
	t.Parallel()
	forEachProxy(t, time.Minute, func(f *fixture, first *testProxy) {
		bypass := f.link()
		second := f.proxy("http")
		cluster := f.cluster(nil)
		f.setProxy(cluster, bypass.Config, first.url(proxyPassword))
		connection := f.connect(cluster)

		f.setProxy(cluster, bypass.Config, first.url(proxyPassword))
		f.expectConnectionKept(cluster, connection)

		f.setProxy(cluster, bypass.Config, second.url(proxyPassword))
		f.Eventually(connection.Context().Done()).Should(BeClosed())
		first.stop()
		connection = f.connect(cluster)
		f.expectNewNode(connection)
		f.Expect(second.tunnels()).NotTo(BeEmpty())
		f.Expect(bypass.Requests()).To(BeEmpty())

		// KubeadmControlPlane does this when it renews a kubeconfig.
		f.setKubeconfig(cluster, bypass.Config)
		f.Eventually(connection.Context().Done()).Should(BeClosed())
		f.connect(cluster)
		f.Expect(nodeLists(bypass)).To(Equal(1))
	})
}

func TestABadProxyURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, proxyURL := range []string{
		"ftp://hub:hunter2@127.0.0.1:1",
		"hub:hunter2@127.0.0.1:1",
		"http://hub:hunter2%@127.0.0.1:1",
		"http://hub:hunter2@",
		// In these a part of the password would be taken for the proxy's address.
		"http://hub:2/hunter2@127.0.0.1:1",
		"http://hub:a@hunter2#b@127.0.0.1:1",
		"http://hub:a@hunter2?b@127.0.0.1:1",
	} {
		t.Run(proxyURL, func(t *testing.T) {
			_, err := parseKubeconfig([]byte(kubeconfig(fmt.Sprintf("proxy-url: %q", proxyURL), "token: t")))
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("proxy-url"), Not(ContainSubstring("hunter2")))))
		})
	}
}
