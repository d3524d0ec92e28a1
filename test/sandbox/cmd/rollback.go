package main

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func (d *demo) rollBack(ctx context.Context) error {
	heading("A new image of the node exporter turns its nodes NotReady, which is simulated. The timeout is cut to 10s.")
	staging := d.Workload(sandbox.Fleet()[0].ObjectKey)
	breaking, stop := context.WithCancel(ctx)
	defer stop()
	go sandbox.BreakNodes(breaking, staging)
	err := kubectl(ctx, d.Hub, `patch nodeagent node-exporter --type=json -p [{"op":"add","path":"/spec/rollout/timeout","value":"10s"},`+
		`{"op":"add","path":"/spec/template/spec/containers/0/image","value":"quay.io/prometheus/node-exporter:`+sandbox.HarmfulImage+`"}]`)
	if err != nil {
		return err
	}
	fmt.Println()
	var last string
	err = testenv.Await(ctx, "the rollback", func(ctx context.Context) error {
		var agent v1alpha1.NodeAgent
		if err := d.Hub.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "node-exporter"}, &agent); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(agent.Status.Conditions, v1alpha1.ReadyCondition)
		if ready.ObservedGeneration == agent.Generation && ready.Reason != last {
			last = ready.Reason
			fmt.Printf("%s: %s\n", ready.Reason, ready.Message)
		}
		return require(last == v1alpha1.RolledBackReason, "it is "+last)
	})
	if err != nil {
		return err
	}
	fmt.Println("\nOnly staging had it. Its nodes failed their health check, and their repair waited for the rollback.")
	err = kubectl(ctx, d.Hub,
		"get clusteraddons -l "+v1alpha1.SlotLabel+"=nodeagent-node-exporter",
		"get remediations --field-selector spec.clusterName=staging "+
			"-o custom-columns=NODE:.spec.nodeName,STEPS:.spec.steps[*].action,STATE:..conditions[0].reason")
	if err != nil {
		return err
	}
	return kubectl(ctx, staging, "get nodes")
}
