package remote

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

const (
	proxyUser     = "hub"
	proxyPassword = "hunter2"
)

// proxyFault is how a testProxy treats new connections.
type proxyFault int

const (
	proxyWorks proxyFault = iota
	proxyHangs
	proxyHangsUp
	proxyHasNoRoute
	// proxySendsGarbage answers in no protocol, and quotes the password.
	proxySendsGarbage
)

// testProxy is a CONNECT or SOCKS5 proxy on loopback. Every tunnel leads to its
// link, whichever address the client asks for.
type testProxy struct {
	scheme  string
	address string
	fixture *fixture
	link    *testenv.Link

	mu          sync.Mutex
	listener    net.Listener
	connections []net.Conn
	fault       proxyFault
	targets     []string
}

func (f *fixture) proxy(scheme string) *testProxy {
	port, err := env.ReservePort(f.t.Context())
	f.Expect(err).NotTo(HaveOccurred())
	p := &testProxy{scheme: scheme, address: net.JoinHostPort("127.0.0.1", port), fixture: f, link: f.link()}
	p.start()
	f.t.Cleanup(p.stop)
	return p
}

func (p *testProxy) url(password string) string {
	return (&url.URL{Scheme: p.scheme, User: url.UserPassword(proxyUser, password), Host: p.address}).String()
}

// name is what messages call the proxy.
func (p *testProxy) name() string { return "proxy " + p.scheme + "://" + p.address }

func (p *testProxy) start() {
	f := p.fixture
	listener, err := new(net.ListenConfig).Listen(f.t.Context(), "tcp", p.address)
	f.Expect(err).NotTo(HaveOccurred())
	if p.scheme == "https" {
		serving, err := tls.LoadX509KeyPair(filepath.Join(env.Dir, "state", "tls.crt"), filepath.Join(env.Dir, "state", "tls.key"))
		f.Expect(err).NotTo(HaveOccurred())
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{serving}, MinVersion: tls.VersionTLS12})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listener = listener
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
}

// stop closes the port and every tunnel.
func (p *testProxy) stop() {
	p.mu.Lock()
	_ = p.listener.Close()
	p.mu.Unlock()
	p.setFault(proxyHangsUp)
}

// setFault also closes every tunnel.
func (p *testProxy) setFault(fault proxyFault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
	for _, connection := range p.connections {
		_ = connection.Close()
	}
	p.connections = nil
}

// tunnels returns the address that each tunnel so far was asked for.
func (p *testProxy) tunnels() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.targets)
}

func (p *testProxy) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	p.mu.Lock()
	p.connections = append(p.connections, client)
	fault := p.fault
	p.mu.Unlock()

	switch fault {
	case proxyHangsUp:
		return
	case proxySendsGarbage:
		_, _ = io.WriteString(client, proxyPassword+"\r\n\r\n")
		fallthrough
	case proxyHangs:
		_, _ = io.Copy(io.Discard, client)
		return
	default:
	}
	handshake := acceptConnect
	if p.scheme == "socks5" {
		handshake = acceptSOCKS5
	}
	target := handshake(client, fault != proxyHasNoRoute)
	if target == "" {
		return
	}
	p.mu.Lock()
	p.targets = append(p.targets, target)
	p.mu.Unlock()

	upstream, err := new(net.Dialer).DialContext(p.fixture.t.Context(), "tcp", strings.TrimPrefix(p.link.Config.Host, "https://"))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(upstream, client)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(client, upstream)
}

// acceptConnect returns the address that the client asks for, or "" after a refusal. Its refusals quote the credentials.
func acceptConnect(client net.Conn, hasRoute bool) string {
	request, err := http.ReadRequest(bufio.NewReader(client))
	if err != nil || request.Method != http.MethodConnect {
		return ""
	}
	login, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(request.Header.Get("Proxy-Authorization"), "Basic "))
	switch {
	case string(login) != proxyUser+":"+proxyPassword:
		_, _ = fmt.Fprintf(client, "HTTP/1.1 407 Not with %s\r\n\r\n", login)
		return ""
	case !hasRoute:
		_, _ = fmt.Fprintf(client, "HTTP/1.1 502 No route for %s\r\n\r\n", login)
		return ""
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	return request.Host
}

// acceptSOCKS5 is like acceptConnect, by RFC 1928 and RFC 1929, for IPv4 addresses.
func acceptSOCKS5(client net.Conn, hasRoute bool) string {
	const (
		socksVersion    = 5
		loginVersion    = 1
		byPassword      = 2
		succeeded       = 0
		rejected        = 1
		hostUnreachable = 4
		ipv4            = 1
	)
	// After a failed read the bytes are zero, which is no valid login.
	read := func(count byte) []byte {
		bytes := make([]byte, count)
		_, _ = io.ReadFull(client, bytes)
		return bytes
	}
	readCounted := func() string { return string(read(read(1)[0])) }

	read(1)
	readCounted()
	_, _ = client.Write([]byte{socksVersion, byPassword})

	read(1)
	user := readCounted()
	password := readCounted()
	if user != proxyUser || password != proxyPassword {
		_, _ = client.Write([]byte{loginVersion, rejected})
		return ""
	}
	_, _ = client.Write([]byte{loginVersion, succeeded})

	read(4)
	address := netip.AddrFrom4([4]byte(read(4)))
	port := binary.BigEndian.Uint16(read(2))
	if !hasRoute {
		_, _ = client.Write([]byte{socksVersion, hostUnreachable, 0, ipv4, 0, 0, 0, 0, 0, 0})
		return ""
	}
	_, _ = client.Write([]byte{socksVersion, succeeded, 0, ipv4, 0, 0, 0, 0, 0, 0})
	return netip.AddrPortFrom(address, port).String()
}
