package preview

// This file has the result of a diff, which is also its JSON.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fleetwright/fleetwright/internal/addon/apply"
)

// Diff is what applying some files would change.
type Diff struct {
	// Hub has the changes to the specs of Fleetwright's own kinds, and to Clusters and Namespaces.
	Hub []Change `json:"hub"`
	// Clusters has each change of a slot once, with all the clusters that get it.
	Clusters []SlotChange `json:"clusters"`
	// Held are the slots that would change, were they not pinned.
	Held []Finding `json:"held,omitempty"`
	// Refused is what clusters would not accept.
	Refused []Finding `json:"refused,omitempty"`
	// Unknown is what could not be found out. More may change than Clusters shows.
	Unknown []Finding `json:"unknown,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
}

// HasChanges reports whether anything is known to change.
func (d *Diff) HasChanges() bool { return len(d.Hub) > 0 || len(d.Clusters) > 0 }

// SlotChange is the same change in one slot of some clusters.
type SlotChange struct {
	Clusters []string `json:"clusters"`
	Slot     string   `json:"slot"`
	// From and To name the add-on that has the slot, and are empty for none.
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty"`
	Objects []Change `json:"objects"`
	// Waves divides the clusters, in the order in which they get the change.
	Waves []Wave `json:"waves,omitempty"`
}

// Wave is the clusters that get a change together.
type Wave struct {
	// Name is empty for clusters that wait for no wave.
	Name string `json:"name,omitempty"`
	// Number is the wave's place among the add-on's waves, from 1.
	Number        int  `json:"number,omitempty"`
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// NeedsConfirmation is true if a guard stops the change until a person confirms it.
	NeedsConfirmation bool `json:"needsConfirmation,omitempty"`
	// IsPaused is true for clusters that are paused or frozen.
	IsPaused bool     `json:"paused,omitempty"`
	Clusters []string `json:"clusters"`
}

// Finding is one statement about a slot in some clusters. Without a slot, it is about the whole diff.
type Finding struct {
	Clusters []string `json:"clusters,omitempty"`
	Slot     string   `json:"slot,omitempty"`
	Message  string   `json:"message"`
}

// Action is what would happen to an object.
type Action string

// The actions. An object that is orphaned stays, and is no longer looked after.
// An object that is retained stays because it holds data.
const (
	Create Action = "Create"
	Update Action = "Update"
	Delete Action = "Delete"
	Orphan Action = "Orphan"
	Retain Action = "Retain"
	// HandOver is for an object that another slot takes over in place.
	HandOver Action = "HandOver"
	// Adopt is for an object that exists, and that the slot takes over in place.
	Adopt Action = "Adopt"
	// Run is for a chart's hook.
	Run Action = "Run"
	// Upgrade is for a chart in a cluster that could not be asked which hooks are due.
	Upgrade Action = "Upgrade"
)

// Change is what would happen to one object.
type Change struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	// Diff is unified, with secrets masked. Only Create, Update and Delete have one, and not the deletion of a retained object or of volume claims.
	Diff string `json:"diff,omitempty"`
	// Reason says why an object is retained or handed over, why a volume claim is deleted, which pods restart, or what an adoption changes.
	Reason string `json:"reason,omitempty"`
	// Restarts is true if the update, or the handover from another slot, replaces the workload's pods.
	Restarts bool `json:"restarts,omitempty"`
	// Recreates is true if the object is deleted and created again, to change an immutable field.
	Recreates bool `json:"recreates,omitempty"`
	// MayExist is true for a new Namespace or CRD that the cluster could not be asked about.
	MayExist bool `json:"mayExist,omitempty"`
	// MayBeAdopted is true for a new object of an add-on that adopts, if the cluster could not be asked.
	MayBeAdopted bool `json:"mayBeAdopted,omitempty"`

	key apply.Key
}

