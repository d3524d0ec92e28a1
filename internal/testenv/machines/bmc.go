package machines

import (
	"net"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/devices"
)

// Rack has a simulated BMC for each of some Machines, on one loopback port.
type Rack struct {
	// Set lists the BMCs. It is in the manager's namespace.
	Set  *v1alpha1.BMCSet
	Port string
	// BMCs are by the names of their Machines.
	BMCs map[string]*devices.BMC
}

// NewRack starts the BMCs. A change of power does nothing to a Node.
func (t *Test) NewRack(machines ...*clusterv1.Machine) *Rack {
	t.T.Helper()
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.T.Cleanup(server.Close)
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	t.Must(err)

	name := metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: t.Expand("$ID-bmcs")}
	login := &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"username": devices.Login, "password": devices.Login}}
	t.Must(t.Hub.Create(t.Ctx, login))

	rack := &Rack{Set: &v1alpha1.BMCSet{ObjectMeta: name}, Port: port, BMCs: map[string]*devices.BMC{}}
	rack.Set.Spec.ClusterNamespace = t.ID
	rack.Set.Spec.BasicAuthSecret = &v1alpha1.SecretReference{Name: login.Name}
	for _, machine := range machines {
		bmc := &devices.BMC{}
		path := "/" + machine.Name
		routes.Handle(path+"/", http.StripPrefix(path, bmc))

		rack.BMCs[machine.Name] = bmc
		rack.Set.Spec.Hosts = append(rack.Set.Spec.Hosts, v1alpha1.HostBMC{ProviderID: machine.Spec.ProviderID, Endpoint: server.URL + path})
	}
	t.Must(t.Hub.Create(t.Ctx, rack.Set))
	return rack
}
