package main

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
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// This file puts a simulated fleet's objects on the hub as Cluster API's controllers would have
// left them. On two cores, those controllers would need most of an hour.

// stopClusterAPI stops its controllers, and lets the hub do without its webhooks.
func stopClusterAPI(ctx context.Context, s *sandbox.Sandbox) error {
	s.StopClusterAPI()

	ofClusterAPI := client.HasLabels{clusterv1.ProviderNameLabel}
	for _, kind := range []client.Object{&admissionv1.ValidatingWebhookConfiguration{}, &admissionv1.MutatingWebhookConfiguration{}} {
		if err := s.Hub.DeleteAllOf(ctx, kind, ofClusterAPI); err != nil {
			return errors.WithStack(err)
		}
	}

	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := s.Hub.List(ctx, &crds, ofClusterAPI); err != nil {
		return errors.WithStack(err)
	}
	for _, crd := range crds.Items {
		if err := changeCRD(ctx, s, crd.Name, keepOnlyStorageVersion); err != nil {
			return err
		}
	}
	return nil
}

func keepOnlyStorageVersion(spec *apiextensionsv1.CustomResourceDefinitionSpec) {
	spec.Conversion = nil
	spec.Versions = slices.DeleteFunc(spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return !version.Storage
	})
}

func changeCRD(ctx context.Context, s *sandbox.Sandbox, name string, change func(*apiextensionsv1.CustomResourceDefinitionSpec)) error {
	return testenv.Await(ctx, name, func(ctx context.Context) error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := s.Hub.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
			return err
		}
		change(&crd.Spec)
		return s.Hub.Update(ctx, &crd)
	})
}

// createWithStatus creates objects together with their status, in one request each. To allow
// that, it takes the status subresource out of the kinds' CRDs for a while.
func createWithStatus(ctx context.Context, s *sandbox.Sandbox, plurals []string, count int, objects func(int) []client.Object) error {
	if err := setSubresources(ctx, s, plurals, nil); err != nil {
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

	status := &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	return setSubresources(ctx, s, plurals, status)
}

func setSubresources(ctx context.Context, s *sandbox.Sandbox, plurals []string, subresources *apiextensionsv1.CustomResourceSubresources) error {
	for _, plural := range plurals {
		err := changeCRD(ctx, s, plural+".cluster.x-k8s.io", func(spec *apiextensionsv1.CustomResourceDefinitionSpec) {
			spec.Versions[0].Subresources = subresources
		})
		if err != nil {
			return err
		}
	}

	// The API server takes a moment to serve the changed CRD.
	return sleep(ctx, 2*time.Second)
}

func metaIn(cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace,
		Name:      name,
		Labels:    map[string]string{clusterv1.ClusterNameLabel: cluster},
	}
}

func infrastructureRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infra.GroupVersion.Group, Kind: kind, Name: name}
}

func trueConditions(conditionTypes ...string) []metav1.Condition {
	var all []metav1.Condition
	for _, conditionType := range conditionTypes {
		all = append(all, metav1.Condition{
			Type:               conditionType,
			Status:             metav1.ConditionTrue,
			Reason:             conditionType,
			LastTransitionTime: metav1.Now(),
		})
	}
	return all
}

func clusterObjects(simulated *fakecluster.Cluster) []client.Object {
	name := simulated.Name

	kubeconfig := &corev1.Secret{
		ObjectMeta: metaIn(name, name+"-kubeconfig"),
		Type:       clusterv1.ClusterSecretType,
		Data:       map[string][]byte{"value": testenv.Kubeconfig(simulated.Config())},
	}

	cluster := &clusterv1.Cluster{ObjectMeta: metaIn(name, name)}
	cluster.Labels["bench"] = "timed"
	cluster.Spec.InfrastructureRef = infrastructureRef("SandboxCluster", name)
	cluster.Status.Conditions = trueConditions(clusterv1.ClusterInfrastructureReadyCondition, clusterv1.ClusterControlPlaneInitializedCondition)

	return []client.Object{kubeconfig, &infra.SandboxCluster{ObjectMeta: metaIn(name, name)}, cluster}
}

func nodeName(cluster string, index int) string {
	return fmt.Sprint(cluster, "-node-", index)
}

// newMachine returns a Machine with as many conditions as a real Machine. It has no owner, so nothing replaces it.
func newMachine(cluster string, index int) *clusterv1.Machine {
	node := testenv.TypicalNode(nodeName(cluster, index))

	machine := &clusterv1.Machine{
		ObjectMeta: metaIn(cluster, node.Name),
		Spec: clusterv1.MachineSpec{
			ClusterName:       cluster,
			Version:           "v1.34.3",
			ProviderID:        node.Spec.ProviderID,
			Bootstrap:         clusterv1.Bootstrap{DataSecretName: &node.Name},
			InfrastructureRef: infrastructureRef("SandboxMachine", node.Name),
		},
		Status: clusterv1.MachineStatus{
			NodeRef:  clusterv1.MachineNodeReference{Name: node.Name},
			NodeInfo: &node.Status.NodeInfo,
			Phase:    string(clusterv1.MachinePhaseRunning),
			Addresses: clusterv1.MachineAddresses{
				{Type: clusterv1.MachineInternalIP, Address: "127.0.0.1"},
				{Type: clusterv1.MachineHostName, Address: node.Name},
			},
			Conditions: trueConditions("Available", "Ready", "UpToDate", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady"),
		},
	}
	machine.Labels[clusterv1.MachineDeploymentNameLabel] = cluster + "-workers"
	machine.Labels[clusterv1.MachineSetNameLabel] = cluster + "-workers-x7k2p"

	// The verdict records the generation that it is about.
	machine.Generation = 1
	capi.MarkHealthy(machine)
	return machine
}

// newHealthCheck returns a MachineHealthCheck that already has Cluster API's answer to a claim.
func newHealthCheck(cluster string) *clusterv1.MachineHealthCheck {
	check := &clusterv1.MachineHealthCheck{ObjectMeta: metaIn(cluster, cluster)}
	check.Spec.ClusterName = cluster
	check.Spec.Selector.MatchLabels = map[string]string{clusterv1.MachineDeploymentNameLabel: cluster + "-workers"}
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
	}
	check.Status.Conditions = trueConditions(clusterv1.PausedCondition)
	return check
}
