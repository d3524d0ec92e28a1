package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// The states of a problem in a message.
const (
	Firing   = "Firing"
	Resolved = "Resolved"
)

// Payload is the body of a message in the format JSON.
type Payload struct {
	// Notifier is the sender's namespace and name.
	Notifier string `json:"notifier"`
	// Notices are in order. A digest has more than one.
	Notices []PayloadNotice `json:"notices"`
}

// PayloadNotice is the beginning or the end of a problem.
type PayloadNotice struct {
	Event   v1alpha1.NotifierEvent `json:"event"`
	State   string                 `json:"state"`
	Object  v1alpha1.TopicObject   `json:"object"`
	Change  string                 `json:"change,omitempty"`
	Cluster string                 `json:"cluster,omitempty"`
	Gate    string                 `json:"gate,omitempty"`
	At      string                 `json:"at"`
	Summary string                 `json:"summary"`
	Detail  string                 `json:"detail"`
}

// summaries has what is said of an object when each problem begins, and when it ends.
var summaries = map[v1alpha1.NotifierEvent]struct{ firing, resolved string }{
	v1alpha1.EventRolloutFailed:        {"failed to roll out", "has recovered"},
	v1alpha1.EventApprovalNeeded:       {"needs approval", "no longer needs approval"},
	v1alpha1.EventConfirmationNeeded:   {"needs confirmation", "no longer needs confirmation"},
	v1alpha1.EventGateUnknown:          {"is held by a gate with no answer", "is no longer held by a gate with no answer"},
	v1alpha1.EventBreakerOpen:          {"has an open breaker", "no longer has an open breaker"},
	v1alpha1.EventIncidentNeedsAPerson: {"needs a person", "no longer needs a person"},
}

// MessageID names a message. It is the same for each attempt, on any management cluster.
func MessageID(notifier *v1alpha1.Notifier, notices []v1alpha1.Notice) string {
	key := fmt.Appendf(nil, "%s/%s\n", notifier.Namespace, notifier.Name)
	for _, notice := range notices {
		key = fmt.Appendf(key, "%s %s %q %t %d\n", notice.Event, notice.Object, notice.Change, notice.Resolved, notice.At.Unix())
	}
	sum := sha256.Sum256(key)
	return "msg_" + hex.EncodeToString(sum[:16])
}

// Body writes one or more notices as a message in the Notifier's format.
func Body(notifier *v1alpha1.Notifier, notices []v1alpha1.Notice) ([]byte, error) {
	payload := Payload{Notifier: notifier.Namespace + "/" + notifier.Name}
	for _, notice := range notices {
		payload.Notices = append(payload.Notices, describe(notice))
	}
	if notifier.Spec.Format == v1alpha1.FormatSlack {
		body, err := json.Marshal(newSlackMessage(payload))
		return body, errors.WithStack(err)
	}
	body, err := json.Marshal(payload)
	return body, errors.WithStack(err)
}

func describe(notice v1alpha1.Notice) PayloadNotice {
	state := Firing
	summary := summaries[notice.Event].firing
	if notice.Resolved {
		state = Resolved
		summary = summaries[notice.Event].resolved
	}
	return PayloadNotice{
		Event:   notice.Event,
		State:   state,
		Object:  notice.Object,
		Change:  notice.Change,
		Cluster: notice.Cluster,
		Gate:    notice.Gate,
		At:      formatTime(notice.At.Time),
		Summary: notice.Object.String() + " " + summary,
		Detail:  notice.Detail,
	}
}