// Effect says what a change does besides its diff, in words that follow the object's name. It may be empty.
func (c Change) Effect() string {
	switch {
	case c.Action == Orphan:
		return "is left in place"
	case c.Action == Retain:
		return "is retained, and not deleted: " + c.Reason
	case c.Action == HandOver:
		return "is handed over in place: " + c.Reason
	case c.Action == Delete && c.Reason != "":
		return "is deleted: " + c.Reason
	case c.Action == Delete && c.Diff == "":
		return "is retained now, and would be deleted with its data"
	case c.Action == Delete:
		return "is deleted"
	case c.Action == Adopt && c.Restarts:
		return "is adopted in place, and restarts its pods: " + c.Reason
	case c.Action == Adopt:
		return "is adopted in place: " + c.Reason
	case c.Action == Run:
		return "runs"
	case c.Action == Upgrade:
		return "is upgraded, and its upgrade hooks run"
	case c.Recreates:
		return "is deleted and created again"
	case c.Restarts && c.Reason != "":
		return "restarts its pods: " + c.Reason
	case c.Restarts:
		return "restarts its pods"
	case c.MayBeAdopted:
		return "is created, or adopted if it exists already"
	case c.MayExist:
		return "is created, unless it exists already"
	}
	return ""
}

func (d *Diff) add(result slotResult) {
	for _, objection := range result.refused {
		d.Refused = addFinding(d.Refused, result.cluster, result.change.Slot, objection.Message)
	}
	for _, message := range result.unknown {
		d.Unknown = addFinding(d.Unknown, result.cluster, result.change.Slot, message)
	}
	if result.missesChange {
		d.Held = addFinding(d.Held, result.cluster, result.change.Slot, "Its pin keeps it as it is. It follows the add-on once the pin is removed")
	}
	change := result.change
	if len(change.Objects) == 0 && change.From == change.To {
		return
	}

	index := slices.IndexFunc(d.Clusters, func(known SlotChange) bool {
		sameAddons := known.Slot == change.Slot && known.From == change.From && known.To == change.To
		return sameAddons && slices.Equal(known.Objects, change.Objects)
	})
	if index < 0 {
		index = len(d.Clusters)
		d.Clusters = append(d.Clusters, change)
	}
	d.Clusters[index].addCluster(result.cluster, result.wave)
}

// addCluster takes a nil wave for a made-up Cluster.
func (c *SlotChange) addCluster(cluster string, wave *Wave) {
	c.Clusters = append(c.Clusters, cluster)
	if wave == nil {
		return
	}
	index := slices.IndexFunc(c.Waves, func(known Wave) bool {
		hasSameWaits := known.NeedsApproval == wave.NeedsApproval && known.NeedsConfirmation == wave.NeedsConfirmation && known.IsPaused == wave.IsPaused
		return known.Number == wave.Number && hasSameWaits
	})
	if index < 0 {
		index = len(c.Waves)
		c.Waves = append(c.Waves, *wave)
	}
	c.Waves[index].Clusters = append(c.Waves[index].Clusters, cluster)
	slices.SortStableFunc(c.Waves, func(a, b Wave) int { return cmp.Compare(a.place(), b.place()) })
}

// place puts the paused clusters last.
func (w Wave) place() int {
	if w.IsPaused {
		return math.MaxInt
	}
	return w.Number
}

func addFinding(findings []Finding, cluster, slot, message string) []Finding {
	index := slices.IndexFunc(findings, func(known Finding) bool { return known.Slot == slot && known.Message == message })
	if index < 0 {
		return append(findings, Finding{Clusters: []string{cluster}, Slot: slot, Message: message})
	}
	findings[index].Clusters = append(findings[index].Clusters, cluster)
	return findings
}

// unknownError means that an answer is out of the user's reach. The files may well be right.
type unknownError struct{ message string }

func (e unknownError) Error() string { return e.message }

func unknownf(format string, args ...any) error {
	return unknownError{message: fmt.Sprintf(format, args...)}
}
