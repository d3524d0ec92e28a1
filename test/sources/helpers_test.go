// Package sources_test fetches from real servers, through the real child process.
package sources_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// client fetches as the manager does, and may dial only 127.0.0.1.
type client struct {
	*WithT
	t      *testing.T
	root   string
	runner fetch.Runner
}

func newClient(t *testing.T) *client {
	t.Helper()
	t.Parallel()
	c := &client{WithT: NewWithT(t), t: t}
	var err error
	c.root, err = checkout.Root()
	c.must(err)
	c.runner = fetch.Runner{
		Program: filepath.Join(c.root, "bin", "fleetwright"),
		Guard:   &egress.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}},
	}
	return c
}

func (c *client) must(err error) {
	c.t.Helper()
	c.Expect(err).NotTo(HaveOccurred())
}

// get fetches a source that must work.
func (c *client) get(request fetch.Request) fetch.Result {
	c.t.Helper()
	result, failure := c.runner.Fetch(c.t.Context(), request)
	c.Expect(failure).To(BeNil())
	return result
}

// values fetches ConfigMaps, and returns name=value for each.
func (c *client) values(request fetch.Request) []string {
	c.t.Helper()
	var values []string
	for _, text := range c.get(request).Content.Objects {
		var configMap corev1.ConfigMap
		c.must(json.Unmarshal(text, &configMap))
		values = append(values, configMap.Name+"="+configMap.Data["value"])
	}
	return values
}

// expectFailure fetches a source that must fail. No failure may quote a password or a server's answer.
func (c *client) expectFailure(request fetch.Request, reason string, messageParts ...string) fetch.Failure {
	c.t.Helper()
	_, failure := c.runner.Fetch(c.t.Context(), request)
	c.Expect(failure).To(HaveField("Reason", reason))
	for _, part := range messageParts {
		c.Expect(failure.Message).To(ContainSubstring(part))
	}
	c.Expect(failure.Message).NotTo(Or(ContainSubstring(password), ContainSubstring("words of the server")))
	return *failure
}

const password = "hunter2"

// withLogin adds a Secret as kubectl makes it from files that were saved on Windows.
func withLogin(request fetch.Request, givenPassword string) fetch.Request {
	request.Source.SecretRef = &v1alpha1.SecretReference{Name: "login"}
	request.Credentials = map[string][]byte{"username": []byte("\uFEFFrobot\r\n"), "password": []byte(givenPassword + "\r\n")}
	return request
}

// after asks for what is newer than an earlier result.
func after(earlier fetch.Result, request fetch.Request) fetch.Request {
	request.Stored = &earlier.Origin
	request.Known = &earlier.Origin
	return request
}

func configMap(name, value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}\n", name, value)
}
