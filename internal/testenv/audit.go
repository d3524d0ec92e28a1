package testenv

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// auditPolicy records every attempt to write, dry runs and no-ops included,
// except to Leases.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    resources: [{group: coordination.k8s.io}]
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
`

// Write is one request to change something, as the API server recorded it.
type Write struct {
	Verb        string
	Resource    string
	Subresource string
	Namespace   string
	Name        string
	// User is who was authenticated.
	User string
	// Program is the name in the user agent.
	Program string
	// Code is the HTTP status of the answer.
	Code int32
}

func (a *APIServer) auditLog() string { return a.env.Path("logs", a.Name+"-audit.log") }

// Writes returns the server's audit log, oldest first.
func (a *APIServer) Writes() ([]Write, error) {
	log, err := os.ReadFile(a.auditLog())
	if err != nil {
		return nil, err
	}
	var writes []Write
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The line is still being written.
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		if event.ObjectRef == nil || event.ResponseStatus == nil {
			continue
		}
		program, _, _ := strings.Cut(event.UserAgent, "/")
		writes = append(writes, Write{
			Verb:        event.Verb,
			Resource:    event.ObjectRef.Resource,
			Subresource: event.ObjectRef.Subresource,
			Namespace:   event.ObjectRef.Namespace,
			Name:        event.ObjectRef.Name,
			User:        event.User.Username,
			Program:     program,
			Code:        event.ResponseStatus.Code,
		})
	}
	return writes, nil
}
