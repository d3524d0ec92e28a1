package apply

// This file words the API server's refusals. A message about a confidential
// object is never quoted, since admission may repeat any part of the object in
// any form. It is rebuilt from the parts that Kubernetes itself fills in.

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const redacted = "[redacted]"

// Kinds word it differently, and no status code stands for it.
var immutableWording = regexp.MustCompile(`immutable|may not change|cannot change|may not be changed|updates to .* are forbidden|pod updates may not`)

func isImmutable(err error) bool {
	return apierrors.IsInvalid(err) && immutableWording.MatchString(err.Error())
}

// isTimeout reports whether a request got no answer in time, so that it may yet take effect.
func isTimeout(err error) bool {
	var network net.Error
	return errors.Is(err, context.DeadlineExceeded) || errors.As(err, &network) && network.Timeout() || apierrors.IsTimeout(err)
}

const (
	unknownFieldWording = "field not declared in schema"
	badPatchWording     = "failed to create typed patch object"
)

// isUnknownInOtherVersion tells a field that a field manager's API version lacks from one that the applied version lacks.
func isUnknownInOtherVersion(err error) bool {
	return err != nil && strings.Contains(err.Error(), unknownFieldWording) && !strings.Contains(err.Error(), badPatchWording)
}

// refusalIn returns the API server's answer, if an error is its refusal of one request.
func refusalIn(err error) (metav1.Status, bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || apierrors.IsUnauthorized(err) {
		return metav1.Status{}, false
	}
	return status.Status(), true
}

// refused makes the API server's refusal the item's problem. Any other error is
// the cluster's, and is returned.
func (p *pass) refused(i *item, verb string, err error) error {
	status, isRefusal := refusalIn(err)
	if !isRefusal {
		return err
	}
	if apierrors.IsNotFound(err) {
		p.cluster.catalog.invalidate()
	}
	message := status.Message
	if p.isConfidential(i) {
		message = summarize(i.key, status)
	}
	var kept keptError
	switch {
	case errors.As(err, &kept):
		i.fail(condition.Stalled.Because(v1alpha1.ImmutableFieldReason,
			"%s cannot be changed in place, and is not recreated because %s: undo the change, delete it yourself, or set removal.deleteData. %s", i.key, kept.reason, message))
	case isImmutable(err) && i.key.isNeverRecreated():
		i.fail(condition.Stalled.Because(v1alpha1.ImmutableFieldReason, "%s cannot be changed in place, and deleting it would destroy data: undo the change. %s", i.key, message))
	case isImmutable(err):
		i.fail(condition.Stalled.Because(v1alpha1.ImmutableFieldReason,
			"%s cannot be changed in place: undo the change, or set recreate to OnImmutableChange to have it deleted and made again. %s", i.key, message))
	case webhookFailed.MatchString(status.Message):
		i.fail(condition.Progressing.Because(v1alpha1.ApplyFailedReason,
			"%s could not be %s yet: repair the webhook or, if this add-on broke it, run fleetwright rollout undo. %s", i.key, verb, message))
	case isTransient(err):
		i.fail(condition.Progressing.Because(v1alpha1.ApplyFailedReason, "%s could not be %s yet: %s", i.key, verb, message))
	default:
		i.fail(condition.Stalled.Because(v1alpha1.ApplyFailedReason, "%s could not be %s: %s", i.key, verb, message))
	}
	return nil
}

// isTransient goes by the reason: an object that does not fit its schema is
// refused with code 500 and none.
func isTransient(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.ReasonForError(err) == metav1.StatusReasonInternalError
}

func (p *pass) isConfidential(i *item) bool { return p.request.Confidential || i.key.isSecret() }

// quote returns what the cluster says of an object, unless the object is confidential.
func (p *pass) quote(i *item, message string) string {
	if p.isConfidential(i) {
		return redacted + ", since it came from a Secret: see the object in the cluster"
	}
	return message
}

// These match how the API server starts a message about admission.
var (
	webhookDenied = regexp.MustCompile(`^admission webhook "([-.a-z0-9]+)" denied`)
	webhookFailed = regexp.MustCompile(`^Internal error occurred: failed calling webhook "([-.a-z0-9]+)"`)
	policyDenied  = regexp.MustCompile(`^\S+ "[^"]*" is forbidden: (?:ValidatingAdmissionPolicy|policy) ['"]([-.a-z0-9]+)['"]`)
)

// admissionFailure is the webhook or the policy that refused a request.
type admissionFailure struct {
	name string
	// unreachable is true if it is a webhook that did not answer.
	unreachable bool
}

func admissionFailureIn(status metav1.Status) (admissionFailure, bool) {
	for _, wording := range []*regexp.Regexp{webhookDenied, webhookFailed, policyDenied} {
		if match := wording.FindStringSubmatch(status.Message); match != nil {
			return admissionFailure{name: match[1], unreachable: wording == webhookFailed}, true
		}
	}
	return admissionFailure{}, false
}

// summarize words a refusal with no text that could have come from the object.
func summarize(key Key, status metav1.Status) string {
	failure, byAdmission := admissionFailureIn(status)
	switch {
	case byAdmission && failure.unreachable:
		return "the admission webhook " + failure.name + " could not be called"
	case byAdmission:
		return "the admission webhook or policy " + failure.name + " denied it: " + redacted
	case strings.HasPrefix(status.Message, badPatchWording):
		return "it has a field that its kind lacks, or a value of the wrong type: " + redacted
	case status.Reason == metav1.StatusReasonNotFound && status.Details != nil && status.Details.Kind == "namespaces":
		return "its namespace does not exist"
	case status.Reason == metav1.StatusReasonInvalid && status.Details != nil && len(status.Details.Causes) > 0:
		var causes []string
		for _, cause := range status.Details.Causes {
			causes = append(causes, schemaPath(key, cause.Field)+": "+causeWording(cause.Type)+": "+redacted)
		}
		slices.Sort(causes)
		return strings.Join(slices.Compact(causes), ", ")
	}
	return cmp.Or(http.StatusText(int(status.Code)), "Refused") + ": " + redacted
}

func causeWording(cause metav1.CauseType) string {
	known := []field.ErrorType{
		field.ErrorTypeRequired, field.ErrorTypeDuplicate, field.ErrorTypeNotSupported, field.ErrorTypeForbidden, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}
	if slices.Contains(known, field.ErrorType(cause)) {
		return field.ErrorType(cause).String()
	}
	return field.ErrorTypeInvalid.String()
}

var plainPath = regexp.MustCompile(`^[a-zA-Z]+(\[\d{1,3}\]\.[a-zA-Z]+|\.[a-zA-Z]+)*`)

// schemaPath cuts a field's path short of any key of a map. Built-in kinds put
// those in brackets, and custom kinds write them as they write fields.
func schemaPath(key Key, path string) string {
	plain := cmp.Or(plainPath.FindString(path), "the object")
	if key.isBuiltIn() {
		return plain
	}
	top, _, _ := strings.Cut(plain, ".")
	return top
}
