package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
)

func TestASuggestedCommandFindsItsClusterInAnyNamespace(t *testing.T) {
	addon := v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: v1alpha1.DefaultManagerNamespace, Name: "app"}
	for _, namespace := range []string{"edge", "cluster", "clusters"} {
		t.Run(namespace, func(t *testing.T) {
			cluster := client.ObjectKey{Namespace: namespace, Name: "prod"}
			_, flags, _ := strings.Cut(command.HowToUnpin(addon, cluster, "app"), "--cluster ")

			NewWithT(t).Expect(newTestSession("").objectKey(strings.Fields(flags)[0])).To(Equal(cluster))
		})
	}
}
