// Package kubeversion holds the oldest versions that Fleetwright supports, and
// compares an API server's version with them. docs/guides/install.md gives the reasons.
package kubeversion

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pkg/errors"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

const (
	// OldestHub is the first Kubernetes that serves the selectable fields of Fleetwright's CRDs.
	OldestHub = "v1.31"
	// OldestWorkload is the first Kubernetes that has every field that the add-ons render.
	OldestWorkload = "v1.30"
	// OldestClusterAPI is the first Cluster API that serves v1beta2.
	OldestClusterAPI = "v1.11"
)

// Server is the version of an API server.
type Server struct {
	info version.Info
}

// Read asks an API server for its version.
func Read(ctx context.Context, client rest.Interface) (Server, error) {
	request := client.Get().AbsPath("/version").SetHeader("Accept", "application/json")
	body, err := request.Do(ctx).Raw()
	if err != nil {
		return Server{}, errors.WithStack(err)
	}
	var server Server
	err = json.Unmarshal(body, &server.info)
	return server, errors.WithStack(err)
}

// OlderThan reports whether the server's APIs are older than oldest. A version that cannot be parsed is not older.
func (s Server) OlderThan(oldest string) bool {
	effective := s.emulated()
	if effective == nil {
		effective, _ = utilversion.ParseGeneric(s.info.GitVersion)
	}
	return effective != nil && effective.LessThan(utilversion.MustParseGeneric(oldest))
}

// String returns the version for a message.
func (s Server) String() string {
	emulated := s.emulated()
	if emulated != nil {
		return fmt.Sprintf("%.64s emulating v%s", s.info.GitVersion, emulated)
	}
	return fmt.Sprintf("%.64s", s.info.GitVersion)
}

// emulated returns the older version that the server was told to behave as, or nil.
func (s Server) emulated() *utilversion.Version {
	if s.info.EmulationMajor == s.info.Major && s.info.EmulationMinor == s.info.Minor {
		return nil
	}
	emulated, _ := utilversion.ParseGeneric(s.info.EmulationMajor + "." + s.info.EmulationMinor)
	return emulated
}
