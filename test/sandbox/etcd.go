package sandbox

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/pkg/errors"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Contents are one API server's values in etcd, by keys such as secrets/default/name.
type Contents map[string][]byte

// ReadEtcd returns all that the API server of this name has stored, apart from values that expire.
func (s *Sandbox) ReadEtcd(ctx context.Context, server string) (Contents, error) {
	etcd, err := s.dialEtcd()
	if err != nil {
		return nil, err
	}
	defer func() { _ = etcd.Close() }()
	response, err := etcd.Get(ctx, etcdKey(server, ""), clientv3.WithPrefix())
	if err != nil {
		return nil, errors.Wrap(err, "reading etcd")
	}
	contents := Contents{}
	for _, pair := range response.Kvs {
		if pair.Lease == int64(clientv3.NoLease) {
			contents[strings.TrimPrefix(string(pair.Key), etcdKey(server, ""))] = pair.Value
		}
	}
	return contents, nil
}

// FillEtcd stores contents for an API server that has yet to start.
func (s *Sandbox) FillEtcd(ctx context.Context, server string, contents Contents) error {
	etcd, err := s.dialEtcd()
	if err != nil {
		return err
	}
	defer func() { _ = etcd.Close() }()
	for key, value := range contents {
		_, err := etcd.Put(ctx, etcdKey(server, key), string(value))
		if err != nil {
			return errors.Wrapf(err, "storing %s", key)
		}
	}
	return nil
}

// RevertEtcd takes one running API server back to earlier contents, in one
// transaction. As in a restore with --bump-revision, etcd's revision goes forward.
func (s *Sandbox) RevertEtcd(ctx context.Context, server string, earlier Contents) error {
	current, err := s.ReadEtcd(ctx, server)
	if err != nil {
		return err
	}
	var changes []clientv3.Op
	for key, value := range earlier {
		if !bytes.Equal(current[key], value) {
			changes = append(changes, clientv3.OpPut(etcdKey(server, key), string(value)))
		}
	}
	for key := range current {
		if earlier[key] == nil {
			changes = append(changes, clientv3.OpDelete(etcdKey(server, key)))
		}
	}
	etcd, err := s.dialEtcd()
	if err != nil {
		return err
	}
	defer func() { _ = etcd.Close() }()
	_, err = etcd.Txn(ctx).Then(changes...).Commit()
	return errors.Wrap(err, "reverting etcd")
}

// BackUpEtcd copies etcd's data directory, which holds every API server's objects. etcd is down meanwhile.
func (s *Sandbox) BackUpEtcd(ctx context.Context) error {
	return s.copyWithEtcdDown(ctx, s.Path("state", "etcd"), s.Path("state", "etcd-backup"))
}

// RestoreEtcd puts the backup in place, so that etcd's revision goes back. As Kubernetes
// advises, it restarts the API servers and their controllers. It leaves the manager running.
func (s *Sandbox) RestoreEtcd(ctx context.Context, servers ...*testenv.APIServer) error {
	s.StopClusterAPI()
	for _, server := range servers {
		server.Kill()
	}
	err := s.copyWithEtcdDown(ctx, s.Path("state", "etcd-backup"), s.Path("state", "etcd"))
	if err != nil {
		return err
	}
	for _, server := range servers {
		err := server.Revive(ctx)
		if err != nil {
			return err
		}
	}
	return s.ResumeClusterAPI()
}

func (s *Sandbox) copyWithEtcdDown(ctx context.Context, from, to string) error {
	s.Etcd.Kill()
	err := os.RemoveAll(to)
	if err != nil {
		return err
	}
	err = os.CopyFS(to, os.DirFS(from))
	if err != nil {
		return err
	}
	s.Etcd, err = s.Etcd.RunAgain()
	if err != nil {
		return err
	}
	return s.Etcd.Await(ctx, testenv.Answers(s.EtcdConfig, "/health"))
}

func (s *Sandbox) dialEtcd() (*clientv3.Client, error) {
	tlsConfig, err := rest.TLSConfigFor(s.EtcdConfig)
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: []string{s.EtcdConfig.Host}, TLS: tlsConfig})
}

func etcdKey(server, key string) string { return "/" + server + "/" + key }
