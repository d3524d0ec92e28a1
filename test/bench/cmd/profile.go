package main

import (
	"bufio"
	"context"
	stderrors "errors"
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

// profile is a CPU profile that a replica is recording.
type profile struct {
	url string
	// prefix starts the paths of its files.
	prefix     string
	connection *net.TCPConn
}

// profiles has one for each replica that runs, or none without -profiles.
type profiles []*profile

func (b *bench) newProfiles(f *fleet, name string) profiles {
	if b.profileDir == "" {
		return nil
	}
	var all profiles
	replicas := f.sandbox.Replicas()
	for i, replica := range replicas {
		prefix := fmt.Sprintf("%dclusters-%s", len(f.names), name)
		if len(replicas) > 1 {
			prefix += fmt.Sprint("-replica", i+1)
		}
		all = append(all, &profile{url: replica.ProfileURL, prefix: filepath.Join(b.profileDir, prefix)})
	}
	return all
}

func (b *bench) saveHeaps(ctx context.Context, f *fleet, name string) error {
	for _, p := range b.newProfiles(f, name) {
		if err := p.saveHeap(ctx, ".heap.pprof"); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) startProfiles(ctx context.Context, f *fleet, name string) (profiles, error) {
	all := b.newProfiles(f, name)
	for i, p := range all {
		if err := p.start(ctx); err != nil {
			all[:i].abandon()
			return nil, err
		}
	}
	return all, nil
}

func (all profiles) save(ctx context.Context) error {
	var failures []error
	for _, p := range all {
		failures = append(failures, p.save(ctx))
	}
	return stderrors.Join(failures...)
}

// abandon ends the recordings, if save has not.
func (all profiles) abandon() {
	for _, p := range all {
		_ = p.connection.Close()
	}
}

func (p *profile) start(ctx context.Context) error {
	if err := p.saveHeap(ctx, ".heap-before.pprof"); err != nil {
		return err
	}

	address, err := net.ResolveTCPAddr("tcp", strings.TrimPrefix(p.url, "http://"))
	if err != nil {
		return errors.WithStack(err)
	}
	if p.connection, err = net.DialTCP("tcp", nil, address); err != nil {
		return errors.WithStack(err)
	}
	// The run's length is not known yet, so this asks for too much, and save ends it.
	_, err = fmt.Fprintf(p.connection, "GET /debug/pprof/profile?seconds=%.0f HTTP/1.1\r\nHost: %s\r\n\r\n", 2*patience.Seconds(), address)
	return errors.WithStack(err)
}

// save ends the recording. Go's server stops a profile when the request's side of the connection closes, and still sends it.
func (p *profile) save(ctx context.Context) error {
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
