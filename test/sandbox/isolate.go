package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

const isolatedVariable = "FLEETWRIGHT_ISOLATED"

// privateDirectories are where containerd, the kubelet and the CNI plugins write.
func privateDirectories() []string { return []string{"/run", "/var/lib", "/var/log", "/opt"} }

// CheckRealNode says what this machine lacks to run a real node.
func CheckRealNode() error {
	if os.Geteuid() != 0 {
		return errors.New("a real node needs root")
	}
	for _, program := range []string{"containerd", "ctr", "runc", "iptables", "ip", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			return errors.Errorf("a real node needs %s: on Debian, apt-get install containerd runc iptables iproute2", program)
		}
	}
	here, err := os.Getwd()
	for _, private := range privateDirectories() {
		if strings.HasPrefix(here, private+"/") {
			return errors.Errorf("a real node hides %s, so the checkout must be elsewhere", private)
		}
	}
	return err
}

// IsIsolated reports whether RunIsolated started this process.
func IsIsolated() bool { return os.Getenv(isolatedVariable) != "" && os.Getpid() == 1 }

// RunIsolated runs this program again in network, mount and process namespaces of
// its own. Whatever it starts ends with it, and nothing in there can be reached
// from outside or reach out.
func RunIsolated(ctx context.Context, env ...string) error {
	// The death signal is tied to the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	flags := []string{"--net", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"}
	command := exec.CommandContext(ctx, "unshare", append(flags, os.Args...)...)
	command.Env = slices.Concat(os.Environ(), env, []string{isolatedVariable + "=1"})
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command.Run()
}

// PrepareIsolation gives the namespaces their own files, kernel settings and network.
func PrepareIsolation(ctx context.Context) error {
	if !IsIsolated() {
		return errors.New("refusing to change the machine's own mounts and network")
	}
	var commands []string
	for _, private := range privateDirectories() {
		commands = append(commands, "mount -t tmpfs -o mode=755 tmpfs "+private)
	}
	commands = append(commands,
		"mkdir /run/etc /run/etc-work /run/sysctl",
		"mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work overlay /etc",
		"mkdir -p /etc/cni",
		"mount -t tmpfs -o mode=755 tmpfs /etc/cni",
	)
	if err := runAll(ctx, commands...); err != nil {
		return err
	}
	// The kubelet would set these for the whole machine. It finds them set already.
	kernelSettings := map[string]string{
		"vm/overcommit_memory":      "1",
		"vm/panic_on_oom":           "0",
		"kernel/panic":              "10",
		"kernel/panic_on_oops":      "1",
		"kernel/keys/root_maxkeys":  "1000000",
		"kernel/keys/root_maxbytes": "25000000",
	}
	for setting, value := range kernelSettings {
		standIn := filepath.Join("/run/sysctl", filepath.Base(setting))
		actual := "/proc/sys/" + setting
		if _, err := os.Stat(actual); err != nil {
			continue
		}
		if err := os.WriteFile(standIn, []byte(value+"\n"), 0o600); err != nil {
			return err
		}
		if err := runAll(ctx, "mount --bind "+standIn+" "+actual); err != nil {
			return err
		}
	}
	return runAll(ctx,
		"mount --make-rshared /",
		"ip link set lo up",
		"ip link add node0 type bridge",
		"ip address add "+testenv.NodeAddress+"/24 dev node0",
		"ip link set node0 up",
		"ip route add "+testenv.ServiceRange+" dev node0",
	)
}

func runAll(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		words := strings.Fields(command)
		out, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput()
		if err != nil {
			return errors.Wrapf(err, "%s: %s", command, out)
		}
	}
	return nil
}
