package manager

// This file waits until the cache has all that a bucket's previous holder can have seen or written.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

const (
	// catchUpTimeout bounds each step, and not the whole: on a slow hub, a catch-up that started again would never end.
	catchUpTimeout  = time.Minute
	catchUpPoll     = 50 * time.Millisecond
	catchUpPageSize = 1000
)

// holdersInputs returns each kind that a bucket's holder reads from the cache, in the form in which
// it is cached. The cache must have all their objects in the watched namespaces.
func holdersInputs() []client.Object {
	objects := []client.Object{
		&corev1.Namespace{},
		inputs.Metadata(v1alpha1.SourceSecret),
		&clusterv1.Cluster{},
		&clusterv1.Machine{},
		&clusterv1.MachineHealthCheck{},
		&clusterv1.MachinePool{},
		&v1alpha1.AddonRollout{},
		&v1alpha1.BMCSet{},
		&v1alpha1.ClusterAddon{},
		&v1alpha1.HostRecord{},
		&v1alpha1.Remediation{},
		&v1alpha1.RemediationPolicy{},
	}
	for _, kind := range kinds.All("") {
		objects = append(objects, kind.New())
	}
	return objects
}

// hubCache is the part of the manager's cache that a catchUp uses.
type hubCache interface {
	client.Reader
	GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error)
}

// catchUp compares the cache with the API server.
type catchUp struct {
	cache  hubCache
	live   client.Reader
	scheme *runtime.Scheme
}

// all returns once the cache has every write to the holdersInputs that came before the call.
func (c catchUp) all(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, empty := range holdersInputs() {
		group.Go(func() error {
			kind, err := apiutil.GVKForObject(empty, c.scheme)
			if err != nil {
				return errors.WithStack(err)
			}
			one := kindCatchUp{catchUp: c, kind: kind, empty: empty, listed: map[client.ObjectKey]string{}}
			return errors.Wrapf(one.run(ctx), "waiting for the cache of the kind %s", kind.Kind)
		})
	}
	return group.Wait()
}

// kindCatchUp waits until the cache of one kind is no older than one list from the API server.
// Later writes do not move that goal.
type kindCatchUp struct {
	catchUp
	kind     schema.GroupVersionKind
	empty    client.Object
	informer cache.Informer

	listVersion string
	// listed has the resourceVersion of each object in the list.
	listed map[client.ObjectKey]string
}

func (k *kindCatchUp) run(ctx context.Context) error {
	syncing, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	var err error
	k.informer, err = k.cache.GetInformer(syncing, k.empty)
	if err != nil {
		return errors.WithStack(err)
	}
	if err := k.listLive(ctx); err != nil {
		return err
	}

	// A second comparison finds the objects that the cache got meanwhile, though they are long gone.
	for !k.watchHasPassedList() {
		behind, err := k.findBehind(ctx)
		if err != nil || len(behind) == 0 {
			return err
		}
		if err := k.await(ctx, behind); err != nil {
			return err
		}
	}
	return nil
}

// watchHasPassedList spares a busy kind the comparison: a watch is in order, so an event that is
// as new as the list vouches for all objects. A cache of several namespaces has no single order.
func (k *kindCatchUp) watchHasPassedList() bool {
	single, hasOneWatch := k.informer.(interface{ GetStore() toolscache.Store })
	if !hasOneWatch {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(single.GetStore().LastStoreSyncResourceVersion(), k.listVersion)
	return err == nil && order >= 0
}

// listLive leaves the list unfinished if the watch passes it.
func (k *kindCatchUp) listLive(ctx context.Context) error {
	next := ""
	for {
		page, err := k.listPage(ctx, next)
		if err != nil {
			return err
		}
		k.listVersion = page.ResourceVersion
		for i := range page.Items {
			k.listed[client.ObjectKeyFromObject(&page.Items[i])] = page.Items[i].ResourceVersion
		}
		next = page.Continue
		if next == "" || k.watchHasPassedList() {
			return nil
		}
	}
}

func (k *kindCatchUp) listPage(ctx context.Context, next string) (*metav1.PartialObjectMetadataList, error) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	page := k.newMetadataList()
	err := k.live.List(ctx, page, client.Limit(catchUpPageSize), client.Continue(next))
	return page, errors.WithStack(err)
}

// findBehind returns the objects that the cache lacks, or has in an earlier state than the list.
func (k *kindCatchUp) findBehind(ctx context.Context) ([]client.ObjectKey, error) {
	cached, err := k.cachedVersions(ctx)
	if err != nil {
		return nil, err
	}
	var behind []client.ObjectKey
	for key, version := range cached {
		if k.isOutdated(key, version) {
			behind = append(behind, key)
		}
	}
	for key := range k.listed {
		if _, isCached := cached[key]; !isCached {
			behind = append(behind, key)
		}
	}
	return behind, nil
}

func (k *kindCatchUp) isOutdated(key client.ObjectKey, cachedVersion string) bool {
	wanted, isListed := k.listed[key]
	if !isListed {
		// It was deleted before the list, unless it is newer than the list.
		wanted = k.listVersion
	}
	return isOlderVersion(cachedVersion, wanted)
}

// await polls one object at a time, so a long wait costs no more than a short one.
func (k *kindCatchUp) await(ctx context.Context, behind []client.ObjectKey) error {
	for _, key := range behind {
		err := wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			return k.isCurrent(ctx, key)
		})
		if err != nil {
			return errors.WithStack(err)
		}
	}
	return nil
}

func (k *kindCatchUp) isCurrent(ctx context.Context, key client.ObjectKey) (bool, error) {
	if k.watchHasPassedList() {
		return true, nil
	}
	object, _ := k.empty.DeepCopyObject().(client.Object)
	err := k.cache.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
	if !apierrors.IsNotFound(err) {
		return !k.isOutdated(key, object.GetResourceVersion()), err
	}
	if _, isListed := k.listed[key]; !isListed {
		return true, nil
	}

	// This is a list because the manager may not get every kind.
	found := k.newMetadataList()
	err = k.live.List(ctx, found, client.InNamespace(key.Namespace), client.MatchingFields{metav1.ObjectNameField: key.Name})
	isDeletedSinceList := err == nil && len(found.Items) == 0
	if isDeletedSinceList {
		delete(k.listed, key)
	}
	return isDeletedSinceList, err
}

func (k *kindCatchUp) cachedVersions(ctx context.Context) (map[client.ObjectKey]string, error) {
	list, err := k.newCachedList()
	if err != nil {
		return nil, err
	}
	if err := k.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.WithStack(err)
	}

	versions := map[client.ObjectKey]string{}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(client.Object)
		versions[client.ObjectKeyFromObject(object)] = object.GetResourceVersion()
		return nil
	})
	return versions, errors.WithStack(err)
}

func (k *kindCatchUp) newCachedList() (client.ObjectList, error) {
	metadata := k.newMetadataList()
	if _, isCachedAsMetadata := k.empty.(*metav1.PartialObjectMetadata); isCachedAsMetadata {
		return metadata, nil
	}
	typed, err := k.scheme.New(metadata.GroupVersionKind())
	list, _ := typed.(client.ObjectList)
	return list, errors.WithStack(err)
}

func (k *kindCatchUp) newMetadataList() *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(k.kind.GroupVersion().WithKind(k.kind.Kind + "List"))
	return list
}
