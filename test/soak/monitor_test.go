package soak

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

// monitor records broken promises that leave no trace to be found afterwards.
type monitor struct {
	mu         sync.Mutex
	violations []string
	// mostAtOnce is the most repairs that were ever under way.
	mostAtOnce int
	// writes counts Fleetwright's writes to the simulated clusters.
	writes atomic.Int64
}

func (m *monitor) addViolation(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.violations = append(m.violations, fmt.Sprintf(format, args...))
}

// checkWrite sees every write to a simulated cluster.
func (m *monitor) checkWrite(c *fakecluster.Cluster, write fakecluster.Write) {
	if write.Program == "fleetwright" {
		m.writes.Add(1)
	}
	isOurDeletion := write.Program == "fleetwright" && write.Method == http.MethodDelete
	if isOurDeletion && !mayBeDeleted(write.Name) {
		m.addViolation("%s %s was deleted in %s", write.Resource, write.Name, c.Name)
	}
}

// mayBeDeleted is true for an object that only one release has, and for a chart's stored render.
func mayBeDeleted(name string) bool {
	return strings.HasPrefix(name, "passing-") || strings.HasPrefix(name, "fleetwright-render-")
}

// watchBudget checks the budget after every change to a Remediation, until ctx ends.
func (m *monitor) watchBudget(ctx context.Context, hub client.WithWatch) {
	for ctx.Err() == nil {
		m.listAndWatch(ctx, hub)
		time.Sleep(200 * time.Millisecond)
	}
}

// listAndWatch returns when a fault breaks the connection. A watch has the changes in their order.
func (m *monitor) listAndWatch(ctx context.Context, hub client.WithWatch) {
	var list v1alpha1.RemediationList
	if err := hub.List(ctx, &list); err != nil {
		return
	}
	incidents := map[string]v1alpha1.RemediationSpec{}
	for _, incident := range list.Items {
		incidents[incident.Name] = incident.Spec
	}
	m.checkBudget(incidents)

	sinceList := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}}
	events, err := hub.Watch(ctx, &list, sinceList)
	if err != nil {
		return
	}
	for event := range events.ResultChan() {
		incident, isIncident := event.Object.(*v1alpha1.Remediation)
		if isIncident && event.Type != watch.Deleted {
			incidents[incident.Name] = incident.Spec
			m.checkBudget(incidents)
		}
	}
}

func (m *monitor) checkBudget(incidents map[string]v1alpha1.RemediationSpec) {
	// A cluster is listed once for each of its repairs.
	var clusters []string
	for _, incident := range incidents {
		if incident.RunningStep() != nil || incident.Slot == v1alpha1.SlotRepair {
			clusters = append(clusters, incident.ClusterName)
		}
	}

	exceedsTotal := len(clusters) > maxConcurrent
	exceedsOnePerCluster := sets.New(clusters...).Len() < len(clusters)
	if exceedsTotal || exceedsOnePerCluster {
		m.addViolation("the budget was exceeded, with repairs in %v", clusters)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.mostAtOnce = max(m.mostAtOnce, len(clusters))
}
