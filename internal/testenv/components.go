package testenv

import (
	"context"
	_ "embed"
	"slices"
)

// HubControllers is the flag for the few Kubernetes controllers that a hub without nodes needs.
const HubControllers = "--controllers=garbage-collector-controller,namespace-controller," +
	"serviceaccount-controller,clusterrole-aggregation-controller"

//go:embed kwok.yaml
var kwokStages []byte

// StartWorkload starts an API server with a controller manager, a scheduler and simulated kubelets.
func (e *Env) StartWorkload(ctx context.Context, name string) (*APIServer, error) {
	server, err := e.StartAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}

	// The long grace period keeps Nodes Ready while a build starves the machine.
	if err := server.StartControllerManager("--node-monitor-grace-period=10m"); err != nil {
		return nil, err
	}
	if err := server.StartScheduler(); err != nil {
		return nil, err
	}
	return server, server.StartKubelets("--node-lease-duration-seconds=40")
}

// StartControllerManager starts kube-controller-manager for the server, with further flags.
func (a *APIServer) StartControllerManager(flags ...string) error {
	common := []string{
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
		"--flex-volume-plugin-dir=" + a.env.Path("state", "flex"),
		"--root-ca-file=" + a.env.Path("state", "ca.crt"),
		"--service-account-private-key-file=" + a.env.Path("state", "tls.key"),
	}
	return a.startComponent("controller-manager", "kube-controller-manager", slices.Concat(flags, common))
}

// StartScheduler starts kube-scheduler for the server.
func (a *APIServer) StartScheduler() error {
	return a.startComponent("scheduler", "kube-scheduler", []string{"--secure-port=0", "--leader-elect=false"})
}

// StartKubelets starts KWOK, with further flags. It simulates a kubelet for each Node, as kwok.yaml says.
func (a *APIServer) StartKubelets(flags ...string) error {
	stages := a.Name + "-kwok.yaml"
	if err := a.env.WriteState(map[string][]byte{stages: kwokStages}); err != nil {
		return err
	}
	common := []string{"--config=" + a.env.Path("state", stages), "--manage-all-nodes"}
	return a.startComponent("kwok", "kwok", slices.Concat(common, flags))
}

func (a *APIServer) startComponent(name, tool string, flags []string) error {
	flags = append(flags, "--kubeconfig="+a.Kubeconfig)
	process, err := a.env.Run(a.Name+"-"+name, a.env.Tool(tool), serverVariables, flags...)
	if err != nil {
		return err
	}
	a.components = append(a.components, process)
	return nil
}
