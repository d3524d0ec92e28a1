package remote

import (
	"maps"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster API keeps each Cluster's kubeconfig in a Secret with this suffix, under this key.
const (
	kubeconfigSuffix = "-kubeconfig"
	kubeconfigKey    = "value"
)

func kubeconfigSecret(cluster client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + kubeconfigSuffix}
}

// parseKubeconfig accepts inline credentials only. Whoever can write the Secret
// could otherwise run a program in the manager's pod, or have the pod's files sent to
// their own server. Errors never quote the content.
func parseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig in YAML or JSON")
	}
	field := externalReference(file)
	if field != "" {
		return nil, errors.Errorf("it has %s, and only inline credentials are accepted", field)
	}

	current := file.Contexts[file.CurrentContext]
	if current == nil {
		return nil, errors.New("its current-context names no context")
	}
	cluster := file.Clusters[current.Cluster]
	if cluster == nil || cluster.Server == "" {
		return nil, errors.New("its current context has no server")
	}
	if cluster.ProxyURL != "" && !isProxyURL(cluster.ProxyURL) {
		return nil, errors.New("its proxy-url must be an http, https or socks5 URL, with any password percent-encoded")
	}

	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("its current context is incomplete or contradicts itself")
	}
	if _, _, err := rest.DefaultServerUrlFor(config); err != nil {
		return nil, errors.New("its server is not a URL")
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New("its certificates or its key cannot be used")
	}
	return config, nil
}

// externalReference names the first field that points outside the kubeconfig, or returns "".
func externalReference(file *clientcmdapi.Config) string {
	for _, name := range slices.Sorted(maps.Keys(file.AuthInfos)) {
		user := file.AuthInfos[name]
		switch {
		case user.Exec != nil:
			return "users[].user.exec"
		case user.AuthProvider != nil:
			return "users[].user.auth-provider"
		case user.TokenFile != "":
			return "users[].user.tokenFile"
		case user.ClientCertificate != "":
			return "users[].user.client-certificate"
		case user.ClientKey != "":
			return "users[].user.client-key"
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return "clusters[].cluster.certificate-authority"
		}
	}
	return ""
}
