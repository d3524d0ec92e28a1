package testenv

import (
	"context"

	"k8s.io/client-go/rest"
)

// EtcdFlags returns the flags that every etcd member has.
func (e *Env) EtcdFlags(dataDir, clientURL, peerURL string) []string {
	return []string{
		"--data-dir=" + dataDir,
		"--unsafe-no-fsync",
		"--log-level=warn",
		"--enable-grpc-gateway=false",
		"--listen-client-urls=" + clientURL,
		"--advertise-client-urls=" + clientURL,
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--cert-file=" + e.Path("state", "tls.crt"),
		"--key-file=" + e.Path("state", "tls.key"),
		"--client-cert-auth",
		"--trusted-ca-file=" + e.Path("state", "ca.crt"),
	}
}

func (e *Env) startEtcd(ctx context.Context) error {
	clientPort, err := e.ReservePort(ctx)
	if err != nil {
		return err
	}
	peerPort, err := e.ReservePort(ctx)
	if err != nil {
		return err
	}
	clientURL := "https://" + Loopback(clientPort)
	peerURL := "http://" + Loopback(peerPort)

	admin, err := e.AdminCertificate("etcd-client")
	if err != nil {
		return err
	}
	err = e.WriteState(map[string][]byte{"etcd-client.crt": admin.Cert, "etcd-client.key": admin.Key})
	if err != nil {
		return err
	}
	e.EtcdConfig = &rest.Config{
		Host:            clientURL,
		TLSClientConfig: rest.TLSClientConfig{CAData: e.CA(), CertData: admin.Cert, KeyData: admin.Key},
	}

	flags := append(e.EtcdFlags(e.Path("state", "etcd"), clientURL, peerURL),
		"--initial-cluster=default="+peerURL,
		"--watch-progress-notify-interval=5s", // kubeadm sets this too.
	)
	e.Etcd, err = e.Run("etcd", e.Tool("etcd"), serverVariables, flags...)
	if err != nil {
		return err
	}
	return e.Etcd.Await(ctx, Answers(e.EtcdConfig, "/health"))
}
