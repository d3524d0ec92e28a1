package notifier_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

const (
	secretPath = "/hooks/s3cret"
	signingKey = "s3cret-key"
)

type request struct {
	header   http.Header
	body     []byte
	accepted bool
}

// receiver is a Notifier with a server on loopback.
type receiver struct {
	*inprocess.Test
	notifier *v1alpha1.Notifier
	url      string

	mutex    sync.Mutex
	received []request
	// fault answers in place of the receiver, if it is set.
	fault http.HandlerFunc
}

func newReceiver(f *inprocess.Test, name, spec string) *receiver {
	f.T.Helper()
	r := &receiver{Test: f, notifier: &v1alpha1.Notifier{ObjectMeta: f.Meta(name)}}
	server := httptest.NewServer(r)
	f.T.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.url = server.URL + secretPath
	r.setSecret(r.url+"\n", signingKey+"\r\n")
	f.Apply(fmt.Sprintf("{apiVersion: fleetwright.dev/v1alpha1, kind: Notifier, metadata: {namespace: $ID, name: %s}, spec: {secretRef: {name: %[1]s}, %s}}", name, spec))
	f.AwaitReason(r.notifier, v1alpha1.ReadyReason)
	return r
}

func (r *receiver) setSecret(address, token string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: %s}, stringData: {address: %q, token: %q}}", r.notifier.Name, address, token))
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body)
	r.mutex.Lock()
	fault := r.fault
	r.received = append(r.received, request{header: in.Header, body: body, accepted: fault == nil})
	r.mutex.Unlock()
	if fault != nil {
		fault(w, in)
	}
}

func (r *receiver) setFault(fault http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.fault = fault
}

func (r *receiver) requests() []request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.received)
}

func (r *receiver) notices() []notify.PayloadNotice {
	var notices []notify.PayloadNotice
	for _, received := range r.requests() {
		if received.accepted {
			var payload notify.Payload
			r.Must(json.Unmarshal(received.body, &payload))
			notices = append(notices, payload.Notices...)
		}
	}
	return notices
}

// story returns the event and the state of each accepted notice.
func (r *receiver) story() []string {
	var story []string
	for _, notice := range r.notices() {
		story = append(story, string(notice.Event)+" "+notice.State)
	}
	return story
}

// awaitStory also waits until the Notifier has recorded what it has sent.
func (r *receiver) awaitStory(story ...string) {
	r.T.Helper()
	r.Eventually(r.story).Should(Equal(story))
	r.Eventually(r.record).Should(HaveField("Spec.Queue", BeEmpty()))
}

func (r *receiver) record() (*v1alpha1.NotifierRecord, error) {
	return fixture.Live(r.Fixture, r.Hub, &v1alpha1.NotifierRecord{ObjectMeta: r.Meta(r.notifier.Name)})()
}

func (r *receiver) awaitPending(count int) {
	r.T.Helper()
	r.Eventually(fixture.Live(r.Fixture, r.Hub, r.notifier)).Should(HaveField("Status.Pending", BeEquivalentTo(count)))
}

// awaitClear waits until the Notifier has seen that its one problem is away.
func (r *receiver) awaitClear() {
	r.T.Helper()
	r.Eventually(r.record).Should(HaveField("Spec.Problems", ConsistOf(HaveField("ClearSince", Not(BeNil())))))
}

func (r *receiver) countWrites() int {
	return len(r.AuditedWrites(r.Hub, func(write testenv.Write) bool { return write.Namespace == r.ID }))
}

// newTestWithoutRepair runs only the notifier controller, so the test writes the incidents.
func newTestWithoutRepair(t *testing.T) *inprocess.Test {
	t.Helper()
	t.Parallel()
	return suite.NewTest(t, inprocess.Options{Notifiers: true})
}

func openIncident(f *inprocess.Test, name, message string) *v1alpha1.Remediation {
	f.T.Helper()
	incident := &v1alpha1.Remediation{ObjectMeta: f.Meta(name), Spec: v1alpha1.RemediationSpec{
		ClusterName: "one",
		NodeName:    name,
		Sequence:    1,
		Policy:      v1alpha1.PolicyReference{Namespace: f.ID, Name: "fleet"},
		Mode:        v1alpha1.ModeEnforce,
		DetectedAt:  metav1.Now(),
		Causes:      []v1alpha1.Cause{{Reason: "NotReady"}},
		Plan:        v1alpha1.RepairPlan{Rule: "rules[0]", Causes: []string{v1alpha1.HealthCheckCause}},
	}}
	f.Must(f.Hub.Create(f.Ctx, incident))
	meta.SetStatusCondition(&incident.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ProgressingCondition, Status: metav1.ConditionTrue, Reason: v1alpha1.OutOfStepsReason, Message: message,
	})
	f.Must(f.Hub.Status().Update(f.Ctx, incident))
	return incident
}

func endIncident(f *inprocess.Test, incident *v1alpha1.Remediation) {
	f.T.Helper()
	incident.Spec.Outcome = v1alpha1.OutcomeRecovered
	incident.Spec.EndedAt = new(metav1.Now())
	f.Must(f.Hub.Update(f.Ctx, incident))
}
