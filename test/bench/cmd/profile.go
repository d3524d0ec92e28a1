package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// profile is a CPU profile that the manager is recording. A nil profile does nothing.
type profile struct {
	url string
	// prefix starts the paths of its files.
	prefix     string
	connection *net.TCPConn
}

// startProfile returns nil without -profiles.
func (b *bench) startProfile(ctx context.Context, f *fleet, name string) (*profile, error) {
	if b.profileDir == "" {
		return nil, nil
	}
	if err := os.MkdirAll(b.profileDir, 0o750); err != nil {
		return nil, errors.WithStack(err)
	}
	p := &profile{
		url:    f.sandbox.Manager.ProfileURL,
		prefix: filepath.Join(b.profileDir, fmt.Sprintf("%dclusters-%s", len(f.names), name)),
	}
	if err := p.saveHeap(ctx, ".heap-before.pprof"); err != nil {
		return nil, err
	}

	address, err := net.ResolveTCPAddr("tcp", strings.TrimPrefix(p.url, "http://"))
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if p.connection, err = net.DialTCP("tcp", nil, address); err != nil {
		return nil, errors.WithStack(err)
	}
	// The run's length is not known yet, so this asks for too much, and save ends it.
	_, err = fmt.Fprintf(p.connection, "GET /debug/pprof/profile?seconds=%.0f HTTP/1.1\r\nHost: %s\r\n\r\n", 2*patience.Seconds(), address)
	return p, errors.WithStack(err)
}

// save ends the recording. Go's server stops a profile when the request's side of the connection closes, and still sends it.
func (p *profile) save(ctx context.Context) error {
	if p == nil {
		return nil
	}
	if err := p.connection.CloseWrite(); err != nil {
		return errors.WithStack(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(p.connection), nil)
	if err != nil {
		return errors.Wrap(err, "reading the CPU profile")
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return errors.Wrap(err, "reading the CPU profile")
	}
	if response.StatusCode != http.StatusOK {
		return errors.Errorf("the manager gave no CPU profile: %s", body)
	}

	if err := os.WriteFile(p.prefix+".cpu.pprof", body, 0o600); err != nil {
		return errors.WithStack(err)
	}
	return p.saveHeap(ctx, ".heap.pprof")
}

func (p *profile) saveHeap(ctx context.Context, suffix string) error {
	heap, err := testenv.Get(ctx, &rest.Config{Host: p.url}, "/debug/pprof/heap?gc=1")
	if err != nil {
		return err
	}
	return errors.WithStack(os.WriteFile(p.prefix+suffix, []byte(heap), 0o600))
}

// abandon ends the recording, if save has not.
func (p *profile) abandon() {
	if p != nil {
		_ = p.connection.Close()
	}
}
