package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/upgrade"
)

//go:embed fleet.yaml
var fleetManifest []byte

// settled are the add-ons, one of each kind, that are recorded with two revisions that have passed.
var settled = []string{"manifestbundle/app", "nodeagent/datadog", "cnipluginset/cni", "dcgmexporter/dcgm", "nodemetricsset/sensors"}

// scenario brings a sandbox to the state that the upgrade test expects.
type scenario struct{ *sandbox.Sandbox }

func (s scenario) play(ctx context.Context) error {
	steps := []func(context.Context) error{
		s.StartHub, s.createClusters, s.installAddons, s.rollOutSecondRevisions, s.stopBetweenWaves, s.startRemoval, s.openIncidents, s.awaitSettled,
	}
	for _, step := range steps {
		err := step(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s scenario) createClusters(ctx context.Context) error {
	err := s.Hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: upgrade.Namespace}})
	if err != nil {
		return err
	}
	// Three of staging's workers will have incidents.
	err = s.createCluster(ctx, upgrade.Staging, 4, map[string]string{"env": upgrade.Staging})
	if err != nil {
		return err
	}
	return s.createCluster(ctx, upgrade.Prod, 2, map[string]string{"env": upgrade.Prod, "unit": "payments"})
}

func (s scenario) createCluster(ctx context.Context, name string, workers int32, labels map[string]string) error {
	server, err := s.StartWorkload(ctx, name)
	if err != nil {
		return err
	}
	cluster := sandbox.Cluster{ObjectKey: upgrade.ClusterKey(name), Labels: labels, Server: server}
	err = s.CreateCluster(ctx, cluster)
	if err != nil {
		return err
	}
	err = s.CreateControlPlane(ctx, cluster)
	if err != nil {
		return err
	}
	err = s.CreateWorkers(ctx, cluster, workers, 1)
	if err != nil {
		return err
	}
	return s.AwaitMachines(ctx, cluster.ObjectKey, int(workers)+1)
}

func (s scenario) installAddons(ctx context.Context) error {
	err := s.Hub.ApplyManifest(ctx, fleetManifest)
	if err != nil {
		return err
	}
	err = s.await(ctx, "manifestbundles,nodeagents,cnipluginsets,dcgmexporters,nodemetricssets,remediationpolicies", "--all", "--for=condition=Ready")
	if err != nil {
		return err
	}
	return s.await(ctx, "manifestbundle/license", "--namespace="+v1alpha1.DefaultManagerNamespace, "--for=condition=Ready")
}

// rollOutSecondRevisions moves every image to mirror.invalid, and edits the bundle's source.
func (s scenario) rollOutSecondRevisions(ctx context.Context) error {
	// Suspending makes one revision of the bundle's two edits.
	err := s.kubectl(ctx, "patch", "manifestbundle/app", "--type=merge", `--patch={"spec":{"suspend":true}}`)
	if err != nil {
		return err
	}
	err = s.await(ctx, "manifestbundle/app", reasonIs(v1alpha1.SuspendedReason))
	if err != nil {
		return err
	}
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: second, added: later}}"
	err = s.kubectl(ctx, "patch", "configmap/app", "--type=merge", fmt.Sprintf(`--patch={"data":{"settings.yaml":%q}}`, settings))
	if err != nil {
		return err
	}
	for _, addon := range settled {
		err := s.kubectl(ctx, "patch", addon, "--type=merge", `--patch={"spec":{"suspend":null,"images":{"mirrors":[{"from":"*","to":"mirror.invalid"}]}}}`)
		if err != nil {
			return err
		}
	}
	return s.awaitSettled(ctx)
}

// awaitSettled relies on kubectl, which believes a condition only of the current generation.
func (s scenario) awaitSettled(ctx context.Context) error {
	return s.await(ctx, append([]string{"--for=condition=Ready"}, settled...)...)
}

func (s scenario) stopBetweenWaves(ctx context.Context) error {
	const patch = `{"spec": {
		"template": {"spec": {"containers": [{"name": "exporter", "image": "registry.invalid/exporter:2"}]}},
		"rollout": {"waves": [
			{"name": "canary", "clusterSelector": {"matchLabels": {"env": "staging"}}},
			{"name": "prod", "clusterSelector": {}, "requireApproval": true}]}}}`
	err := s.kubectl(ctx, "patch", "nodeagent/exporter", "--type=merge", "--patch="+patch)
	if err != nil {
		return err
	}
	return s.await(ctx, "nodeagent/exporter", reasonIs(v1alpha1.WaitingForApprovalReason))
}

func (s scenario) startRemoval(ctx context.Context) error {
	err := s.kubectl(ctx, "delete", "nodeagent/retired", "--wait=false")
	if err != nil {
		return err
	}
	return s.await(ctx, "clusteraddon/"+names.ClusterAddon(upgrade.Prod, "nodeagent-retired"), reasonIs(v1alpha1.RemovalPendingReason))
}

// openIncidents leaves a node cordoned, a replacement waiting for approval, and a host in quarantine.
func (s scenario) openIncidents(ctx context.Context) error {
	var workers clusterv1.MachineList
	err := s.Hub.List(ctx, &workers, client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: upgrade.Staging + "-workers"})
	if err != nil {
		return err
	}
	signals := []struct {
		condition corev1.NodeConditionType
		reason    string
	}{{"Hot", v1alpha1.WaitingForRecoveryReason}, {"Broken", v1alpha1.WaitingForApprovalReason}, {"Flaky", v1alpha1.QuarantinedReason}}
	server := s.Workload(upgrade.ClusterKey(upgrade.Staging))
	for i, signal := range signals {
		condition := corev1.NodeCondition{Type: signal.condition, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
		err := testenv.SetNodeCondition(ctx, server, workers.Items[i].Name, condition)
		if err != nil {
			return err
		}
		err = s.awaitIncident(ctx, signal.reason)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s scenario) awaitIncident(ctx context.Context, reason string) error {
	return testenv.Await(ctx, "an incident", func(ctx context.Context) error {
		var incidents v1alpha1.RemediationList
		err := s.Hub.List(ctx, &incidents)
		if err != nil {
			return err
		}
		for _, incident := range incidents.Items {
			if state.IncidentCondition(&incident).Reason == reason {
				return nil
			}
		}
		return errors.Errorf("none is %s", reason)
	})
}

func reasonIs(reason string) string {
	return `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=` + reason
}

func (s scenario) await(ctx context.Context, args ...string) error {
	return s.kubectl(ctx, append([]string{"wait", "--timeout=2m"}, args...)...)
}

func (s scenario) kubectl(ctx context.Context, args ...string) error {
	_, err := s.Hub.Kubectl(ctx, nil, append([]string{"--namespace=" + upgrade.Namespace}, args...)...)
	return err
}
