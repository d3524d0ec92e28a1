package gate_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/webhook"
)

const signingKey = "signing-key"

// newWebhook returns an endpoint, which is in the Secret of this name.
func (f *trial) newWebhook(name string, status int, body string) *endpoint {
	f.T.Helper()
	server := newEndpoint(f.T, status, body)
	f.secret(name, fmt.Sprintf(`address: "%s/hidden-path\n", token: "%s\n"`, server.URL, signingKey))
	return server
}

func signatureOf(request received) string {
	mac := hmac.New(sha256.New, []byte(signingKey))
	mac.Write([]byte(request.Header.Get("Webhook-Id") + "." + request.Header.Get("Webhook-Timestamp") + "." + request.Body))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func TestWebhook(t *testing.T) {
	t.Parallel()
	const ticket = "{name: ticket, webhook: {secretRef: {name: ticket}}}"

	t.Run("is asked until it answers, and never after that", func(t *testing.T) {
		f := newTrial(t, configMap)
		quick := f.newWebhook("quick", http.StatusNoContent, "")
		slow := f.newWebhook("ticket", http.StatusServiceUnavailable, "")
		f.update("gates: [" + ticket + ", {name: quick, webhook: {secretRef: {name: quick}}}]")
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "status 503")
		f.Eventually(func() []v1alpha1.PlacedGateResult { return f.StatusOf(f.bundle).Rollout.Gates }).
			Should(ContainElement(haveVerdict(v1alpha1.VerdictPass)))

		f.RestartControllers()
		slow.answer(`{"verdict":"Unknown","message":"CHG-7 is open"}`)
		f.Clock.Advance(time.Minute)
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "CHG-7 is open")
		f.Expect(f.Value("a")()).To(Equal("1"))

		slow.answer("")
		f.Clock.Advance(time.Minute)
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(f.Value("a")()).To(Equal("2"))
		asked := slow.requests()
		f.RestartControllers()
		f.Consistently(slow.count).Should(Equal(len(asked)))
		f.Expect(quick.count()).To(Equal(1))

		var question webhook.Question
		f.Must(json.Unmarshal([]byte(asked[0].Body), &question))
		revision := f.StatusOf(f.bundle).Revision
		f.Expect(question).To(Equal(webhook.Question{
			ID:       question.ID,
			Gate:     "ticket",
			Addon:    v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: f.ID, Name: "app"},
			Revision: revision,
			Change:   revision,
			Wave:     v1alpha1.LastWave,
			Clusters: 1,
		}))
		for _, request := range asked {
			f.Expect(request.Header.Get("Webhook-Id")).To(HaveSuffix("/app/ticket/" + question.ID))
			f.Expect(request.Header.Get("Webhook-Signature")).To(Equal(signatureOf(request)))
		}
	})

	t.Run("refuses a wave, and its address stays secret", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := f.newWebhook("ticket", http.StatusConflict, "a change freeze is on for /hidden-path")
		f.update("gates: [" + ticket + "]")
		f.AwaitReason(f.bundle, v1alpha1.HaltedReason, "status 409: a change freeze is on")

		f.RestartControllers()
		f.Clock.Advance(time.Hour)
		f.Consistently(server.count).Should(Equal(1))
		f.Expect(f.Value("a")()).To(Equal("1"))
		f.Expect(f.Kubectl(f.Hub, "get", "fleetwright,events", "-n="+f.ID, "-o=yaml") + f.Log()).NotTo(ContainSubstring("hidden-path"))
	})

	t.Run("is not asked while the add-on is suspended", func(t *testing.T) {
		f := newTrial(t, configMap)
		f.update("gates: [" + ticket + "]")
		f.AwaitReason(f.bundle, v1alpha1.GateUnknownReason, "Secret ticket does not exist")
		f.Patch(f.Hub, f.bundle, `{"spec":{"suspend":true}}`)
		f.AwaitReason(f.bundle, v1alpha1.SuspendedReason)
		server := f.newWebhook("ticket", http.StatusOK, "")
		f.Clock.Advance(time.Minute)
		f.Consistently(server.count).Should(BeZero())

		f.Patch(f.Hub, f.bundle, `{"spec":{"suspend":false}}`)
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(server.count()).To(Equal(1))
	})

	t.Run("that only observes is asked once, and holds nothing", func(t *testing.T) {
		f := newTrial(t, configMap)
		server := f.newWebhook("ticket", http.StatusForbidden, "no ticket")
		f.update("gates: [{name: ticket, observeOnly: true, webhook: {secretRef: {name: ticket}}}]")
		f.Eventually(f.Events("ObservedGateFailed")).Should(ConsistOf(ContainSubstring("no ticket")))
		f.Eventually(f.Value("a")).Should(Equal("2"))
		f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
		f.Expect(server.count()).To(Equal(1))
	})

	t.Run("cannot be answered by a tenant", func(t *testing.T) {
		f := newTrial(t, configMap)
		record := &v1alpha1.AddonRollout{ObjectMeta: f.Meta("manifestbundle-app")}
		tenant := f.As("tenant", "cluster-admin")
		f.Must(tenant.Hub.Get(f.Ctx, client.ObjectKeyFromObject(record), record))
		record.Status.Answers = []v1alpha1.WaveAnswer{{ID: "mine"}}
		f.Expect(tenant.Hub.Status().Update(f.Ctx, record)).To(MatchError(ContainSubstring("Fleetwright writes addonrollouts itself")))
	})
}
