package manager

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// listedAt is the resourceVersion of every list in these tests.
const listedAt = "10"

var hubScheme = inputs.NewScheme()

// oneKind is a cache or an API server with objects of one kind. It counts what is read of them.
type oneKind struct {
	kind, namespace string
	// versions has each object's resourceVersion by its name.
	versions atomic.Pointer[map[string]string]
	informer toolscache.SharedIndexInformer
	reads    atomic.Int64
	// afterList is called after each list.
	afterList func()
}

func holding(kind string, versions map[string]string) *oneKind {
	k := &oneKind{kind: kind, namespace: "default", afterList: func() {}}
	if kind == "Namespace" {
		k.namespace = ""
	}
	k.informer = toolscache.NewSharedIndexInformer(nil, nil, 0, nil)
	k.versions.Store(&versions)
	return k
}

func (k *oneKind) isAskedFor(object runtime.Object) bool {
	kind := object.GetObjectKind().GroupVersionKind()
	if kind.Empty() {
		known, _, _ := hubScheme.ObjectKinds(object)
		kind = known[0]
	}
	return strings.TrimSuffix(kind.Kind, "List") == k.kind
}

func (k *oneKind) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return k.informer, nil
}

func (k *oneKind) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	k.reads.Add(1)
	version, exists := (*k.versions.Load())[key.Name]
	if !exists {
		return apierrors.NewNotFound(corev1.Resource(k.kind), key.Name)
	}
	object.SetResourceVersion(version)
	return nil
}

func (k *oneKind) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	list.SetResourceVersion(listedAt)
	if !k.isAskedFor(list) {
		return nil
	}
	defer k.afterList()
	asked := (&client.ListOptions{}).ApplyOptions(options)
	versions := *k.versions.Load()
	names := slices.Sorted(maps.Keys(versions))
	if asked.FieldSelector != nil {
		wanted, _ := asked.FieldSelector.RequiresExactMatch(metav1.ObjectNameField)
		names = slices.DeleteFunc(names, func(name string) bool { return name != wanted })
	}
	start, _ := strconv.Atoi(asked.Continue)
	names = names[start:]
	if limit := int(asked.Limit); limit > 0 && len(names) > limit {
		names = names[:limit]
		list.SetContinue(strconv.Itoa(start + limit))
	}

	k.reads.Add(int64(len(names)))
	items := reflect.ValueOf(list).Elem().FieldByName("Items")
	items.Set(reflect.MakeSlice(items.Type(), len(names), len(names)))
	for i, name := range names {
		object, _ := meta.Accessor(items.Index(i).Addr().Interface())
		object.SetNamespace(k.namespace)
		object.SetName(name)
		object.SetResourceVersion(versions[name])
	}
	return nil
}

// catchUpWith runs on synctest's clock.
func catchUpWith(t *testing.T, cached *oneKind, live client.Reader, meanwhile func()) error {
	var err error
	synctest.Test(t, func(t *testing.T) {
		var changing sync.WaitGroup
		changing.Go(meanwhile)
		err = catchUp{cache: cached, live: live, scheme: hubScheme}.all(t.Context())
		changing.Wait()
	})
	return err
}

func objectAt(version string) map[string]string {
	if version == "" {
		return nil
	}
	return map[string]string{"a": version}
}

func fleetAt(version string) map[string]string {
	versions := map[string]string{}
	for i := range 20_000 {
		versions[fmt.Sprint("cluster-", i)] = version
	}
	return versions
}

func TestCatchingUpWaitsForEveryEarlierWrite(t *testing.T) {
	for name, test := range map[string]struct {
		cached, live string
		isCurrent    bool
	}{
		"the same version":   {cached: "9", live: "9", isCurrent: true},
		"a later update":     {cached: "11", live: "9", isCurrent: true},
		"a later creation":   {cached: "11", isCurrent: true},
		"a missing update":   {cached: "8", live: "9"},
		"a missing creation": {live: "9"},
		"a missing deletion": {cached: "8"},
	} {
		t.Run(name, func(t *testing.T) {
			err := catchUpWith(t, holding("Remediation", objectAt(test.cached)), holding("Remediation", objectAt(test.live)), func() {})
			if test.isCurrent {
				NewWithT(t).Expect(err).NotTo(HaveOccurred())
				return
			}
			NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded))
		})
	}
}

