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
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const redacted = "[redacted]"

// immutableWording matches the refusal of an immutable change. Kinds word it differently,
// and no status code stands for it.
var immutableWording = regexp.MustCompile(`immutable|may not change|cannot change|may not be changed|updates to .* are forbidden|pod updates may not`)

func isImmutable(err error) bool {
	return apierrors.IsInvalid(err) && immutableWording.MatchString(err.Error())
}

// isTimeout reports whether a request got no answer in time, so that it may yet take effect.
func isTimeout(err error) bool {
	var network net.Error
	isNetworkTimeout := errors.As(err, &network) && network.Timeout()
	return isNetworkTimeout || errors.Is(err, context.DeadlineExceeded) || apierrors.IsTimeout(err)
}

const (
	unknownFieldWording = "field not declared in schema"
	badPatchWording     = "failed to create typed patch object"
)

// isUnknownInOtherVersion reports whether an apply failed on a field that the applied API
// version has, and that the version of another entry in managedFields lacks.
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

// reportRefusal makes the API server's refusal the item's problem. Any other error is
// the cluster's, and is returned. The verb completes "The object could not be".
func (p *pass) reportRefusal(i *item, verb string, err error) error {
	status, isRefusal := refusalIn(err)
	if !isRefusal {
		return err
	}
	if apierrors.IsNotFound(err) {
		p.cluster.discovery.invalidate()
	}
	message := shortenRefusal(status)
	if p.isConfidential(i) || p.request.RedactsRefusals {
		message = redactRefusal(i.key, status)
	}

	var state condition.State
	var holdsData holdsDataError
	switch {
	case errors.As(err, &holdsData):
		state = condition.Stalled.Because(v1alpha1.ImmutableFieldReason,
			"%s cannot be changed in place, and is not recreated because %s: undo the change, delete it yourself, or set removal.deleteData. %s",
			i.key, holdsData.reason, message)
	case isImmutable(err) && i.key.isNeverRecreated():
		state = condition.Stalled.Because(v1alpha1.ImmutableFieldReason,
			"%s cannot be changed in place, and deleting it would destroy data: undo the change. %s", i.key, message)
	case isImmutable(err):
		state = condition.Stalled.Because(v1alpha1.ImmutableFieldReason,
			"%s cannot be changed in place: undo the change, or set recreate to OnImmutableChange to have it deleted and made again. %s",
			i.key, message)
	case webhookFailed.MatchString(status.Message):
		state = condition.Progressing.Because(v1alpha1.ApplyFailedReason,
			"%s could not be %s yet: repair the webhook or, if this add-on broke it, run %s. %s",
			i.key, verb, command.Rollout("undo", p.request.Origin.Addon), message)
	case isTransient(err):
		state = condition.Progressing.Because(v1alpha1.ApplyFailedReason, "%s could not be %s yet: %s", i.key, verb, message)
	default:
		state = condition.Stalled.Because(v1alpha1.ApplyFailedReason, "%s could not be %s: %s", i.key, verb, message)
	}
	i.fail(causeOther, state)
	return nil
}

// isTransient reports whether the same request may succeed later.
func isTransient(err error) bool {
	// Code 500 alone is not enough. An object that does not fit its schema is refused with it, and without a reason.
	isInternalError := apierrors.ReasonForError(err) == metav1.StatusReasonInternalError
	isBusy := apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
	isSlow := apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err)
	return isInternalError || isBusy || isSlow || apierrors.IsConflict(err)
}

func (p *pass) isConfidential(i *item) bool { return p.request.Confidential || i.key.isSecret() }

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
		match := wording.FindStringSubmatch(status.Message)
		if match != nil {
			return admissionFailure{name: match[1], unreachable: wording == webhookFailed}, true
		}
	}
	return admissionFailure{}, false
}

// redactRefusal words a refusal with no text that could have come from the object.
func redactRefusal(key Key, status metav1.Status) string {
	failure, byAdmission := admissionFailureIn(status)
	hasDetails := status.Details != nil
	switch {
	case byAdmission && failure.unreachable:
		return "the admission webhook " + failure.name + " could not be called"
	case byAdmission:
		return "the admission webhook or policy " + failure.name + " denied it: " + redacted
	case strings.HasPrefix(status.Message, badPatchWording):
		return "it has a field that its kind lacks, or a value of the wrong type: " + redacted
	case status.Reason == metav1.StatusReasonNotFound && hasDetails && status.Details.Kind == "namespaces":
		return "its namespace does not exist"
	case status.Reason == metav1.StatusReasonInvalid && hasDetails && len(status.Details.Causes) > 0:
		var causes []string
		for _, cause := range status.Details.Causes {
			causes = append(causes, schemaPath(key, cause.Field)+": "+causeWording(cause.Type)+": "+redacted)
		}
		slices.Sort(causes)
		return strings.Join(slices.Compact(causes), ", ")
	}
	return cmp.Or(http.StatusText(int(status.Code)), "Refused") + ": " + redacted
}

// causeWording trusts only the causes that Kubernetes defines, since a webhook can put any text there.
func causeWording(cause metav1.CauseType) string {
	known := []field.ErrorType{
		field.ErrorTypeRequired,
		field.ErrorTypeDuplicate,
		field.ErrorTypeNotSupported,
		field.ErrorTypeForbidden,
		field.ErrorTypeTooLong,
		field.ErrorTypeTooMany,
	}
	if slices.Contains(known, field.ErrorType(cause)) {
		return field.ErrorType(cause).String()
	}
	return field.ErrorTypeInvalid.String()
}

var plainPath = regexp.MustCompile(`^[a-zA-Z]+(\[\d{1,3}\]\.[a-zA-Z]+|\.[a-zA-Z]+)*`)

// schemaPath cuts a field's path short of any key of a map. Built-in kinds put
// keys in brackets, and custom kinds write them as they write fields.
func schemaPath(key Key, path string) string {
	plain := cmp.Or(plainPath.FindString(path), "the object")
	if key.isBuiltIn() {
		return plain
	}
	top, _, _ := strings.Cut(plain, ".")
	return top
}
