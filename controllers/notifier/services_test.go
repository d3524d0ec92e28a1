package notifier_test

import (
	"context"
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

// withoutServiceCIDRs is a hub before Kubernetes 1.33.
type withoutServiceCIDRs struct{ client.Reader }

func (r withoutServiceCIDRs) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, ok := list.(*networkingv1.ServiceCIDRList); ok {
		return &meta.NoKindMatchError{}
	}
	return r.Reader.List(ctx, list, options...)
}

// The addresses are only checked, and never dialled.
func TestTheManagerFindsTheHubsServicesInAPublicRange(t *testing.T) {
	t.Parallel()
	f := suite.NewTest(t, inprocess.Options{})
	config := rest.CopyConfig(f.Hub.Config)
	config.Impersonate.UserName = "system:serviceaccount:fleetwright-system:fleetwright-manager"
	asManager, err := client.New(config, client.Options{})
	f.Must(err)
	check := func(services *egress.HubServices, address string) error {
		guard := egress.Guard{Services: services.Networks}
		return guard.Check(f.Ctx, netip.MustParseAddr(address))
	}
	isRefused := MatchError(ContainSubstring("a Service in the management cluster"))

	current := &egress.HubServices{Reader: asManager, Clock: f.Clock}
	f.Expect(check(current, "11.0.0.9")).To(Succeed())
	f.Apply("{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: $ID}, spec: {cidrs: [11.0.0.0/24]}}")
	f.Clock.Advance(time.Minute)
	f.Expect(check(current, "11.0.0.9")).To(isRefused)

	f.Eventually(f.TryApply).WithArguments("{apiVersion: v1, kind: Service, metadata: {namespace: $ID, name: a}, spec: {clusterIP: 11.0.0.9, ports: [{port: 80}]}}").Should(Succeed())
	service := fixture.Current(f.Fixture, f.Hub, &corev1.Service{ObjectMeta: f.Meta("a")})
	old := &egress.HubServices{Reader: withoutServiceCIDRs{asManager}, Clock: f.Clock}
	f.Expect(check(old, service.Spec.ClusterIP)).To(isRefused)
	f.Expect(check(old, "11.0.0.10")).To(Succeed())
}