func TestCatchingUpWaitsForNoObjectThatIsDeletedMeanwhile(t *testing.T) {
	live := holding("Remediation", objectAt("9"))
	live.afterList = func() { live.versions.Store(new(objectAt(""))) }
	NewWithT(t).Expect(catchUpWith(t, holding("Remediation", nil), live, func() {})).To(Succeed())
}

// The manager can cache only what it may watch, so a controller's new input shows in its role.
func TestCatchingUpCoversEveryKindThatAHolderReadsFromTheCache(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("../../../config/rbac/role.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var role rbacv1.ClusterRole
	g.Expect(yaml.Unmarshal(text, &role)).To(Succeed())

	unchecked := sets.New[string]()
	for _, rule := range role.Rules {
		if slices.Contains(rule.Verbs, "watch") {
			unchecked.Insert(rule.Resources...)
		}
	}
	g.Expect(unchecked).To(HaveKey("namespaces"))
	// Only the leader reads these.
	unchecked.Delete("agentprofiles", "configmaps", "notifiers", "notifierrecords")

	for kind := range hubScheme.AllKnownTypes() {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		if !unchecked.Has(resource.Resource) {
			continue
		}
		unchecked.Delete(resource.Resource)
		t.Run(kind.Kind, func(t *testing.T) {
			err := catchUpWith(t, holding(kind.Kind, objectAt("8")), holding(kind.Kind, objectAt("9")), func() {})
			NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded), "add the kind to holdersInputs")
		})
	}
	g.Expect(unchecked).To(BeEmpty())
}

func TestAManagerOfOneNamespaceCatchesUpOnNamespaces(t *testing.T) {
	g := NewWithT(t)
	live := namespacedReader{Reader: holding("Namespace", objectAt("9")), namespaces: map[string]cache.Config{"a": {}}}
	g.Expect(catchUpWith(t, holding("Namespace", objectAt("9")), live, func() {})).To(Succeed())
	g.Expect(catchUpWith(t, holding("Namespace", objectAt("8")), live, func() {})).NotTo(Succeed())
}

func TestCatchingUpOnABusyFleetReadsOnePage(t *testing.T) {
	g := NewWithT(t)
	cached := holding("ClusterAddon", fleetAt("9"))
	live := holding("ClusterAddon", fleetAt("9"))
	live.afterList = func() { cached.informer.GetStore().Bookmark("11") }

	g.Expect(catchUpWith(t, cached, live, func() {})).To(Succeed())
	g.Expect(live.reads.Load()).To(BeEquivalentTo(catchUpPageSize))
	g.Expect(cached.reads.Load()).To(BeZero())
}

func TestWaitingForASlowCacheDoesNotCopyTheFleetAgainAndAgain(t *testing.T) {
	g := NewWithT(t)
	const lag = 5 * time.Second
	cached := holding("ClusterAddon", fleetAt("8"))
	live := holding("ClusterAddon", fleetAt("9"))
	// Each object is written again before the cache shows it.
	current := fleetAt("12")

	err := catchUpWith(t, cached, live, func() {
		time.Sleep(lag)
		cached.versions.Store(&current)
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(live.reads.Load()).To(BeEquivalentTo(len(current)))
	g.Expect(cached.reads.Load()).To(BeNumerically("<", 4*len(current)))
}

// slowPages takes its time over each list, and gives up when the caller does.
type slowPages struct {
	client.Reader
	delay time.Duration
}

func (s slowPages) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.delay):
		return s.Reader.List(ctx, list, options...)
	}
}

func TestCatchingUpGivesUpOnASlowPageAndNotOnManyPages(t *testing.T) {
	g := NewWithT(t)
	cached := holding("Machine", fleetAt("9"))
	live := holding("Machine", fleetAt("9"))
	g.Expect(catchUpWith(t, cached, slowPages{Reader: live, delay: catchUpTimeout / 2}, func() {})).To(Succeed())
	g.Expect(catchUpWith(t, cached, slowPages{Reader: live, delay: 2 * catchUpTimeout}, func() {})).To(MatchError(context.DeadlineExceeded))
}
