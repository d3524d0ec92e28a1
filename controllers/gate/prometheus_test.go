package gate_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func sampleOf(value string) string {
	return fmt.Sprintf(`{"status":"success","data":{"resultType":"vector","result":[{"metric":{"job":"app"},"value":[1,%q]}]}}`, value)
}

// pollUntilAsked waits until the controller has checked the gate again.
func (f *trial) pollUntilAsked(server *endpoint) {
	f.T.Helper()
	before := server.count()
	f.poll()
	f.Eventually(server.count).Should(BeNumerically(">", before))
}

func TestPrometheus(t *testing.T) {
	t.Parallel()
	errorsGate := func(server *endpoint, gateFields, queryFields string) string {
		const query = `errors{cluster="{{ .Cluster.Name }}",env="{{ .Cluster.Labels.env }}"}`
		return fmt.Sprintf("gates: [{name: errors, %s prometheus: {url: '%s', query: '%s', max: '0.5', %s}}]", gateFields, server.URL, query, queryFields)
	}

	t.Run("waits for the delay and for settle, and writes nothing for a sample", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := newEndpoint(t, http.StatusOK, sampleOf("0.1"))
		f.update("settle: 2h, " + errorsGate(server, "", "delay: 1h, secretRef: {name: bearer}"))
		f.Eventually(f.result("errors")).Should(beAtWork())

		f.Clock.Advance(time.Hour)
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "Secret bearer does not exist")
		f.Expect(server.count()).To(BeZero())
		f.secret("bearer", `token: "abc\n"`)
		f.Eventually(func() int {
			f.poll()
			return server.count()
		}).WithPolling(time.Second).ShouldNot(BeZero())
		f.Expect(server.requests()[0].Query).To(Equal(`errors{cluster="one",env="test"}`))
		f.Expect(server.requests()[0].Header.Get("Authorization")).To(Equal("Bearer abc"))

		f.AwaitReason(f.bundle, v1alpha1.SettlingReason)
		f.AwaitQuiet(f.hubWrites)
		writes := f.hubWrites()
		for _, value := range []string{"0.2", "0.3"} {
			server.answer(sampleOf(value))
			f.pollUntilAsked(server)
		}
		f.Consistently(f.hubWrites).Should(Equal(writes))
		f.Expect(f.result("errors")()).To(beAtWork())

		f.Clock.Advance(time.Hour)
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(f.result("errors")()).To(haveVerdict(v1alpha1.VerdictPass, "0.3"))
	})

	t.Run("holds on NaN beyond the timeout, and fails in the soak", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := newEndpoint(t, http.StatusOK, sampleOf("NaN"))
		f.update("onFailure: Rollback, waves: [{name: all, clusterSelector: {}, soak: 1h}], " + errorsGate(server, "", "delay: 0s"))
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "NaN")
		held := f.result("errors")()
		f.Clock.Advance(24 * time.Hour)
		f.pollUntilAsked(server)
		f.Consistently(f.result("errors")).Should(Equal(held))
		f.Expect(f.Value("a")()).To(Equal("2"))

		server.answer(sampleOf("0"))
		f.poll()
		f.AwaitReason(f.bundle, v1alpha1.SoakingReason)

		// The soak ends before the next poll, so only a fresh look can find the value.
		f.StopControllers()
		server.answer(sampleOf("0.75"))
		f.Clock.Advance(2 * time.Hour)
		f.StartControllers()
		f.AwaitReason(f.bundle, v1alpha1.RolledBackReason, `0.75 for {job="app"}`, "above the max of 0.5")
		f.Expect(f.Value("a")()).To(Equal("1"))
	})

	t.Run("that only observes finishes after the change, and sends one event", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := newEndpoint(t, http.StatusOK, sampleOf("9"))
		f.update(errorsGate(server, "observeOnly: true,", "delay: 1h"))
		f.Eventually(f.result("errors")).Should(And(beAtWork(), HaveField("ObserveOnly", true)))
		f.awaitEndOfChange()

		f.Clock.Advance(time.Hour)
		f.Eventually(f.result("errors")).Should(haveVerdict(v1alpha1.VerdictFail))
		f.Eventually(f.Events("ObservedGateFailed")).Should(ConsistOf(ContainSubstring("Gate errors")))
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		queries := server.count()
		f.poll()
		f.Consistently(server.count).Should(Equal(queries))
	})

	t.Run("that only observes is given up long after the change", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := newEndpoint(t, http.StatusOK, sampleOf("9"))
		f.update(errorsGate(server, "observeOnly: true,", "delay: 1h"))
		f.Eventually(f.result("errors")).Should(beAtWork())
		f.awaitEndOfChange()

		f.Clock.Advance(24 * time.Hour)
		f.Eventually(f.result("errors")).Should(And(haveVerdict(v1alpha1.VerdictUnknown, "The change ended"), HaveField("DueAt", BeNil())))
		f.Expect(server.count()).To(BeZero())
	})

	t.Run("behind a Service that does not exist holds", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("gates: [{name: errors, prometheus: {service: {namespace: $ID, name: missing, port: 9090}, query: up, min: '1', delay: 0s}}]")
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, `services "missing" not found`)
	})
}
