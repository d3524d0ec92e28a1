package sandbox

import (
	"context"
	"io/fs"
	"os"

	"github.com/go-logr/logr/funcr"
	"github.com/pkg/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

func (s *Sandbox) installProviderCRDs(ctx context.Context) error {
	files, err := fs.Glob(infra.CRDs, "crd/*.yaml")
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := infra.CRDs.ReadFile(file)
		if err != nil {
			return err
		}
		if err := s.Hub.ApplyManifest(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

// startProvider runs the infrastructure provider in this process.
func (s *Sandbox) startProvider() error {
	logFile, err := os.Create(s.Path("logs", "provider.log"))
	if err != nil {
		return err
	}
	writeEntry := func(name, entry string) { _, _ = logFile.WriteString(name + " " + entry + "\n") }
	log := funcr.New(writeEntry, funcr.Options{LogTimestamp: true})
	ctrl.SetLogger(log)

	mgr, err := ctrl.NewManager(s.Hub.Config, ctrl.Options{
		Scheme:     s.Scheme,
		Logger:     log,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	provider := &infra.Provider{Hub: s.Hub, Workload: s.workloadClient}
	if err := provider.SetupWithManager(mgr); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := mgr.Start(ctx); err != nil {
			log.Error(err, "The provider stopped")
		}
	}()
	s.stopProvider = func() {
		cancel()
		<-stopped
		_ = logFile.Close()
	}
	return nil
}

func (s *Sandbox) workloadClient(cluster client.ObjectKey) (client.Client, error) {
	server := s.Workload(cluster)
	if server == nil {
		return nil, errors.Errorf("the sandbox has no API server for Cluster %s", cluster)
	}
	return server, nil
}
