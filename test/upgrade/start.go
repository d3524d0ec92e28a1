package upgrade

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// StartWorkloads starts the fixture's workload clusters in a new sandbox.
func (f *Fixture) StartWorkloads(ctx context.Context, s *sandbox.Sandbox) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for _, name := range Clusters() {
		group.Go(func() error { return f.startWorkload(groupCtx, s, name) })
	}
	return group.Wait()
}

// StartHub then starts the fixture's hub, with the sandbox's Program and that program's CRDs.
func (f *Fixture) StartHub(ctx context.Context, s *sandbox.Sandbox) error {
	for _, object := range f.Servers[Hub] {
		if isKubeconfig(object) {
			server := s.Workload(ClusterKey(strings.TrimSuffix(object.GetName(), "-kubeconfig")))
			object.Object["data"] = map[string]any{"value": base64.StdEncoding.EncodeToString(testenv.Kubeconfig(server.Config))}
		}
	}
	err := f.fill(ctx, s, Hub)
	if err != nil {
		return err
	}
	return s.StartHub(ctx)
}

// ClusterKey returns the key of one of the fleet's Clusters.
func ClusterKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: Namespace, Name: name}
}

func (f *Fixture) startWorkload(ctx context.Context, s *sandbox.Sandbox, name string) error {
	err := f.fill(ctx, s, name)
	if err != nil {
		return err
	}
	server, err := s.StartWorkload(ctx, name)
	if err != nil {
		return err
	}
	s.Anticipate(sandbox.Cluster{ObjectKey: ClusterKey(name), Server: server})
	return nil
}

// fill stores JSON, which an API server reads for every kind.
func (f *Fixture) fill(ctx context.Context, s *sandbox.Sandbox, server string) error {
	contents := sandbox.Contents{}
	for key, object := range f.Servers[server] {
		text, err := object.MarshalJSON()
		if err != nil {
			return errors.Wrap(err, key)
		}
		contents[key] = text
	}
	return s.FillEtcd(ctx, server, contents)
}
