package sandbox

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// KillKubelet turns a Machine's Node Unknown, and ends port-forwards to its pods. Its etcd member goes on voting.
func (p *ControlPlane) KillKubelet(ctx context.Context, machine string) error {
	member, err := p.member(machine)
	if err != nil {
		return err
	}
	if err := p.Server.Delete(ctx, etcdPortForward(member)); err != nil {
		return err
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine}}
	if err := p.Server.Patch(ctx, node, testenv.MergePatch(`{"metadata":{"labels":{%q:"true"}}}`, testenv.FailedLabel)); err != nil {
		return err
	}
	return testenv.SetNodeCondition(ctx, p.Server, machine, corev1.NodeCondition{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionUnknown,
		Reason:             "NodeStatusUnknown",
		LastTransitionTime: metav1.Now(),
	})
}

// KillHost kills a Machine's etcd member and its kubelet.
func (p *ControlPlane) KillHost(ctx context.Context, machine string) error {
	member, err := p.member(machine)
	if err != nil {
		return err
	}
	member.kill()
	return p.KillKubelet(ctx, machine)
}

// KillEtcd kills a Machine's etcd member. Its pod turns unready, and so does the API server's, which has no other member to use.
func (p *ControlPlane) KillEtcd(ctx context.Context, machine string) error {
	member, err := p.member(machine)
	if err != nil {
		return err
	}
	member.kill()

	for _, component := range []string{"etcd", "kube-apiserver"} {
		if err := testenv.FailPod(ctx, p.Server, staticPod(component, machine)); err != nil {
			return err
		}
	}
	return nil
}

// ExhaustEtcd has a Machine's etcd member raise its NOSPACE alarm, by a write that exceeds its quota.
func (p *ControlPlane) ExhaustEtcd(ctx context.Context, machine string) error {
	member, err := p.member(machine)
	if err != nil {
		return err
	}
	return p.etcd.call(ctx, []string{member.clientURL}, func(ctx context.Context, etcd *clientv3.Client) error {
		_, writeErr := etcd.Put(ctx, "filler", strings.Repeat("x", etcdQuota))
		alarms, err := etcd.AlarmList(ctx)
		if err != nil {
			return err
		}
		if len(alarms.Alarms) != 1 {
			return errors.Errorf("etcd has the alarms %v, after a write that ended with: %v", alarms.Alarms, writeErr)
		}
		return nil
	})
}

func (p *ControlPlane) member(machine string) (*etcdMember, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := p.hosts[machine]
	if host == nil || !host.hasJoined {
		return nil, errors.Errorf("Machine %s has not joined the control plane", machine)
	}
	return host.member, nil
}
