// Package cniconfig checks CNI network configs, and defines the form in which
// they travel from the hub to the installer on a node.
package cniconfig

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// Neither starts with a dot, which marks the installer's own files.
var (
	pluginName = regexp.MustCompile(`^\w[-.\w]{0,127}$`)
	fileName   = regexp.MustCompile(`^\w[-.\w]{0,127}\.(conf|conflist|json)$`)
	// networkName is the CNI specification's rule.
	networkName = regexp.MustCompile(`^[a-zA-Z0-9][-.\w]*$`)
	// version is every release of the specification. Plugins refuse any other.
	version = regexp.MustCompile(`^(0\.[1-4]\.0|0\.3\.1|1\.[01]\.0)$`)
)

// CheckPluginName refuses what cannot be a plugin's file name.
func CheckPluginName(name string) error {
	if !pluginName.MatchString(name) {
		return errors.New("must be a plugin's file name, such as bridge or host-local")
	}
	return nil
}

// CheckFileName refuses a name that no runtime would read.
func CheckFileName(name string) error {
	if !fileName.MatchString(name) {
		return errors.New("must be a file name that ends in .conflist, .conf or .json")
	}
	return nil
}

type plugin struct {
	Type string `json:"type"`
	MTU  int    `json:"mtu"`
	IPAM struct {
		Type string `json:"type"`
		// These are host-local's. Other plugins use the names for other things.
		Subnet, Ranges json.RawMessage
	} `json:"ipam"`
}

// subnets returns those that host-local would hand addresses out of.
func (p plugin) subnets() (subnets []string) {
	var subnet string
	var ranges [][]struct{ Subnet string }
	if p.IPAM.Type != "host-local" {
		return nil
	}
	if json.Unmarshal(p.IPAM.Subnet, &subnet) == nil {
		subnets = append(subnets, subnet)
	}
	_ = json.Unmarshal(p.IPAM.Ranges, &ranges) // Without any, there is nothing to check.
	for _, r := range slices.Concat(ranges...) {
		subnets = append(subnets, r.Subnet)
	}
	// Calico replaces these before it calls host-local.
	return slices.DeleteFunc(subnets, func(subnet string) bool { return strings.HasPrefix(subnet, "usePodCidr") })
}

type network struct {
	plugin
	Name    string   `json:"name"`
	Version string   `json:"cniVersion"`
	Plugins []plugin `json:"plugins"`
}

// Check checks a config, in JSON, and returns the plugins that it calls. It does
// not judge the values that skip, which may be nil, accepts.
func Check(file string, content []byte, skip func(value string) bool) (calls []string, err error) {
	var config network
	if err := json.Unmarshal(content, &config); err != nil {
		var wrong *json.UnmarshalTypeError
		if errors.As(err, &wrong) && wrong.Field != "" {
			return nil, errors.Errorf("%s must not be a JSON %s", wrong.Field, wrong.Value)
		}
		return nil, errors.New("it must be a JSON object")
	}
	check := func(field, value string, pattern *regexp.Regexp, example string) {
		if err == nil && !pattern.MatchString(value) && (skip == nil || !skip(value)) {
			err = errors.Errorf("%s is missing or invalid: it must be like %q", field, example)
		}
	}
	check("cniVersion", config.Version, version, "1.0.0")
	check("name", config.Name, networkName, "pod-network")
	checkPlugin := func(prefix string, p plugin) {
		check(prefix+"type", p.Type, pluginName, "bridge")
		if calls = append(calls, p.Type); p.IPAM.Type != "" {
			check(prefix+"ipam.type", p.IPAM.Type, pluginName, "host-local")
			calls = append(calls, p.IPAM.Type)
		}
		for _, subnet := range p.subnets() {
			if _, invalid := netip.ParsePrefix(subnet); invalid != nil && err == nil && (skip == nil || !skip(subnet)) {
				err = errors.Errorf("%sipam has the subnet %.64q, which is not a CIDR", prefix, subnet)
			}
		}
	}
	switch isList := path.Ext(file) == ".conflist"; {
	case isList && len(config.Plugins) == 0:
		return nil, errors.New("plugins is missing or empty: a config of one plugin goes in a .conf file")
	case !isList && len(config.Plugins) > 0:
		return nil, errors.New("it has plugins, so its name must end in .conflist")
	case !isList:
		checkPlugin("", config.plugin)
	}
	for i, p := range config.Plugins {
		checkPlugin(fmt.Sprintf("plugins[%d].", i), p)
	}
	slices.Sort(calls)
	return slices.Compact(calls), err
}
