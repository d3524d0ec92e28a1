package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

func (d *demo) repairHardware(ctx context.Context) error {
	heading("The nodes of " + d.cluster.Name + " get BMCs and GPU exporters. These devices are simulated; the collectors that read them are real.")
	rack, err := d.NewRack(ctx, d.cluster)
	if err != nil {
		return err
	}
	defer rack.Close()
	if err := d.watchRack(ctx, rack); err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := d.cluster.Server.List(ctx, &nodes, client.HasLabels{infra.GPULabel}); err != nil {
		return err
	}
	faulty := nodes.Items[0].Name
	hot := nodes.Items[1].Name

	heading("A GPU of " + faulty + " falls off the bus (XID 79), while a pod runs there.")
	if err := kubectl(ctx, d.cluster.Server, `run inference --image=registry.invalid/inference --overrides={"spec":{"nodeName":"`+faulty+`"}}`); err != nil {
		return err
	}
	rack.Hosts[faulty].GPUs.XID.Store(79)
	if err := d.follow(ctx, faulty, string(v1alpha1.OutcomeRecovered)); err != nil {
		return err
	}
	fmt.Printf("\nPower cuts that its BMC was asked for: %d\n", rack.Hosts[faulty].BMC.PowerCuts.Load())

	heading("The air going into " + hot + " reaches 41 °C.")
	rack.Hosts[hot].BMC.Celsius.Store(41)
	if err := d.followAndListGPUNodes(ctx, hot, v1alpha1.WaitingForRecoveryReason); err != nil {
		return err
	}
	heading("It cools to 24 °C.")
	rack.Hosts[hot].BMC.Celsius.Store(24)
	if err := d.followAndListGPUNodes(ctx, hot, string(v1alpha1.OutcomeRecovered)); err != nil {
		return err
	}
	return kubectl(ctx, d.Hub,
		"get remediations -o custom-columns=NODE:.spec.nodeName,CAUSE:.spec.causes[0].reason,STEPS:.spec.steps[*].action,OUTCOME:.spec.outcome")
}

func (d *demo) watchRack(ctx context.Context, rack *sandbox.Rack) error {
	d.sensors.Kill()
	if err := d.Hub.ApplyManifest(ctx, []byte(rack.Watchers(d.cluster))); err != nil {
		return err
	}
	fmt.Println("\nThe sample policy waits minutes before it believes a hot inlet or a recovery. The demo cuts that to seconds.")
	err := kubectl(ctx, d.Hub,
		`patch remediationpolicy fleet --type=json -p [{"op":"add","path":"/spec/healthyFor","value":"3s"},{"op":"add","path":"/spec/rules/0/when/for","value":"2s"}]`,
		"wait --for=condition=Ready --timeout=3m nodemetricsset/rack dcgmexporter/rack")
	if err != nil {
		return err
	}

	for _, slot := range []string{sandbox.GPUWatcher, sandbox.InletWatcher} {
		if _, err := d.runCollector(ctx, slot); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) followAndListGPUNodes(ctx context.Context, machine, reason string) error {
	if err := d.follow(ctx, machine, reason); err != nil {
		return err
	}
	return kubectl(ctx, d.cluster.Server, "get nodes -l "+infra.GPULabel)
}

// follow prints each state of a Machine's incident, until the incident has this reason.
func (d *demo) follow(ctx context.Context, machine, reason string) error {
	fmt.Println()
	return testenv.Await(ctx, "the incident of "+machine, func(ctx context.Context) error {
		var incidents v1alpha1.RemediationList
		if err := d.Hub.List(ctx, &incidents, client.MatchingFields{"spec.machineName": machine}); err != nil {
			return err
		}
		if len(incidents.Items) == 0 {
			return errors.New("there is none")
		}

		incident := incidents.Items[0]
		lines := []string{"Cause: " + incident.Spec.Causes[0].Message}
		state := meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition)
		for _, step := range incident.Spec.Steps {
			lines = append(lines, "Step: "+string(step.Action))
		}
		if state != nil {
			lines = append(lines, "  "+state.Reason+": "+state.Message)
		}
		for _, line := range lines {
			if !slices.Contains(d.printed, machine+line) {
				d.printed = append(d.printed, machine+line)
				fmt.Println(line)
			}
		}
		return require(state != nil && state.Reason == reason, "it is not "+reason)
	})
}
