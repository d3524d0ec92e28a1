package testenv

import (
	"context"
	"net"
	"strconv"

	"github.com/pkg/errors"
)

// These ports are below the range that the kernel gives to outgoing connections. Such a
// connection could otherwise take a reserved port before its program listens on it.
const (
	firstPort = 21000
	lastPort  = 31999
)

// ReservePort returns a free loopback port for a program to listen on. An abstract socket that is
// named after the port keeps other environments off it until Stop.
func (e *Env) ReservePort(ctx context.Context) (string, error) {
	var config net.ListenConfig
	for number := firstPort; number <= lastPort; number++ {
		port := strconv.Itoa(number)
		claim, err := config.Listen(ctx, "unix", "@fleetwright-sandbox-port-"+port)
		if err != nil {
			continue
		}
		e.mu.Lock()
		e.portClaims = append(e.portClaims, claim)
		e.mu.Unlock()

		probe, err := config.Listen(ctx, "tcp", Loopback(port))
		if err == nil {
			return port, probe.Close()
		}
	}
	return "", errors.New("no free loopback port")
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port string) string {
	return net.JoinHostPort(loopbackAddress, port)
}
