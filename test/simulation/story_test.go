package simulation

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// story is a fleet without glitches, in which only what the test says goes wrong.
type story struct {
	*WithT
	*fleet
	// workers and controlPlane are the hosts of the first cluster, and host is its first worker.
	workers, controlPlane []*host
	host                  *host
}

// newStory takes the YAML fields of the policy's spec. By default there are two clusters, each of eight workers and a control plane of three.
func newStory(t *testing.T, spec string, sizes ...clusterSize) *story {
	if len(sizes) == 0 {
		sizes = []clusterSize{{8, 3}, {8, 3}}
	}
	s := &story{WithT: NewWithT(t), fleet: newFleet(1, sizes...)}
	first := s.clusters[0]
	s.workers = first.hosts[:sizes[0].workers]
	s.controlPlane = first.hosts[sizes[0].workers:]
	s.host = first.hosts[0]
	s.noGlitches = true
	s.enforce(s.parse(spec))
	s.wait(time.Minute)
	return s
}

func (s *story) parse(fields string) v1alpha1.RemediationPolicySpec {
	var spec v1alpha1.RemediationPolicySpec
	s.Expect(yaml.UnmarshalStrict([]byte("{mode: Enforce, "+fields+"}"), &spec)).To(Succeed())
	return spec
}

func (s *story) editPolicy(fields string) {
	edit(s.hub, policyName, func(policy *v1alpha1.RemediationPolicy) { policy.Spec = s.parse(fields) })
}

const storyTick = 10 * time.Second

func (s *story) wait(duration time.Duration) {
	for range duration / storyTick {
		s.tick(storyTick)
	}
	s.ExpectWithOffset(1, s.audit.violations).To(BeEmpty())
}

// waitUntil fails unless something comes true within a time.
func (s *story) waitUntil(longest time.Duration, what string, isDone func() bool) {
	deadline := s.now.Add(longest)
	for !isDone() && s.now.Before(deadline) {
		s.tick(storyTick)
	}
	s.ExpectWithOffset(1, s.audit.violations).To(BeEmpty())
	s.ExpectWithOffset(1, isDone()).To(BeTrue(), "not within %s: %s. The incidents say %v", longest, what, s.reasons())
}

// awaitReplacement waits until a host has another Machine than it has now.
func (s *story) awaitReplacement(h *host, longest time.Duration) {
	old := h.name
	s.waitUntil(longest, "Machine "+old+" is replaced", func() bool { return h.name != old && h.name != "" })
}

func (s *story) reasons() []string {
	var reasons []string
	for _, incident := range s.incidents() {
		reasons = append(reasons, reasonOf(incident))
	}
	return reasons
}

// stepsAfter lets some minutes pass, and returns the steps of the one incident.
func (s *story) stepsAfter(minutes int) []v1alpha1.Action {
	s.wait(time.Duration(minutes) * time.Minute)
	s.ExpectWithOffset(1, s.incidents()).To(HaveLen(1))
	var steps []v1alpha1.Action
	for _, step := range s.incidents()[0].Spec.Steps {
		steps = append(steps, step.Action)
	}
	return steps
}

func haveSteps(actions ...v1alpha1.Action) OmegaMatcher { return Equal(actions) }

// onGPUFault returns a policy's rules, as YAML: one rule that takes these steps on a GPU fault.
func onGPUFault(steps string) string {
	return "rules: [{when: {conditions: [GPUFault]}, steps: [" + steps + "]}]"
}
