package notify_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
)

func notifier(format v1alpha1.NotifierFormat) *v1alpha1.Notifier {
	return &v1alpha1.Notifier{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "on-call"}, Spec: v1alpha1.NotifierSpec{Format: format}}
}

func notice(event v1alpha1.NotifierEvent, detail string) v1alpha1.Notice {
	at := metav1.NewTime(time.Date(2026, 3, 2, 9, 14, 7, 0, time.UTC))
	return v1alpha1.Notice{Topic: v1alpha1.Topic{Event: event, Object: app}, Change: "abc", Cluster: "ns/a", Gate: "errors", At: at, Detail: detail}
}

func TestJSON(t *testing.T) {
	NewWithT(t).Expect(notify.Body(notifier(v1alpha1.FormatJSON), []v1alpha1.Notice{notice(v1alpha1.EventRolloutFailed, `"<a>"`)})).To(MatchJSON(`{
		"notifier": "ns/on-call",
		"notices": [{
			"event": "RolloutFailed", "state": "Firing", "object": {"kind": "ManifestBundle", "namespace": "ns", "name": "app"},
			"change": "abc", "cluster": "ns/a", "gate": "errors", "at": "2026-03-02T09:14:07Z",
			"summary": "ManifestBundle ns/app failed to roll out", "detail": "\"<a>\""
		}]
	}`))
}

func TestEvidenceStaysTextInSlack(t *testing.T) {
	evidence := notice(v1alpha1.EventRolloutFailed, "<!channel> <https://example.com|*click*> &lt; :tada:")
	NewWithT(t).Expect(notify.Body(notifier(v1alpha1.FormatSlack), []v1alpha1.Notice{evidence})).To(MatchJSON(`{
		"text": "ManifestBundle ns/app failed to roll out", "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
		"blocks": [{"type": "section", "text": {"type": "plain_text", "emoji": false, "text":
			"ManifestBundle ns/app failed to roll out (2026-03-02T09:14:07Z)\n&lt;!channel&gt; &lt;https://example.com|*click*&gt; &amp;lt; :tada:"}}]
	}`))
}

func TestADigestFitsSlackAndHidesNoRollout(t *testing.T) {
	g := NewWithT(t)
	incident := notice(v1alpha1.EventIncidentNeedsAPerson, strings.Repeat("&", 1200))
	notices := append(slices.Repeat([]v1alpha1.Notice{incident}, 250), notice(v1alpha1.EventRolloutFailed, "the evidence"))
	body, err := notify.Body(notifier(v1alpha1.FormatSlack), notices)
	g.Expect(err).NotTo(HaveOccurred())

	var message struct {
		Text   string
		Blocks []struct{ Text struct{ Text string } }
	}
	g.Expect(json.Unmarshal(body, &message)).To(Succeed())
	g.Expect(message.Text).To(Equal("251 notices from ns/on-call: 250 IncidentNeedsAPerson, 1 RolloutFailed"))
	g.Expect(message.Blocks).To(HaveLen(13))
	g.Expect(message.Blocks[11].Text.Text).To(HaveSuffix("the evidence"))
	g.Expect(message.Blocks[12].Text.Text).To(HavePrefix("240 more"))
	for _, block := range message.Blocks {
		g.Expect(len(block.Text.Text)).To(BeNumerically("<=", 3000))
	}
}
