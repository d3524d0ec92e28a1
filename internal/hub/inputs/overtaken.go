package inputs

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rememberFor outlasts any lag of a working cache. It is not for ever, since a restored etcd brings old versions back.
const rememberFor = time.Minute

// SpareConflicts returns a client that itself refuses to write over a version that one of its own
// writes has replaced. The busier the hub, the more the cache lags and the more such writes are
// made, and each would cost the API server as much as one that succeeds.
func SpareConflicts(hub client.Client) client.Client {
	return sparingClient{hub, replaced{cache.NewExpiring()}}
}

type version struct {
	uid             types.UID
	resourceVersion string
}

// replaced has the versions that are known to be gone.
type replaced struct{ versions *cache.Expiring }

// write takes no patch for an update.
func (r replaced) write(object client.Object, patch client.Patch, send func() error) error {
	before := version{object.GetUID(), object.GetResourceVersion()}
	if _, gone := r.versions.Get(before); gone && (patch == nil || isLocked(object, patch)) {
		return apierrors.NewConflict(schema.GroupResource{Resource: fmt.Sprintf("%T", object)}, object.GetName(), errors.New("the cache has yet to see our last write"))
	}
	err := send()
	if err == nil && before.uid != "" && before.resourceVersion != "" && before.resourceVersion != object.GetResourceVersion() {
		r.versions.Set(before, nil, rememberFor)
	}
	return err
}

func isLocked(object client.Object, patch client.Patch) bool {
	data, _ := patch.Data(object) // One that cannot be made fails when it is sent.
	return bytes.Contains(data, fmt.Appendf(nil, `"resourceVersion":%q`, object.GetResourceVersion()))
}

type sparingClient struct {
	client.Client
	replaced replaced
}

func (c sparingClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return c.replaced.write(object, nil, func() error { return c.Client.Update(ctx, object, options...) })
}

func (c sparingClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.replaced.write(object, patch, func() error { return c.Client.Patch(ctx, object, patch, options...) })
}

func (c sparingClient) Status() client.SubResourceWriter {
	return sparingStatus{c.Client.Status(), c.replaced}
}

type sparingStatus struct {
	client.SubResourceWriter
	replaced replaced
}

func (s sparingStatus) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	return s.replaced.write(object, nil, func() error { return s.SubResourceWriter.Update(ctx, object, options...) })
}

func (s sparingStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.replaced.write(object, patch, func() error { return s.SubResourceWriter.Patch(ctx, object, patch, options...) })
}
