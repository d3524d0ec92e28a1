// Package memoryhub is a management cluster in memory, for benchmarks of whole reconciles. Reads go
// through controller-runtime's own cache, so they cost what they cost the manager. Nothing is dialled.
package memoryhub

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// Hub is a client whose writes go straight into its cache. It validates nothing and finds no conflicts.
type Hub struct {
	// Client is nil. It stands for the methods that no benchmark needs.
	client.Client
	Cache cache.Cache
	Clock *clocktesting.FakeClock
	// DropWrites keeps the objects as they are, so that each reconcile has the same work.
	DropWrites bool
	// Writes counts the writes, dropped or not.
	Writes atomic.Int64

	tb testing.TB
}

// New returns a hub that has only the manager's Namespace.
func New(tb testing.TB) *Hub {
	tb.Helper()
	scheme := inputs.NewScheme()
	objects, err := cache.New(&rest.Config{Host: "127.0.0.1:1"}, cache.Options{
		HTTPClient:  &http.Client{},
		Scheme:      scheme,
		Mapper:      testrestmapper.TestOnlyStaticRESTMapper(scheme),
		NewInformer: newIdleInformer,
	})
	h := &Hub{Cache: objects, Clock: clocktesting.NewFakeClock(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)), tb: tb}
	h.Must(err)

	go func() { _ = objects.Start(tb.Context()) }() // It fails only if it is started twice.
	objects.WaitForCacheSync(tb.Context())
	h.Add(namespace(ManagerNamespace))
	return h
}

// Must ends the benchmark if there is an error.
func (h *Hub) Must(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}

// Get implements client.Reader.
func (h *Hub) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return h.Cache.Get(ctx, key, object, options...)
}

// List implements client.Reader.
func (h *Hub) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return h.Cache.List(ctx, list, options...)
}

// idleInformer neither lists nor watches. The Hub fills its store.
type idleInformer struct{ toolscache.SharedIndexInformer }

func newIdleInformer(source toolscache.ListerWatcher, kind runtime.Object, _ time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	return idleInformer{toolscache.NewSharedIndexInformer(source, kind, 0, indexers)}
}

func (idleInformer) Run(<-chan struct{})            {}
func (idleInformer) RunWithContext(context.Context) {}
func (idleInformer) HasSynced() bool                { return true }
