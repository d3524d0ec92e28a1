package collector

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

// forgetAfter is how long a node without a fault keeps its condition once it has no exporter.
const forgetAfter = 10 * time.Minute

// RunGPUs scrapes the DCGM exporters and writes GPUFault, until ctx ends.
func RunGPUs(ctx context.Context, o Options, settings gpufault.Settings) error {
	gpufault.DefaultRules(&settings.Rules)
	selector, err := metav1.LabelSelectorAsSelector(&settings.Exporters.PodSelector)
	if err != nil {
		return errors.Wrap(err, "exporters.podSelector")
	}
	mgr, err := newManager(o, map[client.Object]cache.ByObject{
		&corev1.Pod{}: {Namespaces: map[string]cache.Config{settings.Exporters.Namespace: {}}, Label: selector, Transform: trimPod},
	})
	if err != nil {
		return err
	}
	r := &gpuReconciler{
		byNode: byNode{client: mgr.GetClient(), kind: v1alpha1.GPUFaultCondition, memoryKey: names.ConditionMemory(o.Slot)},
		rules:  settings.Rules, interval: max(settings.Rules.Interval.Duration(), time.Second),
	}
	if r.scraper, err = newScraper(settings.Exporters); err != nil {
		return err
	}
	err = mgr.GetCache().IndexField(ctx, &corev1.Pod{}, nodeIndex, func(object client.Object) []string {
		pod, _ := object.(*corev1.Pod)
		return []string{pod.Spec.NodeName}
	})
	if err == nil {
		err = r.controller(mgr, "gpus").Watches(&corev1.Pod{}, enqueue(func(_ context.Context, pod *corev1.Pod) []string { return []string{pod.Spec.NodeName} })).Complete(r)
	}
	if err != nil {
		return errors.WithStack(err)
	}
	return mgr.Start(ctx)
}

type gpuReconciler struct {
	byNode
	rules    v1alpha1.GPUFaultRules
	interval time.Duration
	scraper  *scraper
	// watched has a *gpuNode for each node's name.
	watched sync.Map
}

// gpuNode is one node whose GPUs are watched.
type gpuNode struct {
	uid  types.UID
	stop context.CancelFunc

	mu    sync.Mutex
	judge *gpufault.Judge
	// stored is true once the Node has been seen with the memory.
	stored bool
	// heardAt is the time of the last sample, or that at which watching began.
	heardAt, hadExporterAt time.Time
	heard                  bool
	problem                string
}

// Reconcile runs after every scrape too. It reads only caches, and writes only on a change.
func (r *gpuReconciler) Reconcile(ctx context.Context, name string) (ctrl.Result, error) {
	node, now := r.node(ctx, name), time.Now()
	var ours, stored bool
	if node != nil {
		_, ours = node.Annotations[r.memoryKey]
		stored = node.Annotations[r.memoryKey] != ""
	}
	loaded, _ := r.watched.Load(name)
	w, _ := loaded.(*gpuNode)
	// Emptying the annotation is how a person clears a fault without a reboot.
	if w != nil && (node == nil || node.UID != w.uid || w.stored && !stored) {
		r.forget(name, w)
		ours, w = ours || node != nil && node.UID == w.uid, nil
	}
	exporters := r.exportersOn(ctx, name)
	if node == nil || w == nil && !ours && len(exporters) == 0 {
		return ctrl.Result{}, nil
	}
	if w == nil {
		w = r.watch(node, now)
	}
	if w.stored = stored; len(exporters) > 0 {
		w.hadExporterAt = now
	}
	condition, memory, decided := r.verdict(w, node, now)
	if condition.Status != corev1.ConditionTrue && now.Sub(w.hadExporterAt) > forgetAfter {
		r.forget(name, w)
		return ctrl.Result{}, r.unmark(ctx, node)
	} else if !decided {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, r.mark(ctx, node, condition, memory)
}

func (r *gpuReconciler) verdict(w *gpuNode, node *corev1.Node, now time.Time) (_ corev1.NodeCondition, memory json.RawMessage, decided bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	noteBoot(w.judge, node, now)
	var blindness string
	fresh := isFresh(w.heardAt, r.interval, now)
	if !fresh || !w.heard {
		blindness = cmp.Or(w.problem, "it has yet to be scraped")
	}
	condition := w.judge.Verdict(blindness, now)
	memory, _ = json.Marshal(w.judge.Memory()) // Its numbers are finite.
	// After a restart, what is written stands for as long as a sample would have lasted.
	return condition, memory, w.heard || !fresh || condition.Reason != v1alpha1.NoDataReason || conditionOf(node, r.kind).Status == "" || !w.judge.Memory().Judged
}

func noteBoot(judge *gpufault.Judge, node *corev1.Node, now time.Time) {
	estimate := cmp.Or(conditionOf(node, corev1.NodeReady).LastTransitionTime, node.CreationTimestamp).Time
	// A node's clock can be ahead.
	if estimate.After(now) {
		estimate = now
	}
	judge.Boot(node.Status.NodeInfo.BootID, estimate, now)
}

func (r *gpuReconciler) watch(node *corev1.Node, now time.Time) *gpuNode {
	var memory gpufault.Memory
	r.recall(node, &memory)
	ctx, stop := context.WithCancel(r.ctx)
	w, name := &gpuNode{uid: node.UID, stop: stop, judge: gpufault.NewJudge(r.rules, memory), heardAt: now, hadExporterAt: now}, node.Name
	r.watched.Store(name, w)
	go poll(ctx, r.interval, func(attempt context.Context) {
		defer r.queue.Add(name)
		sample, err := r.scrape(attempt, name)
		w.mu.Lock()
		defer w.mu.Unlock()
		now := time.Now()
		if node := r.node(ctx, name); node != nil {
			noteBoot(w.judge, node, now)
		}
		if w.judge.Observe(sample, now); err == nil {
			w.heard, w.heardAt = true, now
		} else {
			w.problem = err.Error()
		}
	})
	return w
}

func (r *gpuReconciler) forget(name string, w *gpuNode) {
	w.stop()
	r.watched.Delete(name)
}

// exportersOn returns a node's exporters, the newest first.
func (r *gpuReconciler) exportersOn(ctx context.Context, node string) []corev1.Pod {
	var pods corev1.PodList
	_ = r.client.List(ctx, &pods, client.MatchingFields{nodeIndex: node}) // The cache has been filled.
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods.Items
}

func (r *gpuReconciler) scrape(ctx context.Context, node string) (gpufault.Sample, error) {
	for _, pod := range r.exportersOn(ctx, node) {
		if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != "" {
			// The host label may also be the pod's name, or the host's own idea of its name.
			isOther := map[string]bool{node: false}
			return r.scraper.scrape(ctx, pod.Status.PodIP, func(host string) bool {
				if _, known := isOther[host]; !known {
					isOther[host] = r.node(ctx, host) != nil
				}
				return isOther[host]
			})
		}
	}
	return nil, errors.New("none is running on the node")
}
