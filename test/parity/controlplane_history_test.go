package parity

import (
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// kcpHistory records what happens to a namespace's Machines. It watches, since a request may stand for only a moment.
type kcpHistory struct {
	t *testing.T

	mu        sync.Mutex
	creations []string
	deletions []string
	reasons   map[string][]string
	// current is each Machine's latest reason, or "" while there is no request.
	current map[string]string
}

func newKCPHistory(t *testing.T, namespace string) *kcpHistory {
	t.Helper()
	g := NewWithT(t)
	h := &kcpHistory{t: t, reasons: map[string][]string{}, current: map[string]string{}}
	machines, err := cache.New(shared.Hub.Config, cache.Options{Scheme: shared.Hub.Scheme(), DefaultNamespaces: map[string]cache.Config{namespace: {}}})
	g.Expect(err).NotTo(HaveOccurred())
	informer, err := machines.GetInformer(t.Context(), &clusterv1.Machine{})
	g.Expect(err).NotTo(HaveOccurred())
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    h.record,
		UpdateFunc: func(_, object any) { h.record(object) },
	})
	g.Expect(err).NotTo(HaveOccurred())
	stopped := make(chan error)
	go func() { stopped <- machines.Start(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })
	return h
}

func (h *kcpHistory) record(object any) {
	machine := object.(*clusterv1.Machine)
	name := machine.Name
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.creations, name) {
		h.creations = append(h.creations, name)
		h.log(name, "is created")
	}
	if !machine.DeletionTimestamp.IsZero() && !slices.Contains(h.deletions, name) {
		h.deletions = append(h.deletions, name)
		h.log(name, "is deleted")
	}
	request := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineOwnerRemediatedCondition)
	switch {
	case request == nil && h.current[name] != "":
		h.current[name] = ""
		h.log(name, "is no longer put to its owner")
	case request != nil && request.Reason != h.current[name]:
		h.current[name] = request.Reason
		h.reasons[name] = append(h.reasons[name], request.Reason)
		h.log(name, request.Reason+": "+request.Message)
	}
}

func (h *kcpHistory) log(machine, event string) {
	h.t.Log(time.Now().Format(time.TimeOnly), machine, event)
}

// created returns every Machine that there has been, in order.
func (h *kcpHistory) created() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.creations)
}

// deleted returns the Machines whose deletion has begun, in order.
func (h *kcpHistory) deleted() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.deletions)
}

// answers returns the reasons that a Machine's OwnerRemediated condition has had: the request's own, and the owner's.
func (h *kcpHistory) answers(machine string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.reasons[machine])
}
