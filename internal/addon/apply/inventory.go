package apply

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const (
	// inventoryFormat is the version of the stored form. Every release reads all
	// earlier ones.
	inventoryFormat = 1
	inventoryKey    = "inventory.json"
	// A Secret holds 1 MiB, so a large inventory is gzipped, under a key of its own.
	packedInventoryKey = inventoryKey + ".gz"
	packFrom           = 256 << 10
	// The inventory is a Secret because it holds digests of Secrets, and is in
	// kube-system because that is there whatever the target namespace.
	inventoryType      = corev1.SecretType("fleetwright.dev/inventory")
	inventoryNamespace = metav1.NamespaceSystem
)

// entry is one object in an inventory. All but the key is empty until the
// object has been applied.
type entry struct {
	Key
	UID types.UID `json:"uid,omitempty"`
	// Generation tells a cached copy from before the apply.
	Generation int64 `json:"generation,omitempty"`
	// Digest is the hash of what was applied.
	Digest string `json:"digest,omitempty"`
	// Fields is the hash of the fields that we owned afterwards. Whoever changes
	// or deletes one takes it from us, so another hash means drift.
	Fields string `json:"fields,omitempty"`
	// Content is the hash of the object's values afterwards. It shows whether a
	// write of ours that got no answer has changed them since.
	Content string `json:"content,omitempty"`

	// Pending is the record of intent: it is stored before a write, and cleared
	// together with its outcome.
	Pending bool `json:"pending,omitempty"`
	// Refused is true if the cluster refused the pending write, so that it cannot arrive late.
	Refused bool `json:"refused,omitempty"`
	// UnsureUntil is how long a write that got no answer may still arrive.
	UnsureUntil time.Time `json:"unsureUntil,omitzero"`
	// Job is the outcome of a Job that deletes itself.
	Job jobOutcome `json:"job,omitempty"`

	// Adopted is true if the object was there before the slot had it.
	Adopted bool `json:"adopted,omitempty"`
	// ReplicasBefore is how many replicas a workload had before the slot set them.
	ReplicasBefore int64 `json:"replicasBefore,omitempty"`
	// LeftAt is when the object left the add-on. From then on another slot may take it.
	LeftAt time.Time `json:"leftAt,omitzero"`
	// Switched is true if it left without an edit of the add-on, and so has the grace period.
	Switched bool `json:"switched,omitempty"`
}

// retainedEntry is an object that has left the add-on and was not deleted.
type retainedEntry struct {
	Key
	UID    types.UID `json:"uid"`
	Reason string    `json:"reason"`
	// Handover is true if it stays only for as long as another slot wants it.
	Handover bool `json:"handover,omitempty"`
	// UnsureUntil is that of its entry, in case it returns.
	UnsureUntil time.Time `json:"unsureUntil,omitzero"`
}

type storedInventory struct {
	Format   int             `json:"format"`
	Objects  []entry         `json:"objects"`
	Retained []retainedEntry `json:"retained,omitempty"`
	inventoryNotes
}

// inventoryNotes are what an inventory holds besides its objects.
type inventoryNotes struct {
	Origin Origin `json:"origin,omitzero"`
	// AssignedAt is when the hub gave the slot the revision in Origin.
	AssignedAt time.Time `json:"assignedAt,omitzero"`
	// RemovalCalledOffAt is when a hub last called a removal of the slot off.
	RemovalCalledOffAt time.Time `json:"removalCalledOffAt,omitzero"`
	// Wanted are objects of other slots that this slot waits to take over.
	Wanted []Key `json:"wanted,omitempty"`
	// SwitchedAt starts the grace period of leftovers that have no time of their own.
	SwitchedAt time.Time `json:"switchedAt,omitzero"`
	// NodeLabel is the key of a label that Nodes may have from this slot.
	NodeLabel string   `json:"nodeLabel,omitempty"`
	Memo      []string `json:"memo,omitempty"`
	// NodeCondition is one that Nodes may have from this slot's collector.
	NodeCondition corev1.NodeConditionType `json:"nodeCondition,omitempty"`
}

// inventory lists the objects that a slot has, or is about to have.
type inventory struct {
	slot     string
	entries  map[Key]entry
	retained map[Key]retainedEntry
	inventoryNotes
	// unreadable is true for another slot's inventory that is damaged or too new.
	unreadable bool
	// secret is nil until the inventory has been stored.
	secret *corev1.Secret
	// text is the JSON in that Secret.
	text []byte
}

func newInventory(slot string) *inventory {
	return &inventory{slot: slot, entries: map[Key]entry{}, retained: map[Key]retainedEntry{}}
}

// wants reports whether the slot has an object, is about to, or waits for it.
func (inv *inventory) wants(key Key) bool {
	recorded, listed := inv.entries[key]
	return listed && recorded.LeftAt.IsZero() || slices.Contains(inv.Wanted, key)
}

