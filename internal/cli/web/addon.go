package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/action"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

const (
	addonsPerPage   = 50
	membersPerWave  = 12
	resultsPerGate  = 5
	retainedPerPage = 25
)

type addonsContent struct {
	Rows           []addonRow
	Pager          pager
	PlatformHidden bool
}

func (addonsContent) templateName() string { return "addons" }

type addonRow struct {
	status.AddonStatus
	// Total counts the clusters in which the add-on has its slot.
	Total, Updated int
}

func addonsPage(s *snapshot, r *http.Request) page {
	var rows []addonRow
	for _, addon := range s.report.Addons {
		total := addon.Clusters.Selected - addon.Clusters.Superseded
		rows = append(rows, addonRow{AddonStatus: addon, Total: int(total), Updated: int(addon.Rollout.Updated)})
	}
	slices.SortStableFunc(rows, func(a, b addonRow) int {
		return cmp.Or(cmp.Compare(a.Severity(), b.Severity()), cmp.Compare(a.Rank(), b.Rank()), cmp.Compare(a.Name, b.Name))
	})

	content := addonsContent{PlatformHidden: s.fleet.PlatformHidden}
	content.Rows, content.Pager = paginate(rows, r, "addons", addonsPerPage)
	return page{Title: "Add-ons", Section: addonsSection, Content: content}
}

type addonContent struct {
	v1alpha1.AddonReference
	State   status.State
	Slot    string
	Status  *v1alpha1.AddonStatus
	Buttons []button
	// ChangePath leads to the diff from the last good revision, or is "".
	ChangePath string
	// IsPartial is true if the add-on may have Clusters in namespaces that the view does not cover.
	IsPartial bool

	Waves         []waveCard
	Gates         []gateCard
	History       []revisionRow
	Retained      []retainedRow
	RetainedPager pager
	// UnlistedRetained counts the retained objects that no status names.
	UnlistedRetained int
}

func (addonContent) templateName() string { return "addon" }

type waveCard struct {
	status.Wave
	Shown []memberRow
	Pager pager
}

type memberRow struct {
	Cluster link
	State   status.State
}

type gateCard struct {
	status.Gate
	Shown []v1alpha1.PlacedGateResult
	Pager pager
}

type revisionRow struct {
	v1alpha1.RevisionRecord
	Clusters                         int
	IsCurrent, IsLastGood, HasFailed bool
	// DiffPath leads to the diff from the revision before, or is "".
	DiffPath string
	Buttons  []button
}

type retainedRow struct {
	Object  v1alpha1.RetainedObject
	Cluster link
	Buttons []button
}

func addonInPath(r *http.Request) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: r.PathValue("kind"), Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}

func addonPage(s *snapshot, r *http.Request) page {
	ref := addonInPath(r)
	addon, exists := s.addon(ref)
	if !exists {
		return notFound(ref.Kind, ref.Namespace, ref.Name)
	}

	members := s.fleet.Members(s.report, addon.Addon)
	content := addonContent{
		AddonReference: ref,
		State:          addon.ReadyState(),
		Slot:           addon.Slot(),
		Status:         addon.GetAddonStatus(),
		Buttons:        addonButtons(addon),
		IsPartial:      ref.Namespace == s.fleet.ManagerNamespace && s.fleet.Namespace != "",
		History:        revisionRows(addon, members),
	}
	if lastGood := addon.Rollout.LastGoodRevision; lastGood != "" && lastGood != addon.Rollout.CurrentRevision {
		content.ChangePath = diffPath(ref, lastGood, addon.Rollout.CurrentRevision)
	}
	for _, wave := range status.Waves(addon.Addon, addon.Rollout.Progress, members) {
		content.Waves = append(content.Waves, s.waveCard(r, wave))
	}
	for _, gate := range status.Gates(addon.Addon, members) {
		card := gateCard{Gate: gate}
		card.Shown, card.Pager = paginate(gate.Results, r, "gate-"+gate.Name, resultsPerGate)
		content.Gates = append(content.Gates, card)
	}
	content.addRetained(s, r, addon, members)
	return page{Title: ref.Name, Section: addonsSection, Content: content}
}

func (s *snapshot) waveCard(r *http.Request, wave status.Wave) waveCard {
	shown, pages := paginate(wave.Members, r, "wave-"+wave.Name, membersPerWave)
	card := waveCard{Wave: wave, Pager: pages}
	for _, member := range shown {
		card.Shown = append(card.Shown, memberRow{Cluster: s.clusterLink(member.Cluster.Key()), State: member.State})
	}
	return card
}

// revisionRows returns the history, the newest revision first.
func revisionRows(addon action.Addon, members []status.Member) []revisionRow {
	clusters := map[string]int{}
	for _, member := range members {
		clusters[member.Revision]++
	}

	var rows []revisionRow
	rollout := addon.Rollout
	for i, record := range slices.Backward(rollout.History) {
		row := revisionRow{
			RevisionRecord: record,
			Clusters:       clusters[record.Revision],
			IsCurrent:      record.Revision == rollout.CurrentRevision,
			IsLastGood:     record.Revision == rollout.LastGoodRevision,
		}
		if progress := rollout.Progress; progress != nil {
			row.HasFailed = progress.Failure != nil && progress.ChangeName() == record.Revision
		}
		if i > 0 {
			row.DiffPath = diffPath(addon.Reference(), rollout.History[i-1].Revision, record.Revision)
		}
		if !row.IsCurrent {
			row.Buttons = []button{addonButton("Go back to this", addon, undoVerb, record.Revision)}
		}
		rows = append(rows, row)
	}
	return rows
}

func (c *addonContent) addRetained(s *snapshot, r *http.Request, addon action.Addon, members []status.Member) {
	type retainedIn struct {
		object v1alpha1.RetainedObject
		member *status.Member
	}
	var all []retainedIn
	for i, member := range members {
		if member.Slot == nil {
			continue
		}
		reported := &member.Slot.Status
		c.UnlistedRetained += max(0, int(reported.RetainedCount)-len(reported.Retained))
		for _, object := range reported.Retained {
			all = append(all, retainedIn{object: object, member: &members[i]})
		}
	}

	all, c.RetainedPager = paginate(all, r, "retained", retainedPerPage)
	for _, retained := range all {
		key := retained.member.Cluster.Key()
		row := retainedRow{Object: retained.object, Cluster: s.clusterLink(key)}
		// Fleetwright no longer acts in a cluster that the add-on has left.
		if !retained.member.Slot.IsRemoved() {
			row.Buttons = []button{deleteButton(addon, key, retained.object)}
		}
		c.Retained = append(c.Retained, row)
	}
}
