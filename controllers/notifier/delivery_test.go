package notifier_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const (
	needsAPerson  = "IncidentNeedsAPerson Firing"
	needsNoPerson = "IncidentNeedsAPerson Resolved"
)

func dropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestAMessageIsSignedAndARestartRepeatsAndWritesNothing(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	slack := newReceiver(f, "slack", "format: Slack")
	uninterested := newReceiver(f, "rollouts", "format: JSON, events: [RolloutFailed]")
	openIncident(f, "node", "<!channel>")
	r.awaitStory(needsAPerson)
	f.Eventually(slack.requests).Should(HaveLen(1))
	f.Expect(string(slack.requests()[0].body)).To(And(ContainSubstring(`"plain_text"`), ContainSubstring("lt;!channel")))

	sent := r.requests()[0]
	mac := hmac.New(sha256.New, []byte(signingKey))
	_, _ = fmt.Fprintf(mac, "%s.%s.%s", sent.header.Get("Webhook-Id"), sent.header.Get("Webhook-Timestamp"), sent.body)
	f.Expect(sent.header.Get("Webhook-Signature")).To(Equal("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))))

	f.AwaitQuiet(r.countWrites)
	writes := r.countWrites()
	f.RestartControllers()
	f.Clock.Advance(time.Hour)
	f.Consistently(r.countWrites, 2*time.Second).Should(Equal(writes))
	f.Expect(r.requests()).To(HaveLen(1))
	f.Expect(uninterested.requests()).To(BeEmpty())
}

func TestADeadReceiverGetsEverythingInOrderWhenItReturns(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	r.setFault(dropConnection)
	incident := openIncident(f, "node", "")
	f.AwaitReason(r.notifier, v1alpha1.ReceiverFailingReason, "closed the connection")
	endIncident(f, incident)
	r.awaitPending(2)
	f.Must(f.Hub.Delete(f.Ctx, incident))

	f.AwaitQuiet(r.countWrites)
	writes := r.countWrites()
	attempts := len(r.requests())
	f.RestartControllers()
	f.Eventually(func() int { return len(r.requests()) }).Should(BeNumerically(">", attempts))
	f.Consistently(r.countWrites).Should(Equal(writes), "attempts that fail in the same way cost no write")

	r.setFault(nil)
	f.Clock.Advance(5 * time.Minute)
	r.awaitStory(needsAPerson, needsNoPerson)
	f.AwaitReason(r.notifier, v1alpha1.ReadyReason, "accepted")
	all := r.requests()
	for _, attempt := range all[:len(all)-1] {
		f.Expect(attempt.header.Get("Webhook-Id")).To(Equal(all[0].header.Get("Webhook-Id")))
		f.Expect(attempt.body).To(Equal(all[0].body))
	}
	f.Expect(f.Log() + f.Kubectl(f.Hub, "get", "notifiers,notifierrecords,events", "-n=$ID", "-o=yaml")).NotTo(ContainSubstring("s3cret"))
}

func TestReceiversThatHangDelayNobody(t *testing.T) {
	f := newTestWithoutRepair(t)
	var hanging []*receiver
	for i := range 10 { // The controller has fewer workers.
		r := newReceiver(f, fmt.Sprint("hangs-", i), "format: JSON")
		r.setFault(func(_ http.ResponseWriter, in *http.Request) { <-in.Context().Done() })
		hanging = append(hanging, r)
	}
	working := newReceiver(f, "works", "format: JSON")

	incident := openIncident(f, "node", "")
	for _, r := range hanging {
		f.Eventually(r.requests).ShouldNot(BeEmpty())
	}
	working.awaitStory(needsAPerson)
	endIncident(f, incident)
	working.awaitStory(needsAPerson, needsNoPerson)
	for _, r := range hanging {
		r.awaitPending(2)
		f.Expect(r.requests()).To(HaveLen(1), "its first attempt is still under way")
	}
}

func TestRetryAfterOutlastsARestart(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	r.setFault(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1200")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	openIncident(f, "node", "")
	f.AwaitReason(r.notifier, v1alpha1.ReceiverFailingReason, "429")

	r.setFault(nil)
	f.RestartControllers()
	f.Clock.Advance(15 * time.Minute)
	f.Consistently(r.requests).Should(HaveLen(1))
	f.Clock.Advance(6 * time.Minute)
	r.awaitStory(needsAPerson)
}

func TestBadSettingsShowInTheStatusAndLoseNothing(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	f.Must(f.Hub.Delete(f.Ctx, &corev1.Secret{ObjectMeta: f.Meta("hook")}))
	f.AwaitReason(r.notifier, v1alpha1.CredentialsMissingReason, "Secret hook does not exist")
	openIncident(f, "node", "")
	r.awaitPending(1)

	r.setSecret("hooks", signingKey)
	f.AwaitReason(r.notifier, v1alpha1.CredentialsMissingReason, "address must hold one URL")
	r.setSecret(r.url, "")
	f.AwaitReason(r.notifier, v1alpha1.CredentialsMissingReason, "signing key")
	r.setSecret(strings.Replace(r.url, "127.0.0.1", "127.0.0.2", 1), signingKey)
	f.AwaitReason(r.notifier, v1alpha1.AddressRefusedReason, "--allow-networks")
	r.setFault(http.NotFound)
	r.setSecret(r.url, signingKey)
	f.AwaitReason(r.notifier, v1alpha1.MessageRejectedReason, "404")
	r.setFault(nil)
	r.setSecret(r.url, "another")
	r.awaitStory(needsAPerson)

	f.Expect(f.TryApply("{apiVersion: fleetwright.dev/v1alpha1, kind: Notifier, metadata: {namespace: $ID, name: a}, " +
		"spec: {format: Slack, secretRef: {name: a}, events: [Everything]}}")).To(MatchError(ContainSubstring("spec.events[0]")))
}

func TestAMassFailureGivesDigests(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	const incidents = 300
	f.StopControllers()
	for i := range incidents {
		openIncident(f, fmt.Sprint("node-", i), strings.Repeat("x", 2000))
	}
	f.StartControllers()
	f.Eventually(r.story).Should(HaveLen(incidents))
	r.awaitPending(0)
	f.Expect(r.requests()).To(HaveLen(2))
}

// clusterctl creates an owner before what it owns, and gives both new UIDs.
func TestANotifierThatIsMovedWaitsForItsRecord(t *testing.T) {
	f := newTestWithoutRepair(t)
	r := newReceiver(f, "hook", "format: JSON")
	f.Expect(fixture.Live(f.Fixture, f.Hub, &corev1.Secret{ObjectMeta: f.Meta("hook")})()).To(HaveField("Labels", HaveKey(reconcile.MoveLabel)))
	openIncident(f, "announced", "")
	r.awaitStory(needsAPerson)
	r.setFault(dropConnection)
	openIncident(f, "unsent", "")
	f.AwaitReason(r.notifier, v1alpha1.ReceiverFailingReason)

	f.StopControllers()
	notifier := fixture.Current(f.Fixture, f.Hub, r.notifier)
	record, err := r.record()
	f.Must(err)
	f.Expect(record.OwnerReferences).To(ConsistOf(HaveField("UID", notifier.UID)))
	f.Must(f.Hub.Delete(f.Ctx, record))
	f.Must(f.Hub.Delete(f.Ctx, notifier))
	r.setFault(nil)
	f.StartControllers()

	notifier.ObjectMeta = metav1.ObjectMeta{Namespace: f.ID, Name: "hook", Annotations: notifier.Annotations}
	f.Must(f.Hub.Create(f.Ctx, notifier))
	f.AwaitReason(notifier, v1alpha1.ProgressingReason, "NotifierRecord is missing")
	f.Must(f.Hub.Create(f.Ctx, &v1alpha1.NotifierRecord{ObjectMeta: f.Meta("hook"), Spec: record.Spec}))
	r.awaitStory(needsAPerson, needsAPerson)
	f.Expect(r.notices()).To(HaveExactElements(HaveField("Object.Name", "announced"), HaveField("Object.Name", "unsent")))
}
