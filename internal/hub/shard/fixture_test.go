package shard

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

var (
	errNoAnswer   = errors.New("no answer")
	leaseResource = coordinationv1.Resource("leases")
)

// hub stores Leases under optimistic locks. It runs on synctest's clock.
type hub struct {
	*WithT
	t        *testing.T
	replicas []*replica

	mu      sync.Mutex
	version int
	leases  map[string]*coordinationv1.Lease
	// forbidden has the requests that are refused, each a verb and the start of a Lease's name.
	forbidden []string
}

func withHub(t *testing.T, test func(*hub)) {
	synctest.Test(t, func(t *testing.T) {
		h := &hub{WithT: NewWithT(t), t: t, leases: map[string]*coordinationv1.Lease{}}
		h.setLeader("somebody" + LeaderSuffix)
		test(h)
	})
}

func (h *hub) setLeader(identity string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.store(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.LeaseName}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &identity}})
}

func (h *hub) forbid(requests ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.forbidden = requests
}

// authorize refuses a forbidden request. The caller holds the lock.
func (h *hub) authorize(verb, name string) error {
	for _, request := range h.forbidden {
		if strings.HasPrefix(verb+" "+name, request) {
			return apierrors.NewForbidden(leaseResource, name, nil)
		}
	}
	return nil
}

func (h *hub) store(lease *coordinationv1.Lease) {
	h.version++
	stored := lease.DeepCopy()
	stored.ResourceVersion = strconv.Itoa(h.version)
	h.leases[lease.Name] = stored
}

func (h *hub) replicaLeases() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var names []string
	for name, lease := range h.leases {
		if IsReplicaLease(lease) {
			names = append(names, name)
		}
	}
	return names
}

// run lets time pass, and checks all the while that no bucket has two holders.
func (h *hub) run(length time.Duration) {
	h.t.Helper()
	const step = 100 * time.Millisecond
	for range length / step {
		time.Sleep(step)
		synctest.Wait()
		var held Set
		for _, r := range h.replicas {
			if held&r.held() != 0 {
				h.t.Fatalf("the buckets %b have two holders", held&r.held())
			}
			held |= r.held()
		}
	}
}

func (h *hub) shares() []int {
	var shares []int
	for _, r := range h.replicas {
		shares = append(shares, r.held().Len())
	}
	return shares
}

// replica is a running Shards, and its link to the hub.
type replica struct {
	*Shards
	coordinationclient.LeaseInterface
	hub  *hub
	stop context.CancelFunc
	// isCutOff fails each request. losesAnswers fails each write after it has been stored.
	isCutOff, losesAnswers, isCacheBehind atomic.Bool

	// catchUpTime is how long a catch-up takes.
	catchUpTime atomic.Int64
	// catchUps counts those that have begun, and catchingUp those that are under way.
	catchUps, catchingUp atomic.Int32
}

func (h *hub) start() *replica {
	r := &replica{hub: h}
	r.Shards = New(Options{Leases: r, Timing: DefaultTiming(), CatchUp: func(ctx context.Context) error {
		r.catchUps.Add(1)
		r.catchingUp.Add(1)
		defer r.catchingUp.Add(-1)
		sleep(ctx, time.Duration(r.catchUpTime.Load()))
		if r.isCacheBehind.Load() {
			return errNoAnswer
		}
		return nil
	}})
	ctx, stop := context.WithCancel(h.t.Context())
	r.stop = stop
	stopped := make(chan error, 1)
	go func() { stopped <- r.Start(ctx) }()
	h.t.Cleanup(func() { h.Expect(<-stopped).To(Succeed()) })
	h.replicas = append(h.replicas, r)
	return r
}

// aCluster returns a cluster that the replica holds.
func (r *replica) aCluster() client.ObjectKey {
	r.hub.Expect(r.held()).NotTo(BeZero())
	for i := 0; ; i++ {
		cluster := client.ObjectKey{Namespace: "default", Name: fmt.Sprint("c", i)}
		if r.Holds(cluster) {
			return cluster
		}
	}
}

// write calls change with the stored Lease of this name, or nil.
func (r *replica) write(verb, name string, change func(stored *coordinationv1.Lease) error) error {
	if r.isCutOff.Load() {
		return errNoAnswer
	}
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	if err := r.hub.authorize(verb, name); err != nil {
		return err
	}
	err := change(r.hub.leases[name])
	if r.losesAnswers.Load() {
		return errNoAnswer
	}
	return err
}

func (r *replica) Create(_ context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return lease, r.write("create", lease.Name, func(stored *coordinationv1.Lease) error {
		if stored != nil {
			return apierrors.NewAlreadyExists(leaseResource, lease.Name)
		}
		r.hub.store(lease)
		return nil
	})
}

func (r *replica) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return lease, r.write("update", lease.Name, func(stored *coordinationv1.Lease) error {
		if stored == nil || stored.ResourceVersion != lease.ResourceVersion {
			return apierrors.NewConflict(leaseResource, lease.Name, nil)
		}
		r.hub.store(lease)
		return nil
	})
}

func (r *replica) Patch(_ context.Context, name string, _ types.PatchType, _ []byte, _ metav1.PatchOptions, _ ...string) (*coordinationv1.Lease, error) {
	return nil, r.write("patch", name, func(stored *coordinationv1.Lease) error {
		if stored == nil {
			return apierrors.NewNotFound(leaseResource, name)
		}
		r.hub.store(stored)
		return nil
	})
}

func (r *replica) Delete(_ context.Context, name string, options metav1.DeleteOptions) error {
	return r.write("delete", name, func(stored *coordinationv1.Lease) error {
		if stored == nil {
			return apierrors.NewNotFound(leaseResource, name)
		}
		if options.Preconditions != nil && *options.Preconditions.ResourceVersion != stored.ResourceVersion {
			return apierrors.NewConflict(leaseResource, name, nil)
		}
		delete(r.hub.leases, name)
		return nil
	})
}

func (r *replica) List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	if r.isCutOff.Load() {
		return nil, errNoAnswer
	}
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	if err := r.hub.authorize("list", ""); err != nil {
		return nil, err
	}
	list := &coordinationv1.LeaseList{}
	for _, lease := range r.hub.leases {
		list.Items = append(list.Items, *lease.DeepCopy())
	}
	return list, nil
}

// Watch fails, since the protocol must work without one.
func (*replica) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return nil, errNoAnswer
}
