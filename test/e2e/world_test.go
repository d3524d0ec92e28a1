package e2e

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

var worlds atomic.Int32

// world is one test's corner of a sandbox. Its id names its hub namespace, and
// stands for $ID in manifests.
type world struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	sandbox *sandbox.Sandbox
	hub     *sandbox.APIServer
	id      string
}

func newWorld(t *testing.T) *world { return newWorldIn(t, shared) }

func newWorldIn(t *testing.T, s *sandbox.Sandbox) *world {
	w := &world{WithT: NewWithT(t), t: t, ctx: t.Context(), sandbox: s, hub: s.Hub, id: fmt.Sprintf("t%d", worlds.Add(1))}
	t.Log("namespace", w.id)
	fail := w.Fail
	w.Fail = func(message string, skip ...int) {
		t.Helper()
		state, _ := w.hub.Kubectl(w.ctx, nil, "get", "fleetwright", "--namespace", w.id, "--output", "wide")
		fail(message+"\n"+state, skip...)
	}
	w.must(w.hub.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.id, Labels: map[string]string{"world": w.id}}}))
	return w
}

// newPrivateWorld has a hub of its own, for a test that would disturb others.
func newPrivateWorld(t *testing.T) (*world, *sandbox.APIServer) {
	return privateWorldIn(t, newSandbox(t))
}

func newSandbox(t *testing.T) *sandbox.Sandbox {
	s, err := sandbox.New(t.Context(), filepath.Join(shared.Dir, t.Name()+fmt.Sprint(worlds.Add(1))), io.Discard)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(s.Stop)
	return s
}

func privateWorldIn(t *testing.T, s *sandbox.Sandbox) (*world, *sandbox.APIServer) {
	g := NewWithT(t)
	g.Expect(s.StartHub(t.Context())).To(Succeed())
	server, err := s.StartAPIServer(t.Context(), "workload")
	g.Expect(err).NotTo(HaveOccurred())
	return newWorldIn(t, s), server
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

func (w *world) expand(text string) string { return strings.ReplaceAll(text, "$ID", w.id) }

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.id, Name: w.expand(name)}
}

// apply applies manifests to the hub.
func (w *world) apply(manifest string) {
	w.t.Helper()
	w.must(w.hub.ApplyManifest(w.ctx, []byte(w.expand(manifest))))
}

func (w *world) kubectl(server *sandbox.APIServer, args ...string) string {
	w.t.Helper()
	for i := range args {
		args[i] = w.expand(args[i])
	}
	out, err := server.Kubectl(w.ctx, nil, args...)
	w.must(err)
	return out
}

func (w *world) patch(server *sandbox.APIServer, object client.Object, patch string, options ...client.PatchOption) {
	w.t.Helper()
	w.must(server.Patch(w.ctx, object, client.RawPatch(apitypes.MergePatchType, []byte(w.expand(patch))), options...))
}

// annotate sets an annotation on a hub object, or removes it for "null".
func (w *world) annotate(object client.Object, key, value string) {
	w.t.Helper()
	if value != "null" {
		value = `"` + value + `"`
	}
	w.patch(w.hub, object, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, value))
}

// live returns a poll that reads an object afresh, and leaves it in object.
func live[T any, P interface {
	*T
	client.Object
}](w *world, server *sandbox.APIServer, object P) func() (P, error) {
	key, kind := client.ObjectKeyFromObject(object), object.GetObjectKind().GroupVersionKind()
	return func() (P, error) {
		var fresh P = new(T)
		fresh.GetObjectKind().SetGroupVersionKind(kind)
		if err := server.Get(w.ctx, key, fresh); err != nil {
			return nil, err
		}
		*object = *fresh
		return fresh, nil
	}
}

func (w *world) exists(server *sandbox.APIServer, object client.Object) func() (bool, error) {
	return func() (bool, error) {
		fresh, _ := object.DeepCopyObject().(client.Object)
		err := server.Get(w.ctx, client.ObjectKeyFromObject(object), fresh)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	}
}

