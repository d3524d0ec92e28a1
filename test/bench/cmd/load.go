package main

// This file puts a simulated fleet's objects on the hub as stock would have left
// them. On two cores, stock itself would need the better part of an hour.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// dismissStock stops it, and lets the hub do without its webhooks.
func dismissStock(ctx context.Context, s *sandbox.Sandbox) error {
	s.StopClusterAPI()
	for _, kind := range []client.Object{&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}} {
		if err := s.Hub.DeleteAllOf(ctx, kind, client.HasLabels{clusterv1.ProviderNameLabel}); err != nil {
			return errors.WithStack(err)
		}
	}
	var crds apiextensionsv1.CustomResourceDefinitionList
	err := s.Hub.List(ctx, &crds, client.HasLabels{clusterv1.ProviderNameLabel})
	for _, crd := range crds.Items {
		if err == nil {
			err = changeCRD(ctx, s, crd.Name, func(spec *apiextensionsv1.CustomResourceDefinitionSpec) {
				spec.Conversion, spec.Versions = nil, slices.DeleteFunc(spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return !version.Storage })
			})
		}
	}
	return errors.WithStack(err)
}

func changeCRD(ctx context.Context, s *sandbox.Sandbox, name string, change func(*apiextensionsv1.CustomResourceDefinitionSpec)) error {
	return sandbox.Await(ctx, name, func(ctx context.Context) error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := s.Hub.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
			return err
		}
		change(&crd.Spec)
		return s.Hub.Update(ctx, &crd)
	})
}

// withStatus has a kind's objects created with their status, in one request each.
func withStatus(ctx context.Context, s *sandbox.Sandbox, plural string, count int, objects func(int) []client.Object) error {
	set := func(subresources *apiextensionsv1.CustomResourceSubresources) error {
		err := changeCRD(ctx, s, plural+".cluster.x-k8s.io", func(spec *apiextensionsv1.CustomResourceDefinitionSpec) { spec.Versions[0].Subresources = subresources })
		if err != nil {
			return err
		}
		return sleep(ctx, 2*time.Second)
	}
	if err := set(nil); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error {
			for _, object := range objects(i) {
				if err := s.Hub.Create(groupCtx, object); err != nil {
					return errors.WithStack(err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return set(&apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}})
}

func metaIn(cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster}}
}

func allTrue(kinds ...string) (conditions []metav1.Condition) {
	for _, kind := range kinds {
		conditions = append(conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: kind, LastTransitionTime: metav1.Now()})
	}
	return conditions
}

func clusterObjects(simulated *fakecluster.Cluster) []client.Object {
	name := simulated.Name
	cluster := &clusterv1.Cluster{ObjectMeta: metaIn(name, name)}
	cluster.Labels["bench"] = "timed"
	cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infra.GroupVersion.Group, Kind: "SandboxCluster", Name: name}
	cluster.Status.Conditions = allTrue(clusterv1.ClusterInfrastructureReadyCondition, clusterv1.ClusterControlPlaneInitializedCondition)
	return []client.Object{
		&corev1.Secret{ObjectMeta: metaIn(name, name+"-kubeconfig"), Type: clusterv1.ClusterSecretType, Data: map[string][]byte{"value": sandbox.Kubeconfig(simulated.Config())}},
		&infra.SandboxCluster{ObjectMeta: metaIn(name, name)}, cluster,
	}
}

func nodeName(cluster string, i int) string { return fmt.Sprint(cluster, "-node-", i) }

// machine has as many conditions as a real one. It has no owner, so nothing replaces it.
func machine(cluster string, i int) *clusterv1.Machine {
	node := fakecluster.NewNode(nodeName(cluster, i))
	m := &clusterv1.Machine{ObjectMeta: metaIn(cluster, node.Name), Spec: clusterv1.MachineSpec{
		ClusterName: cluster, Version: "v1.34.3", ProviderID: node.Spec.ProviderID, Bootstrap: clusterv1.Bootstrap{DataSecretName: &node.Name},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infra.GroupVersion.Group, Kind: "SandboxMachine", Name: node.Name},
	}}
	m.Labels[clusterv1.MachineDeploymentNameLabel], m.Labels[clusterv1.MachineSetNameLabel] = cluster+"-workers", cluster+"-workers-x7k2p"
	m.Status = clusterv1.MachineStatus{
		NodeRef: clusterv1.MachineNodeReference{Name: node.Name}, NodeInfo: &node.Status.NodeInfo, Phase: string(clusterv1.MachinePhaseRunning),
		Addresses:  clusterv1.MachineAddresses{{Type: clusterv1.MachineInternalIP, Address: "127.0.0.1"}, {Type: clusterv1.MachineHostName, Address: node.Name}},
		Conditions: allTrue("Available", "Ready", "UpToDate", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady"),
	}
	m.Generation = 1 // The verdict names it.
	capi.MarkHealthy(m)
	return m
}

// healthCheck has stock's answer to a claim already.
func healthCheck(cluster string) *clusterv1.MachineHealthCheck {
	check := &clusterv1.MachineHealthCheck{ObjectMeta: metaIn(cluster, cluster), Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: cluster, Selector: metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.MachineDeploymentNameLabel: cluster + "-workers"}},
		Checks: clusterv1.MachineHealthCheckChecks{UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
		}},
	}}
	check.Status.Conditions = allTrue(clusterv1.PausedCondition)
	return check
}
