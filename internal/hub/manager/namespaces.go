package manager

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watchedNamespaces returns the namespaces to watch, or nil for all namespaces.
func (o *Options) watchedNamespaces() map[string]cache.Config {
	if o.watchNamespace == "" {
		return nil
	}
	return map[string]cache.Config{o.watchNamespace: {}, o.Namespace: {}}
}

// namespacedManager is a manager whose live lists cover the same namespaces as its cache.
// The repair budget would otherwise act on the Remediations of all namespaces.
type namespacedManager struct {
	ctrl.Manager
	namespaces map[string]cache.Config
}

func (m namespacedManager) GetAPIReader() client.Reader {
	return namespacedReader{Reader: m.Manager.GetAPIReader(), namespaces: m.namespaces}
}

// namespacedReader drops the objects of other namespaces from every list.
type namespacedReader struct {
	client.Reader
	namespaces map[string]cache.Config
}

func (r namespacedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.Reader.List(ctx, list, options...); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return errors.WithStack(err)
	}

	items = slices.DeleteFunc(items, func(item runtime.Object) bool {
		object, _ := item.(client.Object)
		_, watched := r.namespaces[object.GetNamespace()]
		isClusterScoped := object.GetNamespace() == ""
		return !watched && !isClusterScoped
	})
	return errors.WithStack(meta.SetList(list, items))
}
