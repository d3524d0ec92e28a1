package download

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/pkg/errors"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"
	corev1 "k8s.io/api/core/v1"
)

// linkScheme names the link as a kind of proxy. That is the only way to give go-git a dialer for SSH.
const linkScheme = "fleetwright"

func (r *gitRepository) useSSH(secret credentials, link *link) error {
	address, err := url.Parse(r.source.URL)
	if err != nil {
		return errors.WithStack(err)
	}
	user := cmp.Or(address.User.Username(), gitssh.DefaultUsername)
	keys, err := gitssh.NewPublicKeys(user, []byte(secret.value(identityKey)), secret.value(corev1.BasicAuthPasswordKey))
	if err != nil {
		return secret.lacks("a private key under " + identityKey + ", and its passphrase, if it has one, under password")
	}
	hosts, err := parseKnownHosts(secret.value(knownHostsKey))
	if err != nil {
		return secret.lacks("the server's key under " + knownHostsKey + ", as ssh-keyscan prints it")
	}

	keys.HostKeyAlgorithms = hosts.HostKeyAlgorithms(net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "22")))
	keys.HostKeyCallback = func(host string, remote net.Addr, key ssh.PublicKey) error {
		if hosts.HostKeyCallback()(host, remote, key) != nil {
			return unverified("its host key is not in %s of Secret %s", knownHostsKey, secret.secret)
		}
		return nil
	}
	r.auth = keys

	// No file of this machine may redirect the connection.
	gitssh.DefaultSSHConfig = nil
	proxy.RegisterDialerType(linkScheme, func(*url.URL, proxy.Dialer) (proxy.Dialer, error) { return link, nil })
	r.proxy = transport.ProxyOptions{URL: linkScheme + "://link"}
	return nil
}

// parseKnownHosts goes through a pipe, since the library reads only files and the manager can write none.
func parseKnownHosts(text string) (*knownhosts.HostKeyDB, error) {
	if text == "" {
		return nil, errors.New("it is empty")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = reader.Close() }()
	go func() {
		_, _ = writer.WriteString(text) // The reader reports what is missing.
		_ = writer.Close()
	}()

	// NewDB would read the file twice.
	callback, err := knownhosts.New(fmt.Sprint("/dev/fd/", reader.Fd()))
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return callback.ToDB(), nil
}
