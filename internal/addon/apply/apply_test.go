package apply

// The end-to-end tests run this package against real API servers. These cover
// stored formats, and what needs control of the clock.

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

// Workload clusters hold inventories in this form. It must open in every release.
func TestInventoryFormatOneOpensWhole(t *testing.T) {
	const stored = `{"format":1,"objects":[{"kind":"Namespace","name":"n"},` +
		`{"group":"apps","kind":"DaemonSet","namespace":"n","name":"d","uid":"u","generation":2,"digest":"aa","fields":"bb"}],` +
		`"origin":{"addon":{"kind":"K","namespace":"n","name":"a"},"revision":"r","overrides":"0,2"},` +
		`"switchedAt":"1970-01-01T00:00:01Z","nodeLabel":"l","memo":["m"],"nodeCondition":"C"}`
	namespace, daemonSet := Key{Kind: "Namespace", Name: "n"}, Key{"apps", "DaemonSet", "n", "d"}
	g := NewWithT(t)
	opened, err := decodeInventory("slot", &corev1.Secret{Data: map[string][]byte{"inventory.json": []byte(stored)}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(opened.entries).To(Equal(map[Key]entry{namespace: {Key: namespace}, daemonSet: {Key: daemonSet, UID: "u", Generation: 2, Digest: "aa", Fields: "bb"}}))
	g.Expect(opened.inventoryNotes).To(Equal(inventoryNotes{
		Origin:     Origin{Addon: v1alpha1.AddonReference{Kind: "K", Namespace: "n", Name: "a"}, Revision: "r", Overrides: "0,2"},
		SwitchedAt: time.Unix(1, 0).UTC(), NodeLabel: "l", Memo: []string{"m"}, NodeCondition: "C",
	}))

	packed := pack([]byte(stored + strings.Repeat(" ", packFrom)))
	g.Expect(packed).To(And(HaveLen(1), HaveKey("inventory.json.gz")))
	g.Expect(decodeInventory("slot", &corev1.Secret{Data: packed})).To(WithTransform(func(i *inventory) map[Key]entry { return i.entries }, Equal(opened.entries)))
}

// Were it to change, an upgrade would take every object for drifted.
func TestTheFingerprintOfOwnedFieldsIsStable(t *testing.T) {
	owners := []metav1.ManagedFieldsEntry{{
		Manager: "ours", Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:ports":{"k:{\"port\":80}":{".":{},"f:name":{}}}}}`),
	}}
	owned := newOwnership(&item{desired: &unstructured.Unstructured{}}, "ours", owners)
	NewWithT(t).Expect(owned.fingerprint()).To(Equal("4b72ba009ef9d86d5e5fd2ac"))
}

func TestTrucesGrowAndAreForgotten(t *testing.T) {
	g := NewWithT(t)
	r, fight, now := newRivals(), contest{slot: "s", rival: "autoscaler"}, time.Unix(0, 0)
	var truces []time.Duration
	for range 11 {
		r.repaired(fight, now)
		truces = append(truces, r.wait(fight, now))
		now = now.Add(r.wait(fight, now) + time.Second)
	}
	g.Expect(truces).To(Equal([]time.Duration{0, 0, 0, 0, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 4 * time.Minute, 5 * time.Minute, 5 * time.Minute}))

	now = now.Add(contestMemory)
	r.repaired(fight, now)
	g.Expect(r.wait(fight, now)).To(BeZero())
}

func TestASummaryOfARefusalHasNoTextFromTheObject(t *testing.T) {
	secret, widget := Key{Kind: "Secret", Name: "login"}, Key{Group: "example.com", Kind: "Widget", Name: "w"}
	invalid := func(key Key, errs ...*field.Error) metav1.Status {
		return apierrors.NewInvalid(key.groupKind(), key.Name, errs).Status()
	}
	for name, c := range map[string]struct {
		key     Key
		status  metav1.Status
		summary string
	}{
		"a key":                  {secret, invalid(secret, field.Invalid(field.NewPath("data").Key("password:hunter2"), "hunter2", "hunter2 is no key")), "data: Invalid value: [redacted]"},
		"a numeric key":          {secret, invalid(secret, field.Required(field.NewPath("data").Key("313"), "")), "data: Required value: [redacted]"},
		"a key of a custom kind": {widget, invalid(widget, field.Forbidden(field.NewPath("spec", "hunter"), "")), "spec: Forbidden: [redacted]"},
		"a webhook":              {secret, metav1.Status{Code: 400, Message: `admission webhook "check.example.com" denied the request: 2retnuh`}, "the admission webhook or policy check.example.com denied it: [redacted]"},
		"a wrong type":           {secret, metav1.Status{Code: 500, Message: `failed to create typed patch object (n/login): .pin: expected string, got 31337`}, "it has a field that its kind lacks, or a value of the wrong type: [redacted]"},
		"anything else":          {secret, metav1.Status{Code: 403, Reason: "hunter2", Message: "hunter2"}, "Forbidden: [redacted]"},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(summarize(c.key, c.status)).To(Equal(c.summary)) })
	}
}
