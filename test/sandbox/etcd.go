package sandbox

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/pkg/errors"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/rest"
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
	return s.copyWithEtcdDown(ctx, s.path("state", "etcd"), s.path("state", "etcd-backup"))
}

// RestoreEtcd puts the backup in place, so that etcd's revision goes back. As Kubernetes
// advises, it restarts the API servers and their controllers. It leaves the manager running.
func (s *Sandbox) RestoreEtcd(ctx context.Context, servers ...*APIServer) error {
	s.StopClusterAPI()
	for _, server := range servers {
		server.Kill()
	}
	err := s.copyWithEtcdDown(ctx, s.path("state", "etcd-backup"), s.path("state", "etcd"))
	if err != nil {
		return err
	}
	for _, server := range servers {
		err := server.revive(ctx)
		if err != nil {
			return err
		}
	}
	return s.ResumeClusterAPI()
}

// revive undoes Kill.
func (a *APIServer) revive(ctx context.Context) error {
	err := a.Restart(ctx)
	for i := 1; i < len(a.processes) && err == nil; i++ {
		a.processes[i], err = a.processes[i].again()
	}
	return err
}

func (s *Sandbox) copyWithEtcdDown(ctx context.Context, from, to string) error {
	s.etcd.Kill()
	err := os.RemoveAll(to)
	if err != nil {
		return err
	}
	err = os.CopyFS(to, os.DirFS(from))
	if err != nil {
		return err
	}
	s.etcd, err = s.etcd.again()
	if err != nil {
		return err
	}
	return s.etcd.await(ctx, answers(s.etcdConfig, "/health"))
}

func (s *Sandbox) dialEtcd() (*clientv3.Client, error) {
	tlsConfig, err := rest.TLSConfigFor(s.etcdConfig)
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: []string{s.etcdURL}, TLS: tlsConfig})
}

func etcdKey(server, key string) string { return "/" + server + "/" + key }
