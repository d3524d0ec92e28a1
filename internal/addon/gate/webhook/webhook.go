// Package webhook asks an HTTP endpoint whether a wave may start.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
)

// refusals are the status codes that say no. Any other error may be a fault on the way.
var refusals = []int{http.StatusForbidden, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity}

// Question is the body of a request.
type Question struct {
	// ID is the same each time that the question is sent.
	ID       string                  `json:"id"`
	Gate     string                  `json:"gate"`
	Addon    v1alpha1.AddonReference `json:"addon"`
	Revision string                  `json:"revision"`
	Change   string                  `json:"change"`
	Wave     string                  `json:"wave"`
	Clusters int32                   `json:"clusters"`
	// ObserveOnly is true if the answer has no effect.
	ObserveOnly bool `json:"observeOnly"`
}

// messageID is the idempotency key. Gates and add-ons may share a receiver, which must not take
// the question of one for a repeat of another's.
func (q Question) messageID() string {
	id := strings.Join([]string{q.Addon.Kind, q.Addon.Namespace, q.Addon.Name, q.Gate, q.ID}, "/")
	return strings.ReplaceAll(id, ".", "_")
}

// Receiver is the endpoint that a gate's Secret describes.
type Receiver struct {
	// name is what evidence calls the receiver, whose address is secret.
	name     string
	endpoint egress.Endpoint
	guard    *egress.Guard
	redactor readiness.Redactor
}

// NewReceiver reads a gate's Secret. An error quotes no value.
func NewReceiver(secretName string, secret map[string][]byte, guard *egress.Guard) (Receiver, error) {
	endpoint, err := egress.ParseEndpoint(secret)
	if err != nil {
		return Receiver{}, err
	}
	if !endpoint.Signs() {
		return Receiver{}, fmt.Errorf("the key %s, with which the request is signed, is missing or empty", egress.TokenKey)
	}
	values := []string{string(secret[egress.AddressKey]), string(secret[egress.TokenKey])}
	return Receiver{
		name:     "The webhook in Secret " + secretName,
		endpoint: endpoint,
		guard:    guard,
		redactor: readiness.Redactor{Secrets: []readiness.Secret{{Values: values}}},
	}, nil
}

// Ask sends the question once.
func (r Receiver) Ask(ctx context.Context, question Question, now time.Time) finding.Finding {
	body, _ := json.Marshal(question) // It holds only strings, a number and a boolean.
	response, err := r.endpoint.Post(ctx, r.guard, question.messageID(), body, now)
	if err != nil {
		return finding.Unknown("%s cannot be asked: %s. Check its address, and that it runs", r.name, err)
	}

	found := r.judge(response, question.Wave)
	if response.RetryAfter > 0 {
		found.CheckAt = now.Add(response.RetryAfter)
	}
	return found
}

func (r Receiver) judge(response egress.Response, wave string) finding.Finding {
	verdict, message, isReadable := parseBody(response.Body)
	message = r.redactor.Quote(message)
	if message != "" {
		message = ": " + message
	}

	isSuccess := response.StatusCode/100 == 2
	switch {
	case slices.Contains(refusals, response.StatusCode):
		return finding.Fail("%s says no, with status %d%s", r.name, response.StatusCode, message)
	case !isSuccess:
		return finding.Unknown("%s answers with status %d, and will be asked again. Check the receiver's log", r.name, response.StatusCode)
	case !isReadable:
		return finding.Unknown("%s answers with JSON that is cut off, or whose verdict is not Pass, Fail or Unknown. Mend the receiver", r.name)
	case verdict == v1alpha1.VerdictFail:
		return finding.Fail("%s says no%s", r.name, message)
	case verdict == v1alpha1.VerdictUnknown:
		return finding.Unknown("%s has yet to decide on wave %s, and will be asked again%s", r.name, wave, message)
	}
	return finding.Pass("%s let wave %s start%s", r.name, wave, message)
}

// parseBody reads an answer, which is a JSON object or text. The verdict is empty if it has none.
func parseBody(body []byte) (verdict v1alpha1.Verdict, message string, isReadable bool) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !bytes.HasPrefix(body, []byte("{")) {
		return "", string(body), true
	}

	var answer struct {
		Verdict json.RawMessage `json:"verdict"`
		Message json.RawMessage `json:"message"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return "", "", false
	}
	_ = json.Unmarshal(answer.Message, &message) // A message that is not text is left out.
	if answer.Verdict == nil {
		return "", message, true
	}
	for _, known := range []v1alpha1.Verdict{v1alpha1.VerdictPass, v1alpha1.VerdictFail, v1alpha1.VerdictUnknown} {
		if strings.EqualFold(string(answer.Verdict), `"`+string(known)+`"`) {
			return known, message, true
		}
	}
	return "", message, false
}
