package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

const (
	// NodeName is the name of the real node.
	NodeName = "real"
	// PauseImage must be among the images: it holds each pod's namespaces.
	PauseImage = "registry.invalid/idle:dev"

	containerdSocket = "/run/containerd/containerd.sock"
)

const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + PauseImage + `"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"
conf_dir = "/etc/cni/net.d"
`

// The kubelet shares its machine, so it manages none of the machine's resources.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://` + containerdSocket + `
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
featureGates: {KubeletInUserNamespace: true}
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100
nodeStatusUpdateFrequency: 2s
volumePluginDir: /var/lib/kubelet/volume-plugins
enableServer: false
`

// StartRealNode gives the hub a node: containerd with these image tarballs, a
// kubelet and kube-proxy. It has no CNI. The sandbox must be isolated.
func (s *Sandbox) StartRealNode(ctx context.Context, images ...string) error {
	if !IsIsolated() {
		return errors.New("a real node runs only in namespaces of its own")
	}
	err := s.WriteState(map[string][]byte{"containerd.toml": []byte(containerdConfig), "kubelet.yaml": []byte(kubeletConfig)})
	if err != nil {
		return err
	}

	path := []string{"PATH=" + os.Getenv("PATH")}
	containerd, err := s.Run("containerd", "containerd", path, "--config="+s.Path("state", "containerd.toml"))
	if err != nil {
		return err
	}
	answersVersion := func(ctx context.Context) error {
		_, err := ctr(ctx, "version")
		return err
	}
	if err := containerd.Await(ctx, answersVersion); err != nil {
		return err
	}
	for _, image := range images {
		if _, err := ctr(ctx, "images", "import", image); err != nil {
			return err
		}
	}
	if err := s.Hub.StartScheduler(); err != nil {
		return err
	}
	common := []string{"--kubeconfig=" + s.Hub.Kubeconfig, "--hostname-override=" + NodeName}
	proxyFlags := []string{
		"--proxy-mode=iptables",
		"--cluster-cidr=" + testenv.PodRange,
		"--oom-score-adj=0",
		// These flags keep kube-proxy off the machine's own connection tracking.
		"--conntrack-max-per-core=0",
		"--conntrack-tcp-timeout-established=0",
		"--conntrack-tcp-timeout-close-wait=0",
	}
	_, err = s.Run("kube-proxy", s.Tool("kube-proxy"), path, slices.Concat(common, proxyFlags)...)
	if err != nil {
		return err
	}

	kubeletFlags := []string{"--config=" + s.Path("state", "kubelet.yaml"), "--node-ip=" + testenv.NodeAddress}
	s.kubelet, err = s.Run("kubelet", s.Tool("kubelet"), path, slices.Concat(common, kubeletFlags)...)
	if err != nil {
		return err
	}
	return s.kubelet.Await(ctx, testenv.Answers(s.Hub.Config, "/api/v1/nodes/"+NodeName))
}

// StopRealNode has containerd delete its containers, or their cgroups would stay.
func (s *Sandbox) StopRealNode(ctx context.Context) {
	if s.kubelet != nil {
		s.kubelet.Kill()
	}

	tasks, _ := ctr(ctx, "tasks", "list", "--quiet")
	for task := range strings.FieldsSeq(tasks) {
		_, _ = ctr(ctx, "tasks", "delete", "--force", task)
	}
}

func ctr(ctx context.Context, args ...string) (string, error) {
	common := []string{"--address=" + containerdSocket, "--namespace=k8s.io"}
	out, err := exec.CommandContext(ctx, "ctr", append(common, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("ctr %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}
