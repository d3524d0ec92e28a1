package collector

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
)

// forgetAfter is how long a node without a fault keeps its condition once it has no exporter.
const forgetAfter = 10 * time.Minute

// RunGPUs scrapes the DCGM exporters and sets GPUFault on Nodes, until ctx ends.
func RunGPUs(ctx context.Context, options Options, settings gpufault.Settings) error {
	gpufault.DefaultRules(&settings.Rules)
	selector, err := metav1.LabelSelectorAsSelector(&settings.Exporters.PodSelector)
	if err != nil {
		return errors.Wrap(err, "exporters.podSelector")
	}
	mgr, err := newManager(options, map[client.Object]cache.ByObject{
		&corev1.Pod{}: {
			Namespaces: map[string]cache.Config{settings.Exporters.Namespace: {}},
			Label:      selector,
			Transform:  trimPod,
		},
	})
	if err != nil {
		return err
	}
	scraper, err := newScraper(settings.Exporters)
	if err != nil {
		return err
	}

	r := &gpuReconciler{
		client:    mgr.GetClient(),
		marker:    newNodeMarker(mgr.GetClient(), v1alpha1.GPUFaultCondition, options.Slot),
		scraper:   scraper,
		rules:     settings.Rules,
		interval:  max(settings.Rules.Interval.Duration(), minPollInterval),
		monitored: map[string]*gpuNode{},
	}
	if err := r.setupWithManager(ctx, mgr); err != nil {
		return errors.WithStack(err)
	}
	return mgr.Start(ctx)
}

// gpuReconciler monitors the GPUs of each node that has an exporter.
type gpuReconciler struct {
	client   client.Reader
	marker   *nodeMarker
	scraper  *scraper
	rules    v1alpha1.GPUFaultRules
	interval time.Duration

	mu sync.Mutex
	// monitored is by the node's name.
	monitored map[string]*gpuNode
}

func (r *gpuReconciler) setupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	if err := addIndex(ctx, mgr, &corev1.Pod{}, nodeIndex, nodeOfPod); err != nil {
		return err
	}
	return r.marker.newController(mgr, "gpus").
		Watches(&corev1.Pod{}, enqueueNodes(func(_ context.Context, pod *corev1.Pod) []string { return nodeOfPod(pod) })).
		Complete(r)
}

func nodeOfPod(pod *corev1.Pod) []string {
	return []string{pod.Spec.NodeName}
}

// Reconcile also runs after every scrape. It reads only caches, and writes only on a change.
func (r *gpuReconciler) Reconcile(ctx context.Context, name string) (ctrl.Result, error) {
	now := time.Now()
	node := r.marker.getNode(ctx, name)
	if node == nil {
		r.stopMonitoring(name)
		return ctrl.Result{}, nil
	}

	memory, marked := node.Annotations[r.marker.memoryKey]
	hasExporter := len(r.exportersOn(ctx, name)) > 0
	state := r.stateOf(name)
	wasMonitored := state != nil && state.uid == node.UID
	if !wasMonitored && !marked && !hasExporter {
		r.stopMonitoring(name)
		return ctrl.Result{}, nil
	}

	// Emptying the annotation is how a person clears a fault without a reboot.
	memoryCleared := wasMonitored && state.memoryStored && memory == ""
	if !wasMonitored || memoryCleared {
		r.stopMonitoring(name)
		state = r.startMonitoring(node, now)
	}
	state.memoryStored = memory != ""
	if hasExporter {
		state.hadExporterAt = now
	}

	verdict := state.verdict(node, now)
	hasFault := verdict.condition.Status == corev1.ConditionTrue
	if !hasFault && now.Sub(state.hadExporterAt) > forgetAfter {
		r.stopMonitoring(name)
		return ctrl.Result{}, r.marker.clear(ctx, node)
	}
	if verdict.keepExisting {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, r.marker.set(ctx, node, verdict.condition, verdict.memory)
}

// stateOf returns the state of a monitored node, or nil.
func (r *gpuReconciler) stateOf(name string) *gpuNode {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.monitored[name]
}

// startMonitoring resumes from the memory on the Node, and starts scraping its exporter.
func (r *gpuReconciler) startMonitoring(node *corev1.Node, now time.Time) *gpuNode {
	var memory gpufault.Memory
	r.marker.readMemory(node, &memory)
	ctx, stop := context.WithCancel(r.marker.controllerCtx)
	state := &gpuNode{
		uid:           node.UID,
		stop:          stop,
		interval:      r.interval,
		hadExporterAt: now,
		judge:         gpufault.NewJudge(r.rules, memory),
		sampledAt:     now,
	}

	name := node.Name
	r.mu.Lock()
	r.monitored[name] = state
	r.mu.Unlock()

	go poll(ctx, r.interval, func(attemptCtx context.Context) {
		sample, err := r.scrape(attemptCtx, name)
		state.recordScrape(func() *corev1.Node { return r.marker.getNode(ctx, name) }, sample, err)
		r.marker.queue.Add(name)
	})
	return state
}

func (r *gpuReconciler) stopMonitoring(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state, ok := r.monitored[name]; ok {
		state.stop()
		delete(r.monitored, name)
	}
}

// exportersOn returns a node's exporter pods, the newest first.
func (r *gpuReconciler) exportersOn(ctx context.Context, node string) []corev1.Pod {
	var pods corev1.PodList
	_ = r.client.List(ctx, &pods, client.MatchingFields{nodeIndex: node}) // Listing from a filled cache does not fail.
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	return pods.Items
}

// scrape reads the newest running exporter on a node.
func (r *gpuReconciler) scrape(ctx context.Context, node string) (gpufault.Sample, error) {
	// A series's host label may also be the pod's name, or a host name that differs from the
	// Node's name. So only the name of another Node rules a series out.
	isOtherNode := map[string]bool{node: false}
	checkHost := func(host string) bool {
		if _, ok := isOtherNode[host]; !ok {
			isOtherNode[host] = r.marker.getNode(ctx, host) != nil
		}
		return isOtherNode[host]
	}

	for _, pod := range r.exportersOn(ctx, node) {
		running := pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning
		if running && pod.Status.PodIP != "" {
			return r.scraper.scrape(ctx, pod.Status.PodIP, checkHost)
		}
	}
	return nil, errors.New("none is running on the node")
}
