package fakecluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/lru"
)

// effect is what a change did to its object.
type effect int

const (
	unchanged effect = iota
	created
	updated
)

// change is a create, an update or a patch.
type change struct {
	target
	method, manager string
	patchType       types.PatchType
	force           bool
	// body is JSON.
	body []byte
}

var (
	typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })
	// merges caches the outcome of recent creations and applies. The same objects go to every cluster, and the
	// simulator shares its cores with what it measures.
	merges = lru.New(4096)
)

// write returns the object as it is afterwards, and what the change did to it.
func (c *Cluster) write(ch change) (*object, effect, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.get(ch.target)
	switch {
	case before != nil && ch.method == http.MethodPost:
		return nil, unchanged, apierrors.NewAlreadyExists(ch.groupResource(), ch.name)
	case before == nil && ch.method != http.MethodPost && ch.patchType != types.ApplyPatchType:
		return nil, unchanged, apierrors.NewNotFound(ch.groupResource(), ch.name)
	case ch.namespaced && ch.namespace != "default" && c.get(target{resource: namespaces, name: ch.namespace}) == nil:
		return nil, unchanged, apierrors.NewNotFound(namespaces.groupResource(), ch.namespace)
	}

	did := updated
	if before == nil {
		did = created
	}
	if ch.resource == nodes {
		after, err := ch.node(before)
		if err != nil {
			return nil, unchanged, err
		}
		return c.put(after), did, nil
	}

	merged, err := ch.content(before)
	if err != nil {
		return nil, unchanged, err
	}
	changesNothing := before != nil && reflect.DeepEqual(merged, before.content)
	if changesNothing {
		return before, unchanged, nil
	}
	after := &object{target: ch.target, content: merged}
	if ch.group == "apps" {
		c.startWorkload(before, after)
	}
	return c.put(after), did, nil
}

// mergeKey is all that the outcome of a change depends on, if it names no version.
type mergeKey struct {
	target
	method, manager, body string
	force                 bool
	before                *content
}

func (ch change) content(before *object) (*content, error) {
	key := mergeKey{target: ch.target, method: ch.method, manager: ch.manager, body: string(ch.body), force: ch.force}
	if before != nil {
		isPlainApply := ch.patchType == types.ApplyPatchType && !bytes.Contains(ch.body, []byte("resourceVersion"))
		if !isPlainApply {
			return ch.merge(before)
		}
		key.before = before.content
	}

	hit, _ := merges.Get(key)
	if known, ok := hit.(*content); ok {
		return known, nil
	}
	fresh, err := ch.merge(before)
	if err == nil {
		merges.Add(key, fresh)
	}
	return fresh, err
}

// patched returns the body, or what a patch other than an apply makes of the object.
func (ch change) patched(before *object) ([]byte, error) {
	switch ch.patchType {
	case types.MergePatchType:
		return jsonpatch.MergePatch(before.json(), ch.body)
	case types.StrategicMergePatchType:
		kind, err := scheme.Scheme.New(ch.groupKind())
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(before.json(), ch.body, kind)
	default:
		return ch.body, nil
	}
}

// written decodes what patched returns, and refuses an outdated resourceVersion.
func (ch change) written(before *object) (*unstructured.Unstructured, error) {
	text, err := ch.patched(before)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	written := &unstructured.Unstructured{}
	if err := written.UnmarshalJSON(text); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}

	version := written.GetResourceVersion()
	isOutdated := before != nil && version != "" && version != strconv.FormatInt(before.version, 10)
	if isOutdated {
		return nil, apierrors.NewConflict(ch.groupResource(), ch.name, errors.New("the object has been modified"))
	}
	written.SetNamespace(ch.namespace)
	return written, nil
}

func (ch change) merge(before *object) (*content, error) {
	written, err := ch.written(before)
	if err != nil {
		return nil, err
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(ch.groupKind())
	if before != nil {
		_ = live.UnmarshalJSON(before.json()) // It was written here.
	}
	delete(live.Object, "status")
	delete(written.Object, "status")
	var merged runtime.Object
	manager := managedfieldstest.NewFakeFieldManager(typeConverter(), ch.groupKind())
	if ch.patchType == types.ApplyPatchType {
		merged, err = manager.Apply(live, written, ch.manager, ch.force)
	} else {
		merged, err = manager.Update(live, written, ch.manager)
	}
	if err != nil {
		return nil, err
	}
	result, _ := merged.(*unstructured.Unstructured)
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(result.Object, "metadata", name)
	}
	if ch.resource == daemonSets {
		countTemplates(live, result)
	}
	labels := result.GetLabels()
	nodeName, _, _ := unstructured.NestedString(result.Object, "spec", "nodeName")
	metadata, _ := json.Marshal(result.Object["metadata"]) // It came from JSON.
	delete(result.Object, "metadata")
	rest, _ := json.Marshal(result.Object)
	return &content{labels: labels, metadata: withoutBraces(metadata), rest: withoutBraces(rest), nodeName: nodeName}, nil
}

func withoutBraces(jsonObject []byte) string {
	return string(jsonObject[1 : len(jsonObject)-1])
}

func (ch change) node(before *object) (*object, error) {
	written, err := ch.written(before)
	if err != nil {
		return nil, err
	}
	node := &corev1.Node{}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(written.Object, node)
	return nodeObject(node), errors.WithStack(err)
}
