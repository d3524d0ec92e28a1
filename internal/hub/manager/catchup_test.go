package manager

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// listedAtTen gives each list the resourceVersion 10.
type listedAtTen struct{ client.Reader }

func (r listedAtTen) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := r.Reader.List(ctx, list, options...)
	list.SetResourceVersion("10")
	return err
}

func TestCatchingUpWaitsForEveryEarlierWrite(t *testing.T) {
	scheme := inputs.NewScheme()
	withIncidentAt := func(version string) client.Reader {
		builder := fake.NewClientBuilder().WithScheme(scheme)
		if version != "" {
			builder.WithObjects(&v1alpha1.Remediation{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a", ResourceVersion: version}})
		}
		return builder.Build()
	}
	for name, test := range map[string]struct {
		cached, live string
		isCurrent    bool
	}{
		"the same version":   {cached: "9", live: "9", isCurrent: true},
		"a later update":     {cached: "11", live: "9", isCurrent: true},
		"a later creation":   {cached: "11", isCurrent: true},
		"a missing update":   {cached: "8", live: "9"},
		"a missing creation": {live: "9"},
		"a missing deletion": {cached: "8"},
	} {
		t.Run(name, func(t *testing.T) {
			waiter := catchUp{cache: withIncidentAt(test.cached), live: listedAtTen{withIncidentAt(test.live)}, scheme: scheme}
			synctest.Test(t, func(t *testing.T) {
				err := waiter.all(t.Context())
				if test.isCurrent {
					NewWithT(t).Expect(err).NotTo(HaveOccurred())
					return
				}
				NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded))
			})
		})
	}
}
