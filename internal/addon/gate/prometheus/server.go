// Package prometheus sends a gate's query to a Prometheus, and judges the reply.
package prometheus

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/promql"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

const (
	// queryTimeout is below requestTimeout, so that Prometheus itself reports a slow query.
	queryTimeout   = 8 * time.Second
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 1 << 20

	usernameKey = "username"
	passwordKey = "password"
)

// Server is one Prometheus, or a server with the same API.
type Server struct {
	// name is what evidence calls the server.
	name          string
	baseURL       string
	client        *http.Client
	authorization string
	// explain describes a request that got no reply.
	explain func(error) string
	// redactor keeps the credentials out of what is quoted from a reply.
	redactor readiness.Redactor
}

// APIServer is the way to a workload cluster's API server.
type APIServer struct {
	Host   string
	Client *http.Client
	// Explain describes a request that got no reply.
	Explain func(error) string
}

// InCluster returns the server behind a Service, which is reached through the API server's proxy.
func InCluster(service *v1alpha1.PrometheusService, apiServer APIServer) Server {
	proxy := fmt.Sprintf("/api/v1/namespaces/%s/services/%s:%s:%d/proxy", service.Namespace, cmp.Or(service.Scheme, "http"), service.Name, service.Port)
	return Server{
		name:    fmt.Sprintf("Prometheus at Service %s/%s", service.Namespace, service.Name),
		baseURL: apiServer.Host + proxy + service.Path,
		client:  apiServer.Client,
		explain: apiServer.Explain,
	}
}

// AtURL returns the server at an address that the guard must allow. secret is the data of the
// gate's Secret, or nil. An error is about that Secret, and quotes no value.
func AtURL(address string, secret map[string][]byte, guard *egress.Guard) (Server, error) {
	client, err := guard.Client(secret[egress.CAKey])
	if err != nil {
		return Server{}, fmt.Errorf("the key %s holds no certificate in PEM", egress.CAKey)
	}
	authorization, err := authorizationOf(secret)
	if err != nil {
		return Server{}, err
	}
	_, credentials, _ := strings.Cut(authorization, " ")
	values := []string{credentials, string(secret[passwordKey])}
	return Server{
		name:          "Prometheus at " + address,
		baseURL:       address,
		client:        client,
		authorization: authorization,
		explain:       egress.Explain,
		redactor:      readiness.Redactor{Secrets: []readiness.Secret{{Values: values}}},
	}, nil
}

func authorizationOf(secret map[string][]byte) (string, error) {
	read := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(string(secret[key]), "\uFEFF")) }
	token := read(egress.TokenKey)
	username := read(usernameKey)
	password := read(passwordKey)

	hasLogin := username != "" || password != ""
	switch {
	case token != "" && hasLogin:
		return "", errors.New("it must have either the key token, or the keys username and password")
	case strings.ContainsAny(token, " \t\r\n"):
		return "", errors.New("the key token must hold one word")
	case token != "":
		return "Bearer " + token, nil
	case username != "" && password != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password)), nil
	case hasLogin:
		return "", errors.New("it must have both the key username and the key password")
	case secret != nil && read(egress.CAKey) == "":
		return "", errors.New("it has none of the keys token, username, password and ca.crt")
	}
	return "", nil
}

// Check sends a query for the present moment, by the server's clock, and judges the reply.
func (s Server) Check(ctx context.Context, query string, bounds promql.Bounds) finding.Finding {
	statusCode, body, err := s.get(ctx, query)
	if err != nil {
		return finding.Unknown("%s cannot be queried: %s. Check that it runs, and that it can be reached", s.name, s.explain(err))
	}
	if len(body) > maxReplyBytes {
		return finding.Unknown("The reply of %s is larger than %d MiB: make the query aggregate its series", s.name, maxReplyBytes>>20)
	}
	return s.judge(statusCode, body, bounds)
}

func (s Server) get(ctx context.Context, query string) (statusCode int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	parameters := url.Values{"query": {query}, "timeout": {queryTimeout.String()}}
	address := strings.TrimRight(s.baseURL, "/") + "/api/v1/query?" + parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "application/json")
	if s.authorization != "" {
		request.Header.Set("Authorization", s.authorization)
	}

	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return response.StatusCode, body, err
}
