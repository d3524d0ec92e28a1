package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// APIServer is a real kube-apiserver. Its embedded client reads live objects, as an administrator.
type APIServer struct {
	client.Client
	Name   string
	Config *rest.Config
	// Kubeconfig is the path of a file with Config's address and credentials.
	Kubeconfig string

	env     *Env
	process *Process
	// components are the controller manager and whatever else was started for the API server.
	components []*Process
}

// StartAPIServer starts an API server with no controllers, and writes <name>.kubeconfig.
func (e *Env) StartAPIServer(ctx context.Context, name string) (*APIServer, error) {
	port, err := e.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	server, err := e.Connect(name, &rest.Config{
		Host:            "https://" + net.JoinHostPort(e.APIServerAddress, port),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: e.CA()},
		QPS:             -1,
		UserAgent:       "sandbox",
		WarningHandler:  rest.NoWarnings{},
	})
	if err != nil {
		return nil, err
	}

	server.Kubeconfig = e.Path(name + ".kubeconfig")
	if err := os.WriteFile(server.Kubeconfig, Kubeconfig(server.Config), 0o600); err != nil {
		return nil, err
	}
	err = e.WriteState(map[string][]byte{
		name + "-tokens.csv": []byte(server.Config.BearerToken + ",admin,admin,system:masters\n"),
		name + "-audit.yaml": []byte(auditPolicy),
	})
	if err != nil {
		return nil, err
	}

	server.process, err = e.Run(name+"-apiserver", e.Tool("kube-apiserver"), serverVariables, server.flags(port)...)
	if err != nil {
		return nil, err
	}
	return server, server.process.Await(ctx, Answers(server.Config, "/readyz"))
}

// Connect returns an APIServer for a server that runs already. It has no processes.
func (e *Env) Connect(name string, config *rest.Config) (*APIServer, error) {
	live, err := client.New(config, client.Options{Scheme: e.Scheme})
	if err != nil {
		return nil, err
	}
	return &APIServer{Client: live, Name: name, Config: config, env: e}, nil
}

func (a *APIServer) flags(port string) []string {
	state := func(name string) string { return a.env.Path("state", name) }
	address := a.env.APIServerAddress

	// Pods find the API server by its Service, whose endpoint cannot be on loopback.
	endpointReconciler := "lease"
	if address == loopbackAddress {
		endpointReconciler = "none"
	}

	flags := []string{
		"--bind-address=" + address,
		"--advertise-address=" + address,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=" + endpointReconciler,
		"--tls-cert-file=" + state("tls.crt"),
		"--tls-private-key-file=" + state("tls.key"),

		"--etcd-servers=" + a.env.EtcdConfig.Host,
		"--etcd-prefix=/" + a.Name,
		"--etcd-cafile=" + state("ca.crt"),
		"--etcd-certfile=" + state("etcd-client.crt"),
		"--etcd-keyfile=" + state("etcd-client.key"),

		"--token-auth-file=" + state(a.Name+"-tokens.csv"),
		"--client-ca-file=" + state("ca.crt"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://" + a.Name + ".sandbox.invalid",
		"--service-account-key-file=" + state("tls.key"),
		"--service-account-signing-key-file=" + state("tls.key"),

		"--service-cluster-ip-range=" + ServiceRange,
		"--allow-privileged",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",

		// An aggregated API is dialled at its pods, and never at a Service's address.
		"--enable-aggregator-routing",
		"--proxy-client-cert-file=" + state("proxy.crt"),
		"--proxy-client-key-file=" + state("proxy.key"),
		"--requestheader-client-ca-file=" + state("ca.crt"),
		"--requestheader-allowed-names=" + frontProxyName,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",

		"--audit-policy-file=" + state(a.Name+"-audit.yaml"),
		"--audit-log-path=" + a.auditLog(),
		"--audit-log-maxsize=200",
		"--audit-log-maxbackup=1",
	}
	return append(flags, a.env.APIServerFlags...)
}

// Kill ends the API server and its controllers.
func (a *APIServer) Kill() {
	if a.process != nil {
		a.process.Kill()
	}
	for _, component := range a.components {
		component.Kill()
	}
}

// Revive undoes Kill.
func (a *APIServer) Revive(ctx context.Context) error {
	if err := a.Restart(ctx); err != nil {
		return err
	}
	for i, component := range a.components {
		restarted, err := component.RunAgain()
		if err != nil {
			return err
		}
		a.components[i] = restarted
	}
	return nil
}

// Freeze stops the API server alone, or lets it go on.
func (a *APIServer) Freeze(frozen bool) error {
	return a.process.Freeze(frozen)
}

// Restart kills the API server alone, starts it again, and waits until it is ready.
func (a *APIServer) Restart(ctx context.Context) error {
	a.process.Kill()
	restarted, err := a.process.RunAgain()
	if err != nil {
		return err
	}
	a.process = restarted
	return restarted.Await(ctx, Answers(a.Config, "/readyz"))
}

// Kubectl runs the real kubectl against the server, in the checkout, and returns what it printed.
func (a *APIServer) Kubectl(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, a.env.Tool("kubectl"), append([]string{"--kubeconfig=" + a.Kubeconfig}, args...)...)
	cmd.Env = []string{"HOME=" + a.env.Path("state")}
	cmd.Dir = a.env.Root
	cmd.Stdin = stdin
	cmd.Stderr = &stderr

	out, err := cmd.Output()
	return string(out), errors.Wrapf(err, "kubectl %s: %s", strings.Join(args, " "), stderr.Bytes())
}

// Kubeconfig returns a kubeconfig with config's address and inline credentials.
func Kubeconfig(config *rest.Config) []byte {
	const name = "sandbox"
	cluster := &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	user := &clientcmdapi.AuthInfo{Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}

	text, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
	})
	if err != nil {
		panic(err) // Strings and bytes always encode.
	}
	return text
}
