// Package redfish follows the links of one BMC's Redfish service, and never a link to
// another host.
package redfish

import (
	"context"
	"net/url"
	"strings"

	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// ServiceRoot is the link from which all others are reached.
const ServiceRoot = "/redfish/v1/"

// Link is a reference from one resource to another.
type Link struct {
	ID string `json:"@odata.id"`
}

// Get decodes the resource at a link.
func Get(ctx context.Context, bmc *device.Client, link string, into any) error {
	target, err := resolve(bmc, link)
	if err != nil {
		return err
	}
	return bmc.Get(ctx, target, into)
}

// Post sends JSON to the action at a link, and does not retry.
func Post(ctx context.Context, bmc *device.Client, link string, content []byte) error {
	target, err := resolve(bmc, link)
	if err != nil {
		return err
	}
	return bmc.Post(ctx, target, content)
}

// resolve turns a link into a URL on the BMC's endpoint.
func resolve(bmc *device.Client, link string) (*url.URL, error) {
	target, err := url.Parse(link)
	if err != nil || !isWithin(bmc, target) {
		return nil, &device.ReplyError{Path: link, Problem: "is not a link within this BMC"}
	}

	// The endpoint may serve /redfish under a path that the BMC's links leave out.
	prefix, _, _ := strings.Cut(bmc.Endpoint.Path, "/redfish")
	if !strings.HasPrefix(target.Path, prefix+"/") {
		target.Path = prefix + target.Path
		target.RawPath = ""
	}
	return target, nil
}

func isWithin(bmc *device.Client, target *url.URL) bool {
	sameHost := target.Host == "" || bmc.IsSameOrigin(target)
	return sameHost && strings.HasPrefix(target.Path, "/")
}
