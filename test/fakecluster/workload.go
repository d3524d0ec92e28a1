package fakecluster

import (
	"encoding/json"
	"fmt"
	"time"
)

// This file stands in for the workload controllers and the kubelets.

const deploymentReadyAfter = 500 * time.Millisecond

// startWorkload gives a new version of a workload its generation, and acts on a changed spec.
func (c *Cluster) startWorkload(before, after *object) {
	after.generation = 1
	if before != nil {
		after.generation = before.generation
		after.status = before.status
		after.roll = before.roll
		if before.rest == after.rest {
			return
		}
		after.generation++
	}

	if after.resource == daemonSets {
		go c.rollDaemonSet(after)
		return
	}
	time.AfterFunc(deploymentReadyAfter, func() {
		c.updateStatus(after, func(next *object) { next.status = readyDeploymentStatus(next) })
	})
}

// updateStatus stores a changed copy of a workload. It reports false if the workload is gone, or has a newer spec.
func (c *Cluster) updateStatus(workload *object, change func(next *object)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.get(workload.target)
	isCurrent := current != nil && current.uid == workload.uid && current.generation == workload.generation
	if !isCurrent {
		return false
	}

	next := *current
	change(&next)
	c.put(&next)
	return true
}

func readyDeploymentStatus(workload *object) string {
	const status = `,"status":{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,` +
		`"availableReplicas":%[2]d,"conditions":[{"type":"Available","status":"True"},` +
		`{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`

	var deployment struct{ Spec struct{ Replicas int } }
	deployment.Spec.Replicas = 1
	_ = json.Unmarshal(workload.json(), &deployment) // It was written here.
	return fmt.Sprintf(status, workload.generation, deployment.Spec.Replicas)
}
