package waves

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// AlreadyDown names the nodes whose failure no add-on is to answer for. They are the nodes that
// were down before the change or, with no change, all nodes that are down.
//
// A node that waits for its network plugin is not among them, since the add-on may be that
// plugin. Neither is any node of a cluster in which no node is up.
func AlreadyDown(nodes []*corev1.Node, change *v1alpha1.Change) sets.Set[string] {
	down := sets.New[string]()
	anyUp := false
	for _, node := range nodes {
		for _, condition := range node.Status.Conditions {
			if condition.Type != corev1.NodeReady {
				continue
			}
			wasBeforeChange := change == nil || condition.LastTransitionTime.Before(&change.UnsettledSince)
			switch {
			case condition.Status == corev1.ConditionTrue:
				anyUp = true
			case wasBeforeChange && condition.Message != names.NoNetworkPlugin:
				down.Insert(node.Name)
			}
		}
	}
	if !anyUp {
		return nil
	}
	return down
}
