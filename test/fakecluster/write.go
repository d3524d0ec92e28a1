package fakecluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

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

const readyAfter = 500 * time.Millisecond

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
	// creations caches the outcome of recent creations. The same objects go to every cluster, and the
	// simulator shares its cores with what it measures.
	creations = lru.New(4096)
)

// write returns the object as it is afterwards, and whether the change created it.
func (c *Cluster) write(ch change) (*object, bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.get(ch.target)
	switch {
	case before != nil && ch.method == http.MethodPost:
		return nil, false, apierrors.NewAlreadyExists(ch.groupResource(), ch.name)
	case before == nil && ch.method != http.MethodPost && ch.patchType != types.ApplyPatchType:
		return nil, false, apierrors.NewNotFound(ch.groupResource(), ch.name)
	case ch.namespaced && ch.namespace != "default" && c.get(target{resource: namespaces, name: ch.namespace}) == nil:
		return nil, false, apierrors.NewNotFound(namespaces.groupResource(), ch.namespace)
	}

	if ch.resource == nodes {
		after, err := ch.node(before)
		if err != nil {
			return nil, false, err
		}
		return c.put(after), before == nil, nil
	}

	merged, err := ch.content(before)
	if err != nil {
		return nil, false, err
	}
	changesNothing := before != nil && reflect.DeepEqual(merged, before.content)
	if changesNothing {
		return before, false, nil
	}
	after := &object{target: ch.target, content: merged}
	if ch.group == "apps" {
		c.startWorkload(before, after)
	}
	return c.put(after), before == nil, nil
}

func (ch change) content(before *object) (*content, error) {
	if before != nil {
		return ch.merge(before)
	}
	key := fmt.Sprint(ch.target, ch.method, ch.manager, string(ch.body))
	hit, _ := creations.Get(key)
	if known, ok := hit.(*content); ok {
		return known, nil
	}
	fresh, err := ch.merge(nil)
	if err == nil {
		creations.Add(key, fresh)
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
	labels := result.GetLabels()
	metadata, _ := json.Marshal(result.Object["metadata"]) // It came from JSON.
	delete(result.Object, "metadata")
	rest, _ := json.Marshal(result.Object)
	return &content{labels: labels, metadata: withoutBraces(metadata), rest: withoutBraces(rest)}, nil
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

// startWorkload stands in for the controllers and the kubelets.
func (c *Cluster) startWorkload(before, after *object) {
	after.generation = 1
	if before != nil {
		after.generation = before.generation
		after.status = before.status
		if before.rest == after.rest {
			return
		}
		after.generation++
	}
	time.AfterFunc(readyAfter, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		current := c.get(after.target)
		if current == nil || current.generation != after.generation {
			return
		}
		ready := *current
		ready.status = c.readyStatus(current)
		c.put(&ready)
	})
}

// readyStatus returns the status of a Deployment or a DaemonSet whose pods are all ready.
func (c *Cluster) readyStatus(workload *object) string {
	const (
		daemonSetStatus = `,"status":{"observedGeneration":%d,"desiredNumberScheduled":%d,"currentNumberScheduled":%[2]d,` +
			`"updatedNumberScheduled":%[2]d,"numberReady":%[2]d,"numberAvailable":%[2]d}`
		deploymentStatus = `,"status":{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,` +
			`"availableReplicas":%[2]d,"conditions":[{"type":"Available","status":"True"},` +
			`{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`
	)
	if workload.kind != "Deployment" {
		return fmt.Sprintf(daemonSetStatus, workload.generation, len(c.objects[nodes]))
	}

	var deployment struct{ Spec struct{ Replicas int } }
	deployment.Spec.Replicas = 1
	_ = json.Unmarshal(workload.json(), &deployment) // It was written here.
	return fmt.Sprintf(deploymentStatus, workload.generation, deployment.Spec.Replicas)
}
