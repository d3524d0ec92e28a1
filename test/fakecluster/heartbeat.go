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

// sendHeartbeats writes the status of one Node after another, evenly spread, until ctx ends.
func (c *Cluster) sendHeartbeats(ctx context.Context) {
	var due []target
	wait := rand.N(c.options.Heartbeat / 20) //nolint:gosec // It only spreads the load.
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}

		c.mu.Lock()
		wait = c.options.Heartbeat / time.Duration(max(1, len(c.objects[nodes])))
		if len(due) == 0 {
			due = slices.Collect(maps.Keys(c.objects[nodes]))
		}
		if len(due) > 0 {
			c.sendHeartbeat(due[0])
			due = due[1:]
		}
		c.mu.Unlock()
	}
}

// sendHeartbeat needs the cluster's lock.
func (c *Cluster) sendHeartbeat(t target) {
	current := c.get(t)
	if current == nil {
		return
	}
	node := new(*current.node)
	node.Status.Conditions = slices.Clone(node.Status.Conditions)
	for i := range node.Status.Conditions {
		node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
	}
	c.putNode(node)
}
