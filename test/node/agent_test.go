//go:build node

package node

import (
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

func runAProfile(u user) {
	u.apply(`
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {name: recorder, namespace: default}
spec:
  clusterSelector: {matchLabels: {name: self}}
  rollout: {settle: 0s}
  template:
    spec:
      securityContext: {runAsUser: 0}
      containers:
        - name: agent
          image: %s
          env: [{name: RECORD, value: /host/message}, {name: MESSAGE, value: default}]
          volumeMounts: [{name: host, mountPath: /host}]
      volumes: [{name: host, hostPath: {path: /opt/recorder, type: DirectoryOrCreate}}]
---
apiVersion: fleetwright.dev/v1alpha1
kind: AgentProfile
metadata: {name: gpu, namespace: default}
spec:
  agent: recorder
  nodeSelector: {matchLabels: {pool: gpu}}
  override: {spec: {containers: [{name: agent, env: [{name: MESSAGE, value: profile}]}]}}
`, sandbox.PauseImage)
	message := readFile("/opt/recorder/message")
	u.Eventually(message).Should(Equal("default"))

	u.run("label node " + sandbox.NodeName + " pool=gpu")

	u.Eventually(message).Should(Equal("profile"))
	u.awaitReady("agentprofile/gpu")
	u.Expect(u.run("get pods -A -l fleetwright.dev/slot=nodeagent-recorder -o=jsonpath={..labels.fleetwright\\.dev/workload}")).To(Equal("nodeagent-recorder-gpu"))
}

func crashWhileSettling(u user) {
	const agent = `{apiVersion: fleetwright.dev/v1alpha1, kind: NodeAgent, metadata: {name: crasher, namespace: default}, spec: {
		clusterSelector: {matchLabels: {name: self}}, rollout: {onFailure: Rollback}, removal: {gracePeriod: 0s},
		template: {spec: {containers: [{name: agent, image: "%s", securityContext: {runAsUser: 0}, env: [{name: CRASH_AFTER, value: %s}]}]}}}}`
	u.apply(agent, sandbox.PauseImage, "never")
	u.awaitReady("nodeagent/crasher")

	u.apply(agent, sandbox.PauseImage, "6s")

	u.Eventually(u.kubectl).WithArguments("get nodeagent/crasher -o=wide").Should(And(
		ContainSubstring("RolledBack"),
		ContainSubstring("gate settle"),
		ContainSubstring(sandbox.NodeName),
		ContainSubstring(sandbox.PauseImage),
		ContainSubstring("out of patience"),
	))
	u.run("delete nodeagent/crasher")
}