func (inv *inventory) sortedRetained() []retainedEntry {
	return slices.SortedFunc(maps.Values(inv.retained), func(a, b retainedEntry) int { return compareKeys(a.Key, b.Key) })
}

func (c *Cluster) readInventory(ctx context.Context, slot string) (*inventory, error) {
	secret, err := c.core.Secrets(inventoryNamespace).Get(ctx, names.Inventory(slot), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return newInventory(slot), nil
	}
	if err != nil {
		return nil, errors.Wrap(err, "reading the inventory")
	}
	return decodeInventory(slot, secret)
}

// otherInventories returns those of all slots but one.
func (c *Cluster) otherInventories(ctx context.Context, slot string) ([]*inventory, error) {
	selector := v1alpha1.InventoryLabel + "," + v1alpha1.InventoryLabel + "!=" + slot
	secrets, err := c.core.Secrets(inventoryNamespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, errors.Wrap(err, "listing inventories")
	}
	inventories := make([]*inventory, len(secrets.Items))
	for i, secret := range secrets.Items {
		other := secret.Labels[v1alpha1.InventoryLabel]
		if inventories[i], err = decodeInventory(other, &secret); err != nil {
			inventories[i] = &inventory{slot: other, unreadable: true}
		}
	}
	return inventories, nil
}

func decodeInventory(slot string, secret *corev1.Secret) (*inventory, error) {
	var stored storedInventory
	text := secret.Data[inventoryKey]
	if reader, err := gzip.NewReader(bytes.NewReader(secret.Data[packedInventoryKey])); err == nil {
		text, _ = io.ReadAll(io.LimitReader(reader, 64<<20)) // What is cut short does not parse.
	}
	if err := json.Unmarshal(text, &stored); err != nil || stored.Format != inventoryFormat {
		return nil, stopped{condition.Stalled.Because(v1alpha1.InventoryUnreadableReason,
			"The inventory in Secret %s/%s is damaged or from a newer release: upgrade the manager, or delete that Secret to have it rebuilt", secret.Namespace, secret.Name)}
	}
	result := newInventory(slot)
	result.inventoryNotes = stored.inventoryNotes
	result.secret, result.text = secret, text
	for _, object := range stored.Retained {
		result.retained[object.Key] = object
	}
	for _, object := range stored.Objects {
		result.entries[object.Key] = object
	}
	return result, nil
}

// saveInventory writes the inventory if it changed, unless somebody else did first.
func (p *pass) saveInventory(ctx context.Context) error {
	objects := slices.SortedFunc(maps.Values(p.inventory.entries), func(a, b entry) int { return compareKeys(a.Key, b.Key) })
	text, err := json.Marshal(storedInventory{Format: inventoryFormat, Objects: objects, Retained: p.inventory.sortedRetained(), inventoryNotes: p.inventory.inventoryNotes})
	if err != nil {
		return errors.WithStack(err)
	}
	stored := p.inventory.secret
	isEmpty := len(objects)+len(p.inventory.retained)+len(p.inventory.Wanted) == 0
	if stored == nil && isEmpty || bytes.Equal(p.inventory.text, text) {
		return nil
	}
	if err := p.beforeWrite(ctx); err != nil {
		return err
	}
	secrets, manager := p.cluster.core.Secrets(inventoryNamespace), names.FieldManager(p.Name)
	if stored == nil {
		stored, err = secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: names.Inventory(p.Name), Labels: map[string]string{v1alpha1.InventoryLabel: p.Name}},
			Type:       inventoryType, Data: pack(text),
		}, metav1.CreateOptions{FieldManager: manager})
	} else {
		stored = stored.DeepCopy()
		stored.Data = pack(text)
		stored, err = secrets.Update(ctx, stored, metav1.UpdateOptions{FieldManager: manager})
	}
	if err != nil {
		return errors.Wrap(err, "writing the inventory")
	}
	p.inventory.secret, p.inventory.text = stored, text
	p.cluster.searched.Delete(p.Name)
	p.cluster.wakeSlotsBlockedBy(p.Name)
	return nil
}

func pack(text []byte) map[string][]byte {
	if len(text) < packFrom {
		return map[string][]byte{inventoryKey: text}
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // A buffer takes all.
	_ = writer.Close()
	return map[string][]byte{packedInventoryKey: packed.Bytes()}
}

func (p *pass) deleteInventory(ctx context.Context) error {
	defer p.cluster.wakeSlotsBlockedBy(p.Name)
	if err := p.Proceed(ctx); err != nil {
		return err
	}
	secrets := p.cluster.core.Secrets(inventoryNamespace)
	stored, err := secrets.Get(ctx, names.Inventory(p.Name), metav1.GetOptions{})
	if err == nil {
		// A deletion that arrives late must spare what has been recorded since.
		err = secrets.Delete(ctx, stored.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &stored.UID, ResourceVersion: &stored.ResourceVersion}})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Wrap(err, "deleting the inventory")
}
