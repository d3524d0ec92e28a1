package apply

// These tests cover stored formats and pure functions. test/engine runs the package
// against a real API server.

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Workload clusters hold inventories in this form, so every release must read it.
func TestAnInventoryOfFormatOneIsRead(t *testing.T) {
	g := NewWithT(t)
	const stored = `{"format":1,"objects":[{"kind":"Namespace","name":"n"},` +
		`{"group":"apps","kind":"DaemonSet","namespace":"n","name":"d","uid":"u","generation":2,"digest":"aa","fields":"bb"}],` +
		`"origin":{"addon":{"kind":"K","namespace":"n","name":"a"},"revision":"r","overrides":"0,2"},` +
		`"switchedAt":"1970-01-01T00:00:01Z","nodeLabel":"l","memo":["m"],"nodeCondition":"C"}`
	namespace := Key{Kind: "Namespace", Name: "n"}
	daemonSet := Key{Group: "apps", Kind: "DaemonSet", Namespace: "n", Name: "d"}

	plain, err := decodeInventory("slot", &corev1.Secret{Data: map[string][]byte{"inventory.json": []byte(stored)}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plain.entries).To(Equal(map[Key]entry{
		namespace: {Key: namespace},
		daemonSet: {Key: daemonSet, UID: "u", Generation: 2, Digest: "aa", Fields: "bb"},
	}))
	g.Expect(plain.inventoryNotes).To(Equal(inventoryNotes{
		Origin:        Origin{Addon: v1alpha1.AddonReference{Kind: "K", Namespace: "n", Name: "a"}, Revision: "r", Overrides: "0,2"},
		SwitchedAt:    time.Unix(1, 0).UTC(),
		NodeLabel:     "l",
		Memo:          []string{"m"},
		NodeCondition: "C",
	}))

	data := pack([]byte(stored + strings.Repeat(" ", packFrom)))
	g.Expect(data).To(And(HaveLen(1), HaveKey("inventory.json.gz")))
	packed, err := decodeInventory("slot", &corev1.Secret{Data: data})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(packed.entries).To(Equal(plain.entries))
}

// If the bytes changed, an upgrade would write every inventory in the fleet.
func TestAnInventoryWithEveryFieldIsWrittenAsItWasRead(t *testing.T) {
	g := NewWithT(t)
	const at = `"2026-01-01T00:00:00Z"`
	const stored = `{"format":1,"objects":[{"group":"batch","kind":"Job","namespace":"n","name":"j","uid":"u","generation":2,` +
		`"digest":"aa","fields":"bb","content":"cc","pending":true,"refused":true,"unsureUntil":` + at + `,"job":"Complete",` +
		`"adopted":true,"replicasBefore":3,"leftAt":` + at + `,"switched":true}],` +
		`"retained":[{"kind":"Secret","namespace":"n","name":"s","uid":"v","reason":"why","handover":true,"unsureUntil":` + at + `}],` +
		`"origin":{"addon":{"kind":"K","namespace":"n","name":"a"},"revision":"r","overrides":"0"},` +
		`"assignedAt":` + at + `,"removalCalledOffAt":` + at + `,"wanted":[{"kind":"Service","namespace":"n","name":"w"}],` +
		`"switchedAt":` + at + `,"nodeLabel":"l","memo":["m"],"nodeCondition":"C"}`

	decoded, err := decodeInventory("slot", &corev1.Secret{Data: pack([]byte(stored))})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(decoded.encode()).To(BeEquivalentTo(stored))
}

// If the fingerprint changed, an upgrade would take every object for drifted.
func TestTheFingerprintOfOwnedFieldsIsStable(t *testing.T) {
	managedFields := []metav1.ManagedFieldsEntry{{
		Manager:   "ours",
		Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1:  metav1.NewFieldsV1(`{"f:spec":{"f:ports":{"k:{\"port\":80}":{".":{},"f:name":{}}}}}`),
	}}
	owned := newOwnership(&item{desired: &unstructured.Unstructured{}}, "ours", managedFields)
	NewWithT(t).Expect(owned.fingerprint()).To(Equal("4b72ba009ef9d86d5e5fd2ac"))
}

func TestTheRepairBackoffGrowsAndIsForgotten(t *testing.T) {
	g := NewWithT(t)
	backoff := newRepairBackoff()
	dispute := conflict{slot: "s", writer: "autoscaler"}
	now := time.Unix(0, 0)

	var waits []time.Duration
	for range 11 {
		backoff.recordRepair(dispute, now)
		wait := backoff.remaining(dispute, now)
		waits = append(waits, wait)
		now = now.Add(wait + time.Second)
	}
	g.Expect(waits).To(Equal([]time.Duration{
		0, 0, 0, 0, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 4 * time.Minute, 5 * time.Minute, 5 * time.Minute,
	}))

	now = now.Add(backoffResetAfter)
	backoff.recordRepair(dispute, now)
	g.Expect(backoff.remaining(dispute, now)).To(BeZero())
}

func TestARedactedRefusalHasNoTextFromTheObject(t *testing.T) {
	secret := Key{Kind: "Secret", Name: "login"}
	widget := Key{Group: "example.com", Kind: "Widget", Name: "w"}
	invalid := func(key Key, errs ...*field.Error) metav1.Status {
		return apierrors.NewInvalid(key.groupKind(), key.Name, errs).Status()
	}

	tests := []struct {
		name   string
		key    Key
		status metav1.Status
		want   string
	}{
		{
			name:   "a key",
			key:    secret,
			status: invalid(secret, field.Invalid(field.NewPath("data").Key("password:hunter2"), "hunter2", "hunter2 is no key")),
			want:   "data: Invalid value: [redacted]",
		},
		{
			name:   "a numeric key",
			key:    secret,
			status: invalid(secret, field.Required(field.NewPath("data").Key("313"), "")),
			want:   "data: Required value: [redacted]",
		},
		{
			name:   "a key of a custom kind",
			key:    widget,
			status: invalid(widget, field.Forbidden(field.NewPath("spec", "hunter"), "")),
			want:   "spec: Forbidden: [redacted]",
		},
		{
			name:   "a webhook",
			key:    secret,
			status: metav1.Status{Code: 400, Message: `admission webhook "check.example.com" denied the request: 2retnuh`},
			want:   "the admission webhook or policy check.example.com denied it: [redacted]",
		},
		{
			name:   "a wrong type",
			key:    secret,
			status: metav1.Status{Code: 500, Message: `failed to create typed patch object (n/login): .pin: expected string, got 31337`},
			want:   "it has a field that its kind lacks, or a value of the wrong type: [redacted]",
		},
		{
			name:   "anything else",
			key:    secret,
			status: metav1.Status{Code: 403, Reason: "hunter2", Message: "hunter2"},
			want:   "Forbidden: [redacted]",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			NewWithT(t).Expect(redactRefusal(test.key, test.status)).To(Equal(test.want))
		})
	}
}
