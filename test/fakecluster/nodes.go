package fakecluster

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func nodeObject(node *corev1.Node) *object {
	return &object{target: target{resource: nodes, name: node.Name}, content: &content{labels: node.Labels}, node: node}
}

func (c *Cluster) putNode(node *corev1.Node) { c.put(nodeObject(node)) }

// beat writes one Node's status after another, evenly spread.
func (c *Cluster) beat(ctx context.Context) {
	var due []target
	for wait := rand.N(c.options.Heartbeat / 20); ; { //nolint:gosec // It only spreads the load.
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		c.mu.Lock()
		if wait = c.options.Heartbeat / time.Duration(max(1, len(c.objects[nodes]))); len(due) == 0 {
			due = slices.Collect(maps.Keys(c.objects[nodes]))
		}
		if len(due) > 0 {
			if current := c.get(due[0]); current != nil {
				node := new(*current.node)
				node.Status.Conditions = slices.Clone(node.Status.Conditions)
				for i := range node.Status.Conditions {
					node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
				}
				c.putNode(node)
			}
			due = due[1:]
		}
		c.mu.Unlock()
	}
}
