package fakecluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// script asks what Fleetwright and Cluster API's controllers ask, and keeps a transcript of the answers.
type script struct {
	*WithT
	ctx        context.Context
	config     *rest.Config
	transcript []string
}

func (s *script) note(what string, answer any, err error) {
	if err != nil {
		answer = apierrors.ReasonForError(err)
	}
	s.transcript = append(s.transcript, fmt.Sprint(what, ": ", answer))
}

// summarize leaves out times and versions, and a spec, in which the real server fills in defaults.
func summarize(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	var owners []string
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" {
			owners = append(owners, fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.FieldsV1))
		}
	}
	slices.Sort(owners)
	data, _ := json.Marshal(object.Object["data"])
	return fmt.Sprint(object.GetKind(), object.GetNamespace(), object.GetName(), object.GetUID() != "",
		object.GetGeneration(),
		object.GetLabels(),
		object.GetAnnotations(),
		string(data),
		owners)
}

func (s *script) parse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	s.Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return object
}

func (s *script) discover(typed kubernetes.Interface) {
	groups, err := restmapper.GetAPIGroupResources(typed.Discovery())
	s.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{"Node", "Secret", "DaemonSet.apps", "ClusterRole.rbac.authorization.k8s.io", "PodDisruptionBudget.policy", "CustomResourceDefinition.apiextensions.k8s.io"} {
		mapping, err := restmapper.NewDiscoveryRESTMapper(groups).RESTMapping(schema.ParseGroupKind(name))
		s.Expect(err).NotTo(HaveOccurred())
		s.note(name, fmt.Sprint(mapping.Resource, mapping.Scope.Name()), nil)
	}
	s.Eventually(func() error {
		_, err := typed.CoreV1().Services("default").Get(s.ctx, "kubernetes", metav1.GetOptions{})
		return err
	}, time.Minute).Should(Succeed())
}

