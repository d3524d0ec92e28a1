package preview

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

func TestDiffWithAProfileThatDoesNotFitItsAgent(t *testing.T) {
	const nodeAgent = `
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {namespace: team, name: agent}
spec: {clusterSelector: {}, template: {spec: {containers: [{name: agent, image: registry.invalid/agent}]}}}
`
	const profileOfUnknownContainer = `
apiVersion: fleetwright.dev/v1alpha1
kind: AgentProfile
metadata: {namespace: team, name: gpu}
spec: {agent: agent, nodeSelector: {matchLabels: {gpu: "yes"}}, override: {spec: {containers: [{name: typo}]}}}
`
	diff := func(t *testing.T, text string) (*Diff, error) {
		g := NewWithT(t)
		var profile v1alpha1.AgentProfile
		g.Expect(yaml.UnmarshalStrict([]byte(profileOfUnknownContainer), &profile)).To(Succeed())
		hub := fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithObjects(&profile).Build()

		files := NewFiles(validation.Specs{Kinds: kinds.All(""), ManagerNamespace: v1alpha1.DefaultManagerNamespace}, "team")
		g.Expect(files.Add(t.Context(), "agent.yaml", []byte(text))).To(Succeed())
		return files.Diff(t.Context(), hub)
	}

	t.Run("leaves the profile out, as rollout does, if it is only on the hub", func(t *testing.T) {
		NewWithT(t).Expect(diff(t, nodeAgent)).To(HaveField("Notes", ConsistOf(ContainSubstring("gpu is left out"))))
	})
	t.Run("fails if the profile is in the files", func(t *testing.T) {
		NewWithT(t).Expect(diff(t, nodeAgent+"---"+profileOfUnknownContainer)).Error().To(MatchError(ContainSubstring("AgentProfile gpu")))
	})
}