// ready returns a poll of a hub object's Ready condition, which is empty until
// it is about the current generation.
func (w *world) ready(object client.Object) func() (metav1.Condition, error) {
	return func() (metav1.Condition, error) {
		kind, err := w.hub.GroupVersionKindFor(object)
		if err != nil {
			return metav1.Condition{}, err
		}
		raw := &unstructured.Unstructured{}
		raw.SetGroupVersionKind(kind)
		if err := w.hub.Get(w.ctx, client.ObjectKeyFromObject(object), raw); err != nil {
			return metav1.Condition{}, err
		}
		var parsed struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &parsed)
		if ready := meta.FindStatusCondition(parsed.Status.Conditions, v1alpha1.ReadyCondition); ready != nil && ready.ObservedGeneration == raw.GetGeneration() {
			return *ready, err
		}
		return metav1.Condition{}, err
	}
}

// because matches a condition by its reason, and by parts of its message.
func because(reason string, parts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Reason", reason)}
	for _, part := range parts {
		matchers = append(matchers, HaveField("Message", ContainSubstring(part)))
	}
	return WithTransform(func(c metav1.Condition) metav1.Condition { return c }, And(matchers...))
}

func (w *world) awaitReady(object client.Object, reason string, parts ...string) {
	w.t.Helper()
	var last metav1.Condition
	w.Eventually(func() (_ metav1.Condition, err error) {
		last, err = w.ready(object)()
		return last, err
	}).Should(because(reason, parts...), func() string { return fmt.Sprintf("%s: %+v", object.GetName(), last) })
}

// events returns a poll of the messages of the namespace's events with a reason.
func (w *world) events(reason string) func() ([]string, error) {
	return func() ([]string, error) {
		var list corev1.EventList
		err := w.hub.List(w.ctx, &list, client.InNamespace(w.id), client.MatchingFields{"reason": reason})
		var messages []string
		for _, event := range list.Items {
			messages = append(messages, event.Message)
		}
		return messages, err
	}
}

// writes returns the requests in a server's audit log that keep accepts.
func (w *world) writes(server *sandbox.APIServer, keep func(sandbox.Write) bool) []sandbox.Write {
	w.t.Helper()
	all, err := server.Writes()
	w.must(err)
	return slices.DeleteFunc(all, func(write sandbox.Write) bool { return !keep(write) })
}

// awaitQuiet waits until a count stands still.
func (w *world) awaitQuiet(count func() int) {
	w.t.Helper()
	w.Eventually(func() bool {
		before := count()
		time.Sleep(2 * time.Second)
		return count() == before
	}).Should(BeTrue(), "the manager never comes to rest")
}

func byFleetwright(write sandbox.Write) bool { return write.Program == "fleetwright" }

// cluster is a Cluster whose API server is behind a link that can be broken.
type cluster struct {
	*clusterv1.Cluster
	spec sandbox.Cluster
	link *sandbox.Link
}

// newCluster creates a Cluster that has no Machines, and is not initialised yet.
func (w *world) newCluster(name string, server *sandbox.APIServer, stalled bool) cluster {
	w.t.Helper()
	link, err := server.NewLink()
	w.must(err)
	// Tests share API servers, and Fleetwright lets only one Cluster have a server.
	if server != w.hub {
		link.SetIdentity(uuid.NewUUID())
	}
	c := cluster{Cluster: &clusterv1.Cluster{ObjectMeta: w.meta(name)}, link: link}
	c.spec = sandbox.Cluster{
		ObjectKey: client.ObjectKeyFromObject(c), Labels: map[string]string{"env": "test"},
		Server: server, Kubeconfig: sandbox.Kubeconfig(link.Config), Stalled: stalled,
	}
	w.must(w.sandbox.CreateCluster(w.ctx, c.spec))
	w.t.Cleanup(func() {
		_ = w.hub.Delete(context.Background(), c.Cluster)
		link.Close()
	})
	return c
}

func (w *world) initialise(c cluster) {
	w.t.Helper()
	w.must(w.sandbox.Initialise(w.ctx, c.spec.ObjectKey))
	w.must(w.hub.Get(w.ctx, c.spec.ObjectKey, c.Cluster))
}

// writesTo returns Fleetwright's writes over a link so far, as "METHOD path".
func writesTo(c cluster) []string {
	var writes []string
	for _, request := range c.link.Requests() {
		if request.Method != "GET" {
			writes = append(writes, request.Method+" "+request.Path)
		}
	}
	return writes
}

// countRequests counts Fleetwright's requests over a link whose path has this part.
func countRequests(c cluster, part string) (count int) {
	for _, request := range c.link.Requests() {
		if strings.Contains(request.Path, part) {
			count++
		}
	}
	return count
}
