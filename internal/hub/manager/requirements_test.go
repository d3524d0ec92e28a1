package manager

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// fakeHub serves its version, discovery and the manager's Namespace.
type fakeHub struct {
	version version.Info
	// kinds lists the served kinds by group and version.
	kinds map[string][]string
}

func supportedHub() fakeHub {
	return fakeHub{version: version.Info{GitVersion: "v1.31.0"}, kinds: map[string][]string{
		"cluster.x-k8s.io/v1beta1": {"Cluster", "Machine", "MachineHealthCheck"},
		"cluster.x-k8s.io/v1beta2": {"Cluster", "Machine", "MachineHealthCheck"},
		"fleetwright.dev/v1alpha1": {"ClusterAddon"},
	}}
}

func (h fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	groups := &metav1.APIGroupList{}
	answers := map[string]any{
		"/version":               h.version,
		"/api":                   metav1.APIVersions{Versions: []string{"v1"}},
		"/api/v1":                metav1.APIResourceList{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "namespaces", Kind: "Namespace"}}},
		"/api/v1/namespaces/ops": corev1.Namespace{},
		"/apis":                  groups,
	}
	for name, kinds := range h.kinds {
		api, _ := schema.ParseGroupVersion(name)
		groups.Groups = append(groups.Groups, metav1.APIGroup{
			Name:     api.Group,
			Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: name, Version: api.Version}},
		})
		resources := metav1.APIResourceList{GroupVersion: name}
		for _, kind := range kinds {
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: kind + "s", Kind: kind})
		}
		answers["/apis/"+name] = resources
	}
	answer, found := answers[r.URL.Path]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

// newManagerOn sets a manager up without starting it, and returns the error.
func newManagerOn(t *testing.T, hub http.Handler) error {
	g := NewWithT(t)
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	kubeconfig := "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '" + server.URL + "'}}]}"
	g.Expect(os.WriteFile(path, []byte("# A hub on loopback.\n"+kubeconfig), 0o600)).To(Succeed())

	var options Options
	flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	options.AddFlags(flags)
	g.Expect(flags.Parse([]string{
		"--kubeconfig=" + path,
		"--manager-namespace=ops",
		"--log-level=error",
		"--health-probe-bind-address=0",
		"--metrics-bind-address=0",
	})).To(Succeed())
	_, _, err := New(t.Context(), options)
	return err
}

func TestAHubThatIsTooOldIsRefusedWithWhatToDo(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*fakeHub)
		words  []string
	}{
		"old Kubernetes": {
			func(h *fakeHub) { h.version.GitVersion = "v1.30.14+k3s1" },
			[]string{"Kubernetes v1.30.14+k3s1", "v1.31 or later", "upgrade the management cluster"},
		},
		"emulated Kubernetes": {
			func(h *fakeHub) {
				h.version = version.Info{GitVersion: "v1.33.2", EmulationMajor: "1", EmulationMinor: "30"}
			},
			[]string{"v1.33.2 emulating v1.30", "v1.31 or later"},
		},
		"old Cluster API": {
			func(h *fakeHub) { delete(h.kinds, "cluster.x-k8s.io/v1beta2") },
			[]string{"serves only v1beta1", "cluster.x-k8s.io/v1beta2", "Cluster API v1.11 or later", "clusterctl upgrade"},
		},
		"half-upgraded Cluster API": {
			func(h *fakeHub) { h.kinds["cluster.x-k8s.io/v1beta2"] = []string{"Cluster", "Machine"} },
			[]string{"MachineHealthCheck", "cluster.x-k8s.io/v1beta2", "Cluster API v1.11 or later"},
		},
		"no Cluster API": {
			func(h *fakeHub) { clear(h.kinds) },
			[]string{"cluster.x-k8s.io/v1beta2", "Cluster API v1.11 or later", "clusterctl init"},
		},
		"no CRDs of Fleetwright": {
			func(h *fakeHub) { delete(h.kinds, "fleetwright.dev/v1alpha1") },
			[]string{"fleetwright.dev/v1alpha1", "install Fleetwright's CRDs"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			hub := supportedHub()
			test.change(&hub)
			err := newManagerOn(t, hub)
			for _, words := range test.words {
				NewWithT(t).Expect(err).To(MatchError(ContainSubstring(words)))
			}
		})
	}
}

func TestTheOldestSupportedHubIsAcceptedFromAnyVendor(t *testing.T) {
	for _, gitVersion := range []string{"v1.31.0", "v1.31.0-eks-a737599", "v1.31.1+rke2r1", "v1.100.0", "v2.0.0", "unknown"} {
		hub := supportedHub()
		hub.version.GitVersion = gitVersion
		NewWithT(t).Expect(newManagerOn(t, hub)).To(Succeed(), gitVersion)
	}
}

func TestAHubThatFailsIsNotCalledTooOld(t *testing.T) {
	err := newManagerOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/apis/cluster.x-k8s.io/v1beta2" {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		supportedHub().ServeHTTP(w, r)
	}))
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("cluster.x-k8s.io/v1beta2"), Not(ContainSubstring("or later")))))
}
