package fakecluster

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/lru"
)

// roll is how far a DaemonSet has come with its template. It is never changed. Every Node gets a pod,
// in the order of their names.
type roll struct {
	template, oldTemplate *podTemplate
	nodes                 int
	// atOnce is how many pods may be starting.
	atOnce int
	// done counts the ready pods of the template.
	done int
}

// podTemplate is a DaemonSet's template, with its number.
type podTemplate struct {
	*corev1.PodTemplateSpec
	generation string
}

func (r *roll) starting() int { return min(r.atOnce, r.nodes-r.done) }

func (r *roll) status(generation int64) string {
	const status = `,"status":{"observedGeneration":%d,"desiredNumberScheduled":%d,"currentNumberScheduled":%[2]d,` +
		`"numberMisscheduled":0,"updatedNumberScheduled":%d,"numberReady":%d,"numberAvailable":%[4]d,"numberUnavailable":%d}`
	starting := r.starting()
	return fmt.Sprintf(status, generation, r.nodes, r.done+starting, r.nodes-starting, starting)
}

// countTemplates numbers a DaemonSet's templates in an annotation, as the API server does.
func countTemplates(before, after *unstructured.Unstructured) {
	oldTemplate, _, _ := unstructured.NestedFieldNoCopy(before.Object, "spec", "template")
	newTemplate, _, _ := unstructured.NestedFieldNoCopy(after.Object, "spec", "template")
	count, _ := strconv.Atoi(before.GetAnnotations()[appsv1.DeprecatedTemplateGeneration])
	if !reflect.DeepEqual(oldTemplate, newTemplate) {
		count++
	}
	after.SetAnnotations(labels.Merge(after.GetAnnotations(), labels.Set{appsv1.DeprecatedTemplateGeneration: strconv.Itoa(count)}))
}

// decodedDaemonSets caches DaemonSets by their content, which clusters share.
var decodedDaemonSets = lru.New(1024)

func decodeDaemonSet(of *content) *appsv1.DaemonSet {
	hit, _ := decodedDaemonSets.Get(of)
	if known, ok := hit.(*appsv1.DaemonSet); ok {
		return known
	}
	daemonSet := &appsv1.DaemonSet{}
	_ = json.Unmarshal(fmt.Appendf(nil, `{"metadata":{%s},%s}`, of.metadata, of.rest), daemonSet) // Nothing is validated.
	decodedDaemonSets.Add(of, daemonSet)
	return daemonSet
}

// newRoll starts all pods of a new DaemonSet at once, and those of a changed template by maxUnavailable.
func newRoll(daemonSet *object, nodeCount int) roll {
	decoded := decodeDaemonSet(daemonSet.content)
	spec := &decoded.Spec
	template := &podTemplate{PodTemplateSpec: &spec.Template, generation: decoded.Annotations[appsv1.DeprecatedTemplateGeneration]}
	previous := daemonSet.roll
	switch {
	case previous == nil:
		return roll{template: template, nodes: nodeCount, atOnce: max(1, nodeCount)}
	case previous.template.generation == template.generation:
		return *previous
	default:
		return roll{template: template, oldTemplate: previous.template, nodes: nodeCount, atOnce: maxUnavailable(spec, nodeCount)}
	}
}

func maxUnavailable(spec *appsv1.DaemonSetSpec, nodeCount int) int {
	update := spec.UpdateStrategy.RollingUpdate
	if update == nil {
		return 1
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, nodeCount, true) // It is 0 if absent.
	return max(1, count)
}

// rollDaemonSet writes one status when the first pods start, and one as each pod becomes ready.
// Pods that start together become ready at even intervals.
func (c *Cluster) rollDaemonSet(daemonSet *object) {
	var progress roll
	record := func(next *object) {
		next.roll = new(progress)
		next.status = progress.status(next.generation)
	}
	isCurrent := c.updateStatus(daemonSet, func(next *object) {
		progress = newRoll(next, len(c.objects[nodes]))
		record(next)
	})

	due := time.Now()
	for isCurrent && progress.done < progress.nodes {
		due = due.Add(c.options.PodTime / time.Duration(min(progress.atOnce, progress.nodes)))
		time.Sleep(time.Until(due))
		progress.done++
		isCurrent = c.updateStatus(daemonSet, record)
	}
}
