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

// namespaces returns those to watch, or nil for all.
func (o *Options) namespaces() map[string]cache.Config {
	if o.watchNamespace == "" {
		return nil
	}
	return map[string]cache.Config{o.watchNamespace: {}, o.Namespace: {}}
}

// confined is a manager whose live lists cover the same namespaces as its cache.
// Admission would otherwise act on the incidents of all.
type confined struct {
	ctrl.Manager
	namespaces map[string]cache.Config
}

func (c confined) GetAPIReader() client.Reader {
	return confinedReader{c.Manager.GetAPIReader(), c.namespaces}
}

type confinedReader struct {
	client.Reader
	namespaces map[string]cache.Config
}

func (r confinedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.Reader.List(ctx, list, options...); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(meta.SetList(list, slices.DeleteFunc(items, func(item runtime.Object) bool {
		object, _ := item.(client.Object)
		_, watched := r.namespaces[object.GetNamespace()]
		return !watched
	})))
}
