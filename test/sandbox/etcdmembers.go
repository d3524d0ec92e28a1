package sandbox

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/errors"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

const (
	// etcdQuota is below etcd's limit on a request, so that one write can exceed it.
	etcdQuota       = 1 << 20
	etcdCallTimeout = 10 * time.Second
)

// etcdCluster is the real etcd of one ControlPlane. It is founded once, and no member
// is ever restarted, so a quorum that is lost stays lost.
type etcdCluster struct {
	sandbox *Sandbox
	name    string
	// voters are all the members that have ever had a vote.
	voters []*etcdMember
}

type etcdMember struct {
	name               string
	clientPort         int64
	clientURL, peerURL string
	process            *testenv.Process
}

func (m *etcdMember) isRunning() bool { return m.process != nil && !m.process.HasExited() }

func (m *etcdMember) kill() {
	if m.process != nil {
		m.process.Kill()
	}
}

func (c *etcdCluster) newMember(ctx context.Context, name string) (*etcdMember, error) {
	clientPort, err := c.sandbox.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	peerPort, err := c.sandbox.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	member := &etcdMember{name: name, clientURL: "https://" + testenv.Loopback(clientPort), peerURL: "http://" + testenv.Loopback(peerPort)}
	member.clientPort, err = strconv.ParseInt(clientPort, 10, 32)
	return member, err
}

// join founds the cluster, or else adds the member as a learner and promotes it, as kubeadm
// does. etcd refuses both for a while, so call join until it succeeds.
func (c *etcdCluster) join(ctx context.Context, member *etcdMember) error {
	if slices.Contains(c.voters, member) {
		return nil
	}
	var err error
	if len(c.voters) == 0 {
		err = c.start(member, "new", []string{member.name + "=" + member.peerURL})
	} else {
		err = c.call(ctx, c.runningVoters(), func(ctx context.Context, etcd *clientv3.Client) error {
			return c.addAndPromote(ctx, etcd, member)
		})
	}
	if err != nil {
		return err
	}
	c.voters = append(c.voters, member)
	return nil
}

func (c *etcdCluster) addAndPromote(ctx context.Context, etcd *clientv3.Client, member *etcdMember) error {
	list, err := etcd.MemberList(ctx)
	if err != nil {
		return err
	}
	peers := []string{member.name + "=" + member.peerURL}
	var id uint64
	for _, listed := range list.Members {
		switch {
		case listed.PeerURLs[0] != member.peerURL:
			peers = append(peers, listed.Name+"="+listed.PeerURLs[0])
		case listed.IsLearner:
			id = listed.ID
		default:
			// An earlier promotion took effect, though its answer was lost.
			return nil
		}
	}
	if id == 0 {
		added, err := etcd.MemberAddAsLearner(ctx, []string{member.peerURL})
		if err != nil {
			return err
		}
		id = added.Member.ID
	}
	if !member.isRunning() {
		if err := c.start(member, "existing", peers); err != nil {
			return err
		}
	}
	_, err = etcd.MemberPromote(ctx, id)
	return err
}

func (c *etcdCluster) start(member *etcdMember, state string, peers []string) error {
	s := c.sandbox
	name := c.name + "-etcd-" + member.name
	flags := append(s.EtcdFlags(s.Path("state", name), member.clientURL, member.peerURL),
		"--name="+member.name,
		"--initial-cluster="+strings.Join(peers, ","),
		"--initial-cluster-state="+state,
		"--quota-backend-bytes="+strconv.Itoa(etcdQuota),
		// The long timeout keeps the leader in place while a build starves the machine.
		"--heartbeat-interval=250",
		"--election-timeout=5000",
	)

	process, err := s.Run(name, s.Tool("etcd"), nil, flags...)
	member.process = process
	return err
}

func (c *etcdCluster) runningVoters() []string {
	var urls []string
	for _, member := range c.voters {
		if member.isRunning() {
			urls = append(urls, member.clientURL)
		}
	}
	return urls
}

// call gives work a client of these endpoints, for etcdCallTimeout at most.
func (c *etcdCluster) call(ctx context.Context, endpoints []string, work func(context.Context, *clientv3.Client) error) error {
	tlsConfig, err := rest.TLSConfigFor(c.sandbox.EtcdConfig)
	if err != nil {
		return err
	}
	// The default logger would print each expected refusal.
	silent := clientv3.NewCtxClient(ctx).GetLogger()
	etcd, err := clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: tlsConfig, Logger: silent})
	if err != nil {
		return errors.Wrap(err, "dialling etcd")
	}
	defer func() { _ = etcd.Close() }()
	ctx, cancel := context.WithTimeout(ctx, etcdCallTimeout)
	defer cancel()
	return work(ctx, etcd)
}

// EtcdStatus is what a ControlPlane's etcd says of itself.
type EtcdStatus struct {
	// Voters and Leader are names of Machines.
	Voters []string
	Leader string
}

// Etcd reads the members through raft, and so fails unless there is a quorum.
func (p *ControlPlane) Etcd(ctx context.Context) (EtcdStatus, error) {
	p.mu.Lock()
	endpoints := p.etcd.runningVoters()
	p.mu.Unlock()
	var result EtcdStatus
	err := p.etcd.call(ctx, endpoints, func(ctx context.Context, etcd *clientv3.Client) error {
		list, err := etcd.MemberList(ctx)
		if err != nil {
			return err
		}
		status, err := etcd.Status(ctx, endpoints[0])
		if err != nil {
			return err
		}
		for _, member := range list.Members {
			if !member.IsLearner {
				result.Voters = append(result.Voters, member.Name)
			}
			if member.ID == status.Leader {
				result.Leader = member.Name
			}
		}
		return nil
	})
	return result, err
}
