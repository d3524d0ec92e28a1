package manager

// This file waits until the cache has what another replica has written.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	catchUpTimeout  = time.Minute
	catchUpPoll     = 50 * time.Millisecond
	catchUpPageSize = 1000
)

// handedOverKinds are what a bucket's holder writes, and what tells it what to write. Machines are
// too many to list. Repair reads a Machine from the API server before it acts on it.
func handedOverKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind("ClusterAddon"),
		v1alpha1.GroupVersion.WithKind("HostRecord"),
		v1alpha1.GroupVersion.WithKind("Remediation"),
		v1alpha1.GroupVersion.WithKind("RemediationPolicy"),
		clusterv1.GroupVersion.WithKind("Cluster"),
		clusterv1.GroupVersion.WithKind("MachineHealthCheck"),
	}
}

// catchUp compares the cache with the API server.
type catchUp struct {
	cache, live client.Reader
	scheme      *runtime.Scheme
}

// all returns once the cache has every write to the handedOverKinds that came before the call.
func (c catchUp) all(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	var group errgroup.Group
	for _, kind := range handedOverKinds() {
		group.Go(func() error { return errors.Wrapf(c.kind(ctx, kind), "waiting for the cache of %ss", kind.Kind) })
	}
	return group.Wait()
}

func (c catchUp) kind(ctx context.Context, kind schema.GroupVersionKind) error {
	listed, listVersion, err := c.liveVersions(ctx, kind)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(ctx context.Context) (bool, error) {
		cached, err := c.cachedVersions(ctx, kind)
		if err != nil {
			return false, err
		}
		for key, version := range cached {
			wanted, isListed := listed[key]
			if !isListed {
				// It was deleted before the list, unless it is newer than the list.
				wanted = listVersion
			}
			if isOlderVersion(version, wanted) {
				return false, nil
			}
		}
		return c.hasAll(ctx, kind, listed, cached)
	})
}

// hasAll reports whether the cache has each listed object that still exists.
func (c catchUp) hasAll(ctx context.Context, kind schema.GroupVersionKind, listed, cached map[client.ObjectKey]string) (bool, error) {
	for key := range listed {
		if _, isCached := cached[key]; isCached {
			continue
		}
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(kind)
		err := c.live.Get(ctx, key, object)
		if !apierrors.IsNotFound(err) {
			return false, errors.WithStack(err)
		}
	}
	return true, nil
}

// liveVersions returns the resourceVersion of each object, and of the list.
func (c catchUp) liveVersions(ctx context.Context, kind schema.GroupVersionKind) (map[client.ObjectKey]string, string, error) {
	versions := map[client.ObjectKey]string{}
	next := ""
	for {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(listKindOf(kind))
		if err := c.live.List(ctx, page, client.Limit(catchUpPageSize), client.Continue(next)); err != nil {
			return nil, "", errors.WithStack(err)
		}
		for i := range page.Items {
			versions[client.ObjectKeyFromObject(&page.Items[i])] = page.Items[i].ResourceVersion
		}
		next = page.Continue
		if next == "" {
			return versions, page.ResourceVersion, nil
		}
	}
}

func (c catchUp) cachedVersions(ctx context.Context, kind schema.GroupVersionKind) (map[client.ObjectKey]string, error) {
	empty, err := c.scheme.New(listKindOf(kind))
	if err != nil {
		return nil, errors.WithStack(err)
	}
	list, _ := empty.(client.ObjectList)
	if err := c.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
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

func listKindOf(kind schema.GroupVersionKind) schema.GroupVersionKind {
	return kind.GroupVersion().WithKind(kind.Kind + "List")
}
