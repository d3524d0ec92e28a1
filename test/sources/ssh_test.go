package sources_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
)

// newSSHKey returns a key, and its private part as ssh-keygen writes it.
func newSSHKey(c *client) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	c.must(err)
	signer, err := ssh.NewSignerFromKey(private)
	c.must(err)
	block, err := ssh.MarshalPrivateKey(private, "")
	c.must(err)
	return signer, pem.EncodeToMemory(block)
}

// serveSSH runs the real git upload-pack for one user's key, and returns the server's address.
func serveSSH(c *client, git *sources.Git, host ssh.Signer, user ssh.PublicKey) string {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)

	listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
	c.must(err)
	c.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go serveUploadPack(connection, config, git)
		}
	}()
	return listener.Addr().String()
}

func serveUploadPack(connection net.Conn, config *ssh.ServerConfig, git *sources.Git) {
	defer func() { _ = connection.Close() }()
	_, channels, globalRequests, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(globalRequests)

	for incoming := range channels {
		session, requests, err := incoming.Accept()
		if err != nil {
			return
		}
		_ = (<-requests).Reply(true, nil)
		command := git.Command("upload-pack", ".")
		command.Stdout = session
		input, _ := command.StdinPipe()
		go func() {
			_, _ = io.Copy(input, session)
			_ = input.Close()
		}()
		_ = command.Run()
		_, _ = session.SendRequest("exit-status", false, make([]byte, 4))
		_ = session.Close()
	}
}

func TestSSHNeedsBothKeysAndAnAllowedAddress(t *testing.T) {
	c := newClient(t)
	git := sources.NewGit(t)
	git.Commit(valueOfA("1"))
	host, _ := newSSHKey(c)
	user, identity := newSSHKey(c)
	stranger, strangersIdentity := newSSHKey(c)
	address := serveSSH(c, git, host, user.PublicKey())

	request := func(identity []byte, knownHosts string) fetch.Request {
		return fetch.Request{
			Source:      v1alpha1.Source{Kind: v1alpha1.SourceGit, URL: "ssh://git@" + address + "/platform", SecretRef: &v1alpha1.SecretReference{Name: "key"}},
			Credentials: map[string][]byte{"identity": bytes.ReplaceAll(identity, []byte("\n"), []byte("\r\n")), "known_hosts": []byte(knownHosts)},
		}
	}
	known := knownhosts.Line([]string{address}, host.PublicKey())
	hashed := knownhosts.HashHostname(knownhosts.Normalize(address)) + " " + string(ssh.MarshalAuthorizedKey(host.PublicKey()))
	c.Expect(c.values(request(identity, "# A comment.\r\n"+known+"\r\n"))).To(ConsistOf("a=1"))
	c.Expect(c.values(request(identity, hashed))).To(ConsistOf("a=1"))

	c.expectFailure(request(identity, knownhosts.Line([]string{address}, stranger.PublicKey())), v1alpha1.SourceUnverifiedReason, "host key")
	c.expectFailure(request(identity, knownhosts.Line([]string{"git.example.invalid"}, host.PublicKey())), v1alpha1.SourceUnverifiedReason, "host key")
	c.expectFailure(request(identity, ""), v1alpha1.CredentialsMissingReason, "known_hosts")
	c.expectFailure(request([]byte(password), known), v1alpha1.CredentialsMissingReason, "identity")
	c.expectFailure(request(strangersIdentity, known), v1alpha1.SourceUnavailableReason, "refuses the SSH key")

	c.runner.Guard = &egress.Guard{}
	c.expectFailure(request(identity, known), v1alpha1.SourceUnavailableReason, "--allow-networks")
}
