package sandbox

import (
	"context"
	_ "embed"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FailedLabel keeps the simulated kubelet from bringing its Node back.
const FailedLabel = "sandbox.fleetwright.dev/failed"

//go:embed kwok.yaml
var kwokStages []byte

// StartWorkload starts an API server with a controller manager, a scheduler
// and simulated kubelets.
func (s *Sandbox) StartWorkload(ctx context.Context, name string) (*APIServer, error) {
	server, err := s.StartAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}
	// The long grace keeps Nodes Ready while a build starves the machine.
	if err := s.startControllerManager(server, "--node-monitor-grace-period=10m"); err != nil {
		return nil, err
	}
	if err := server.runBeside("scheduler", "kube-scheduler", "--secure-port=0", "--leader-elect=false"); err != nil {
		return nil, err
	}
	stages := s.path("state", name+"-kwok.yaml")
	if err := os.WriteFile(stages, kwokStages, 0o600); err != nil {
		return nil, err
	}
	return server, server.runBeside("kwok", "kwok", "--config="+stages, "--manage-all-nodes", "--node-lease-duration-seconds=40")
}

// FailNode turns a Node NotReady, and keeps it so.
func FailNode(ctx context.Context, workload client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := workload.Patch(ctx, node, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+FailedLabel+`":"true"}}}`))); err != nil {
		return err
	}
	return SetNodeCondition(ctx, workload, name, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", Message: "Failed on request", LastTransitionTime: metav1.Now(),
	})
}

// FailPods turns the pods on a Node unready, and keeps them so, as a dead kubelet would.
func FailPods(ctx context.Context, workload client.Client, node string) error {
	var pods corev1.PodList
	if err := workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return err
	}
	patch := `{"metadata":{"labels":{"` + FailedLabel + `":"true"}},"status":{"conditions":[{"type":"Ready","status":"False"}]}}`
	for i := range pods.Items {
		if err := workload.Status().Patch(ctx, &pods.Items[i], client.RawPatch(types.StrategicMergePatchType, []byte(patch))); err != nil {
			return err
		}
	}
	return nil
}

// RecoverNode undoes FailNode.
func RecoverNode(ctx context.Context, workload client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := workload.Patch(ctx, node, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+FailedLabel+`":null}}}`))); err != nil {
		return err
	}
	return SetNodeCondition(ctx, workload, name, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now(),
	})
}

// SetNodeCondition writes one condition of a Node and leaves the others.
func SetNodeCondition(ctx context.Context, workload client.Client, name string, condition corev1.NodeCondition) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	before := client.StrategicMergeFrom(node.DeepCopy())
	condition.LastHeartbeatTime = metav1.Now()
	node.Status.Conditions = []corev1.NodeCondition{condition}
	return workload.Status().Patch(ctx, node, before)
}
