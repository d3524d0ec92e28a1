package nodemetrics

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

// nodePlan is one node's entry with its templates run.
type nodePlan struct {
	node    string
	sensors *v1alpha1.NodeSensors
	// logins say where each source's credentials are on the hub.
	logins map[*v1alpha1.SensorSource]login
	err    error
}

type login struct {
	addon.NodeSecret
	// fixed is true for a name that is the same for all nodes, and so needs no label.
	fixed bool
}

// plan returns those of the nodes that an entry matches, by name.
func (r *renderer) plan(facts addon.Facts) []nodePlan {
	selectors := make([]labels.Selector, len(r.Nodes))
	for i := range r.Nodes {
		selectors[i] = selection.Compile(&r.Nodes[i].NodeSelector)
	}
	var plans []nodePlan
	for _, node := range facts.Nodes {
		at := slices.IndexFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(labels.Set(node.Labels)) })
		// An entry with no source is how nodes are left out.
		if at < 0 || len(sourcesOf(&r.Nodes[at].NodeSensors)) == 0 {
			continue
		}
		plan := nodePlan{node: node.Name, sensors: r.Nodes[at].NodeSensors.DeepCopy(), logins: map[*v1alpha1.SensorSource]login{}}
		for _, s := range sourcesOf(plan.sensors) {
			if err := plan.resolve(s, node, facts); err != nil && plan.err == nil {
				plan.err = errors.Errorf("nodes[%d].%s.%s", at, s.field, err)
			}
		}
		plans = append(plans, plan)
	}
	slices.SortFunc(plans, func(a, b nodePlan) int { return cmp.Compare(a.node, b.node) })
	return plans
}

// resolve fills a source in for a node. Its errors start with the field.
func (p nodePlan) resolve(s source, node *corev1.Node, facts addon.Facts) (err error) {
	expander := template.New(facts.View.WithNode(node).WithMachine(facts.Machines[node.Name]))
	run := func(field string, text *string) {
		if isTemplate(*text) && err == nil {
			*text, err = expander.Text(*text)
			*text, err = strings.TrimSpace(*text), errors.Wrap(err, field)
		}
	}
	run("endpoint", &s.Endpoint)
	run("tls.serverName", &s.TLS.ServerName)
	if secret := s.BasicAuthSecret; secret != nil {
		fixed := !isTemplate(secret.Name)
		if run("basicAuthSecret.name", &secret.Name); err == nil && len(validation.IsDNS1123Subdomain(secret.Name)) > 0 {
			return errors.Errorf("basicAuthSecret.name: %.64q is not a Secret's name", secret.Name)
		}
		p.logins[s.SensorSource] = login{addon.NodeSecret{Name: secret.Name}, fixed}
	}
	if err == nil && s.fromHost {
		p.sensors.InletTemp.BareMetalHost = false
		err = p.fillFromHost(s, facts.Hosts[node.Name])
	}
	if err != nil || s.Type == v1alpha1.SensorFake {
		return err
	}
	endpoint, err := device.ParseEndpoint(s.Endpoint)
	if err != nil {
		return errors.Wrap(err, "endpoint")
	}
	if s.Endpoint = endpoint.String(); len(s.Endpoint) > 2048 || len(s.TLS.ServerName) > validation.DNS1123SubdomainMaxLength {
		return errors.New("endpoint: it, or tls.serverName, is too long")
	}
	return nil
}

func (p nodePlan) fillFromHost(s source, host addon.Host) error {
	if host.Address == "" {
		return errors.New("bareMetalHost: no BareMetalHost with a BMC address is the host of the Node's Machine")
	}
	if s.Endpoint == "" {
		s.Endpoint = endpointOf(host.Address)
	}
	if s.BasicAuthSecret == nil && host.CredentialsName != "" {
		p.logins[s.SensorSource] = login{NodeSecret: addon.NodeSecret{Name: host.CredentialsName, OfHost: true}}
	}
	s.TLS.InsecureSkipVerify = s.TLS.InsecureSkipVerify || host.SkipsVerification && s.TLS.CABundle == ""
	return nil
}

// endpointOf returns the Redfish endpoint of a BMC address in Metal3's form, such
// as redfish-virtualmedia+http://host/redfish/v1/Systems/1 or ipmi://host:623.
func endpointOf(address string) string {
	parsed, err := url.Parse(withDriver(address))
	if err != nil {
		return ""
	}
	// A driver's name says nothing of the transport: redfish-uefihttp boots the host over HTTP.
	driver, transport, _ := strings.Cut(parsed.Scheme, "+")
	endpoint := url.URL{Scheme: "https", Host: parsed.Host}
	if transport == "http" {
		endpoint.Scheme = "http"
	}
	portIsForIPMI := driver == "ipmi" || driver == "libvirt"
	if portIsForIPMI {
		endpoint.Host = strings.TrimSuffix(parsed.Host, ":"+parsed.Port())
	}
	return endpoint.String()
}

// withDriver spells out Metal3's short forms: host, host:port and driver:host.
func withDriver(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	parsed, err := url.Parse(address)
	startsWithDriver := err == nil && strings.Trim(parsed.Opaque, "0123456789") != ""
	if startsWithDriver {
		return strings.Replace(address, ":", "://", 1)
	}
	return "ipmi://" + address
}

// NodeSecrets implements addons.NodeSecretNamer.
func (r *renderer) NodeSecrets(facts addon.Facts) (secrets []addon.NodeSecret) {
	for _, plan := range r.plan(facts) {
		for _, login := range plan.logins {
			if !login.fixed && plan.err == nil {
				secrets = append(secrets, login.NodeSecret)
			}
		}
	}
	return secrets
}
