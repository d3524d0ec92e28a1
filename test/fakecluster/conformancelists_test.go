package fakecluster_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file has the script's questions about metadata, pages and pods.

func (s *script) createConfigMap(typed kubernetes.Interface, name, group string) {
	_, err := typed.CoreV1().ConfigMaps("default").Create(s.ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"group": group}},
		Data:       map[string]string{"a": "payload"},
	}, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
}

func summarizeMetadata(object *metav1.PartialObjectMetadata) string {
	return fmt.Sprint(object.Namespace, object.Name, object.Labels, object.UID != "", len(object.ManagedFields))
}

func (s *script) readMetadata(typed kubernetes.Interface) {
	s.createConfigMap(typed, "m", "metadata")
	for path, kind := range map[string]string{"configmaps": "PartialObjectMetadataList", "configmaps/m": "PartialObjectMetadata"} {
		text, err := typed.CoreV1().RESTClient().Get().AbsPath("/api/v1/namespaces/default", path).
			SetHeader("Accept", "application/json;as="+kind+";g=meta.k8s.io;v=v1").DoRaw(s.ctx)
		s.Expect(err).NotTo(HaveOccurred())
		s.Expect(string(text)).To(And(ContainSubstring(`"kind":"`+kind+`"`), Not(ContainSubstring("payload"))))
	}

	configMaps := metadata.NewForConfigOrDie(s.config).Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace("default")
	options := metav1.ListOptions{LabelSelector: "group=metadata"}
	list, err := configMaps.List(s.ctx, options)
	s.Expect(err).NotTo(HaveOccurred())
	for _, item := range list.Items {
		s.note("list metadata", summarizeMetadata(&item), nil)
	}

	options.ResourceVersion = list.ResourceVersion
	watch, err := configMaps.Watch(s.ctx, options)
	s.Expect(err).NotTo(HaveOccurred())
	defer watch.Stop()
	patched, err := configMaps.Patch(s.ctx, "m", types.MergePatchType, []byte(`{"data":{"a":"2"}}`), metav1.PatchOptions{FieldManager: "them"})
	s.Expect(err).NotTo(HaveOccurred())
	s.note("patch for metadata", summarizeMetadata(patched), nil)
	s.Expect(configMaps.Delete(s.ctx, "m", metav1.DeleteOptions{})).To(Succeed())
	for range 2 {
		event := <-watch.ResultChan()
		object, isMetadata := event.Object.(*metav1.PartialObjectMetadata)
		s.Expect(isMetadata).To(BeTrue(), "%v", event)
		s.note("metadata "+string(event.Type), summarizeMetadata(object), nil)
	}

	s.followNodeMetadata(typed)
}

// followNodeMetadata uses a cache, which streams its first list up to a bookmark, and asks for protobuf.
func (s *script) followNodeMetadata(typed kubernetes.Interface) {
	_, err := typed.CoreV1().Nodes().Create(s.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "m"}}, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	informers, err := cache.New(s.config, cache.Options{})
	s.Expect(err).NotTo(HaveOccurred())
	go func() { _ = informers.Start(s.ctx) }()

	node := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	s.Eventually(func() error { return informers.Get(s.ctx, client.ObjectKey{Name: "m"}, node) }, time.Minute).Should(Succeed())
	s.note("a Node's metadata", node.Name, nil)
}

func (s *script) readPages(typed kubernetes.Interface) {
	for _, name := range []string{"p3", "p1", "p2"} {
		s.createConfigMap(typed, name, "pages")
	}

	configMaps := typed.CoreV1().ConfigMaps("default")
	options := metav1.ListOptions{LabelSelector: "group=pages", Limit: 2}
	for range 2 {
		list, err := configMaps.List(s.ctx, options)
		s.Expect(err).NotTo(HaveOccurred())
		var names []string
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		s.note("a page", fmt.Sprint(names, list.Continue != ""), nil)
		options.Continue = list.Continue
	}

	_, err := configMaps.List(s.ctx, metav1.ListOptions{Limit: 1, Continue: "nonsense"})
	s.note("a wrong continue token", "", err)
	list, err := configMaps.List(s.ctx, metav1.ListOptions{Limit: 1, ResourceVersion: "0"})
	s.note("a limit on any version", fmt.Sprint(len(list.Items) > 1, list.Continue), err)
}

func (s *script) listPods(typed kubernetes.Interface) {
	// Admission needs it, and no controller creates it.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err := typed.CoreV1().ServiceAccounts("kube-system").Create(s.ctx, account, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())

	pods := typed.CoreV1().Pods("kube-system")
	for _, name := range []string{"a", "b"} {
		_, err := pods.Create(s.ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
			Spec:       corev1.PodSpec{NodeName: "node-" + name, Containers: []corev1.Container{{Name: "a", Image: "a"}}},
		}, metav1.CreateOptions{})
		s.Expect(err).NotTo(HaveOccurred())
	}

	for _, options := range []metav1.ListOptions{{}, {LabelSelector: "app=a"}, {FieldSelector: "spec.nodeName=node-b"}} {
		list, err := pods.List(s.ctx, options)
		s.Expect(err).NotTo(HaveOccurred())
		var names []string
		for _, pod := range list.Items {
			names = append(names, pod.Name)
		}
		s.note("list pods", strings.Join(names, " "), nil)
	}
}