func (s *script) deliver(objects dynamic.Interface) {
	configMaps := objects.Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))
	here := configMaps.Namespace("default")
	ours := metav1.ListOptions{LabelSelector: "ours=true"}
	record := func(what string) func(*unstructured.Unstructured, error) *unstructured.Unstructured {
		return func(object *unstructured.Unstructured, err error) *unstructured.Unstructured {
			s.note(what, summarize(object), err)
			return object
		}
	}
	list, err := configMaps.List(s.ctx, ours)
	s.Expect(err).NotTo(HaveOccurred())
	wanted := s.parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {ours: 'true'}}, data: {a: '1', b: '2'}}")
	apply := metav1.ApplyOptions{FieldManager: "us", Force: true}
	record("get none")(here.Get(s.ctx, "a", metav1.GetOptions{}))
	record("apply in no namespace")(configMaps.Namespace("absent").Apply(s.ctx, "a", wanted, apply))
	first := record("apply")(here.Apply(s.ctx, "a", wanted, apply))
	second := record("apply again")(here.Apply(s.ctx, "a", wanted, apply))
	s.note("a second apply changes nothing", second.GetResourceVersion() == first.GetResourceVersion(), nil)
	record("create again")(here.Create(s.ctx, wanted, metav1.CreateOptions{}))
	record("drift")(here.Patch(s.ctx, "a", types.MergePatchType, []byte(`{"data":{"a":"9","c":"3"}}`), metav1.PatchOptions{FieldManager: "them"}))
	record("stale update")(here.Update(s.ctx, first, metav1.UpdateOptions{}))
	record("apply without force")(here.Apply(s.ctx, "a", wanted, metav1.ApplyOptions{FieldManager: "us"}))
	record("restore")(here.Apply(s.ctx, "a", wanted, apply))
	record("unlabel")(here.Patch(s.ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":null}}`), metav1.PatchOptions{FieldManager: "them"}))
	record("relabel")(here.Apply(s.ctx, "a", wanted, apply))
	record("create")(here.Create(s.ctx,
		s.parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {a: '1'}}"),
		metav1.CreateOptions{FieldManager: "manager"}))
	named, err := configMaps.List(s.ctx, metav1.ListOptions{FieldSelector: "metadata.name=b"})
	s.note("list by name", len(named.Items), err)
	s.note("delete another", "", here.Delete(s.ctx, "a", metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions("other")}))
	s.note("delete", "", here.Delete(s.ctx, "a", metav1.DeleteOptions{}))
	ours.ResourceVersion = list.GetResourceVersion()
	watch, err := configMaps.Watch(s.ctx, ours)
	s.Expect(err).NotTo(HaveOccurred())
	defer watch.Stop()
	for range 6 {
		event := <-watch.ResultChan()
		object, _ := event.Object.(*unstructured.Unstructured)
		s.note(string(event.Type), summarize(object), nil)
	}
	daemonSets := objects.Resource(schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "daemonsets"}).Namespace("default")
	for _, image := range []string{"a", "a", "b"} {
		daemonSet := s.parse(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: ` + image + `}]}}}}`)
		record("apply a DaemonSet")(daemonSets.Apply(s.ctx, "a", daemonSet, apply))
	}
}

// followNodes uses the kind of cache that Cluster API uses, which streams its first list, in protobuf.
func (s *script) followNodes(typed kubernetes.Interface) {
	node := testenv.TypicalNode("n")
	nodes := typed.CoreV1().Nodes()
	node.ManagedFields = nil
	_, err := nodes.Create(s.ctx, node, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	informers, err := cache.New(s.config, cache.Options{})
	s.Expect(err).NotTo(HaveOccurred())
	go func() { _ = informers.Start(s.ctx) }()
	cached := func() (*corev1.Node, error) { return node, informers.Get(s.ctx, client.ObjectKey{Name: "n"}, node) }
	s.Eventually(cached, time.Minute).Should(HaveField("Status.Images", HaveLen(50)))
	_, err = nodes.PatchStatus(s.ctx, "n", []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
	s.Expect(err).NotTo(HaveOccurred())
	s.Eventually(cached, time.Minute).Should(HaveField("Status.Conditions", And(HaveLen(5), HaveEach(HaveField("Status", corev1.ConditionFalse)))))
	list, err := nodes.List(s.ctx, metav1.ListOptions{})
	s.note("list Nodes", len(list.Items), err)
	s.note("delete a Node", "", nodes.Delete(s.ctx, "n", metav1.DeleteOptions{}))
	s.Eventually(func() bool {
		_, err := cached()
		return apierrors.IsNotFound(err)
	}, time.Minute).Should(BeTrue())
	secret, err := typed.CoreV1().Secrets("kube-system").Create(s.ctx,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}, Data: map[string][]byte{"a": {1}}},
		metav1.CreateOptions{})
	s.note("create a Secret", secret.Data, err)
	secret.Data["a"] = []byte{2}
	secret, err = typed.CoreV1().Secrets("kube-system").Update(s.ctx, secret, metav1.UpdateOptions{})
	s.note("update a Secret", secret.Data, err)
}

func transcript(t *testing.T, config *rest.Config) []string {
	s := &script{WithT: NewWithT(t), ctx: t.Context(), config: config}
	stranger := rest.CopyConfig(config)
	typed := kubernetes.NewForConfigOrDie(config)
	s.discover(typed)
	s.deliver(dynamic.NewForConfigOrDie(config))
	s.followNodes(typed)
	s.readMetadata(typed)
	s.readPages(typed)
	s.listPods(typed)
	stranger.BearerToken = "wrong"
	_, err := kubernetes.NewForConfigOrDie(stranger).CoreV1().Namespaces().Get(s.ctx, "kube-system", metav1.GetOptions{})
	s.note("a wrong token", "", err)
	return s.transcript
}

func TestTheSimulatorAnswersAsARealAPIServerDoes(t *testing.T) {
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	g := NewWithT(t)
	s, err := sandbox.New(t.Context(), t.TempDir(), io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	defer s.Stop()
	server, err := s.StartAPIServer(t.Context(), "real")
	g.Expect(err).NotTo(HaveOccurred())
	options, err := s.SimulatorOptions()
	g.Expect(err).NotTo(HaveOccurred())
	simulated, err := fakecluster.New(t.Context(), "simulated", options)
	g.Expect(err).NotTo(HaveOccurred())
	defer simulated.Close()
	expected := transcript(t, server.Config)
	answered := transcript(t, simulated.Config())
	g.Expect(answered).To(HaveLen(len(expected)))
	for i := range expected {
		g.Expect(answered[i]).To(BeComparableTo(expected[i]))
	}
}
