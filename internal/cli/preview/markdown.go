package preview

// This file writes a diff as a comment for a pull request. All that comes from files or from a
// cluster is in code spans or code blocks, so it cannot link, mention anybody or hide the rest.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// MaxMarkdownBytes leaves room for a few more lines in a GitHub comment, which may have 65,536 characters.
	MaxMarkdownBytes = 60_000
	// maxSectionBytes keeps any one list from crowding out the others.
	maxSectionBytes = 12_000
	// omissionBytes is the room for a line that says what is left out.
	omissionBytes = 200

	maxSpanBytes     = 500
	maxDiffBytes     = 6_000
	maxNamedClusters = 10
	maxListedEffects = 20
)

// Markdown returns the diff in at most MaxMarkdownBytes. What matters most comes first, and it says what it leaves out.
func (d *Diff) Markdown() string {
	var page markdownPage
	fmt.Fprintf(&page.text, "## Fleetwright: %s\n", d.verdict())
	if totals := d.totals(); totals != "" {
		fmt.Fprintf(&page.text, "\n%s\n", totals)
	}
	page.addSection("Refused", findingItems(d.Refused), maxSectionBytes)
	page.addSection("Not known", findingItems(d.Unknown), maxSectionBytes)
	page.addSection("In the clusters", d.slotSummaries(), 2*maxSectionBytes)
	page.addSection("Held", findingItems(d.Held), maxSectionBytes/6)
	page.addSection("On the hub", d.hubItems(), maxSectionBytes/3)

	var notes []string
	for _, note := range d.Notes {
		notes = append(notes, "- "+codeSpan(note)+"\n")
	}
	page.addSection("Notes", notes, maxSectionBytes/3)
	page.addSection("Diffs", d.diffBlocks(), MaxMarkdownBytes-page.text.Len()-omissionBytes)
	return page.text.String()
}

// ErrorMarkdown returns the comment for a diff that has failed.
func ErrorMarkdown(err error) string {
	return "## Fleetwright: the check failed\n\n" + codeBlock("text", err.Error())
}

type markdownPage struct{ text strings.Builder }

// addSection adds as many blocks as fit.
func (p *markdownPage) addSection(title string, blocks []string, room int) {
	if len(blocks) == 0 {
		return
	}
	end := p.text.Len() + room - omissionBytes
	fmt.Fprintf(&p.text, "\n### %s\n\n", title)
	omitted := 0
	for _, block := range blocks {
		if p.text.Len()+len(block) > end {
			omitted++
			continue
		}
		p.text.WriteString(block)
	}
	if omitted > 0 {
		fmt.Fprintf(&p.text, "\n**%d more did not fit.** Run `fleetwright diff` without `-o markdown` to see all.\n", omitted)
	}
}

func (d *Diff) verdict() string {
	deletedClusters := 0
	for _, change := range d.Hub {
		if change.Action == Delete && change.key.Kind == clusterv1.ClusterKind {
			deletedClusters++
		}
	}

	switch {
	case len(d.Refused) > 0:
		return "the change would be refused"
	case deletedClusters > 0:
		return count(deletedClusters, "Cluster") + " would be deleted"
	case len(d.Clusters) > 0:
		var clusters []string
		for _, change := range d.Clusters {
			clusters = append(clusters, change.Clusters...)
		}
		slices.Sort(clusters)
		return count(len(slices.Compact(clusters)), "cluster") + " would change"
	case len(d.Unknown) > 0:
		return "clusters may change"
	case len(d.Hub) > 0:
		return "only the hub would change"
	}
	return "nothing would change"
}

// totals counts the effects in all clusters, so that no deletion is lost with a section that does not fit.
func (d *Diff) totals() string {
	var deleted, retained, restarted int
	for _, slot := range d.Clusters {
		for _, change := range slot.Objects {
			switch {
			case change.Action == Delete || change.Recreates:
				deleted += len(slot.Clusters)
			case change.Action == Retain:
				retained += len(slot.Clusters)
			case change.Restarts:
				restarted += len(slot.Clusters)
			}
		}
	}
	if len(d.Clusters) == 0 {
		return ""
	}
	totals := fmt.Sprintf("In all clusters together: **%d deleted**, %d retained, %d restarted.", deleted, retained, restarted)
	if len(d.Unknown) > 0 {
		totals += " Not everything could be known."
	}
	return totals
}

func findingItems(findings []Finding) []string {
	var items []string
	for _, finding := range findings {
		place := ""
		if finding.Slot != "" {
			place = fmt.Sprintf("Slot %s in %s: ", codeSpan(finding.Slot), nameClusters(finding.Clusters))
		}
		items = append(items, "- "+place+codeSpan(finding.Message)+"\n")
	}
	return items
}

func (d *Diff) hubItems() []string {
	verbs := map[Action]string{Create: "is created", Update: "is changed", Delete: "is **deleted**"}
	var items []string
	for _, change := range d.Hub {
		items = append(items, fmt.Sprintf("- %s %s\n", codeSpan(change.Object), verbs[change.Action]))
	}
	return items
}

// slotSummaries puts the changes that delete anything first.
func (d *Diff) slotSummaries() []string {
	changes := slices.Clone(d.Clusters)
	slices.SortStableFunc(changes, func(a, b SlotChange) int { return cmp.Compare(a.urgency(), b.urgency()) })
	var summaries []string
	for _, change := range changes {
		summaries = append(summaries, change.summary())
	}
	return summaries
}

// urgency is lowest for what a reviewer must see first.
func (c Change) urgency() int {
	switch {
	case c.Action == Delete || c.Recreates:
		return 0
	case c.Action == Retain:
		return 1
	case c.Restarts:
		return 2
	}
	return 3
}

func (c SlotChange) urgency() int {
	lowest := Change{}.urgency()
	for _, change := range c.Objects {
		lowest = min(lowest, change.urgency())
	}
	return lowest
}

func (c SlotChange) summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "#### Slot %s in %s\n\n", codeSpan(c.Slot), count(len(c.Clusters), "cluster"))
	if c.From != c.To {
		fmt.Fprintf(&text, "It goes from %s to %s.\n\n", nameAddon(c.From), nameAddon(c.To))
	}
	for _, wave := range c.Waves {
		fmt.Fprintf(&text, "- %s: %s\n", wave.Title(codeSpan), nameClusters(wave.Clusters))
	}

	var created, updated int
	var effects []Change
	for _, change := range c.Objects {
		if change.Action == Create {
			created++
		}
		if change.Action == Update {
			updated++
		}
		if change.Effect() != "" {
			effects = append(effects, change)
		}
	}
	fmt.Fprintf(&text, "\nIn each cluster, %d created and %d updated.\n\n", created, updated)

	slices.SortStableFunc(effects, func(a, b Change) int { return cmp.Compare(a.urgency(), b.urgency()) })
	for _, change := range effects[:min(len(effects), maxListedEffects)] {
		if change.Reason != "" {
			change.Reason = codeSpan(change.Reason)
		}
		effect := change.Effect()
		if change.urgency() == 0 {
			effect = "**" + effect + "**"
		}
		fmt.Fprintf(&text, "- %s %s\n", codeSpan(change.Object), effect)
	}
	if len(effects) > maxListedEffects {
		fmt.Fprintf(&text, "- and %d more\n", len(effects)-maxListedEffects)
	}
	return text.String() + "\n"
}

// Title names a wave for people. quote formats the name, which a user has chosen.
func (w Wave) Title(quote func(string) string) string {
	title := "In no wave"
	if w.Name != "" {
		title = fmt.Sprintf("Wave %d, %s", w.Number, quote(w.Name))
	}
	if w.IsPaused {
		title += ", after the pause or freeze ends"
	}
	if w.NeedsApproval {
		title += ", after approval"
	}
	if w.NeedsConfirmation {
		title += ", after confirmation"
	}
	return title
}

func (d *Diff) diffBlocks() []string {
	var blocks []string
	add := func(place string, change Change) {
		if change.Diff == "" {
			return
		}
		// A summary is HTML, in which a code span does not work. So the name comes before it.
		blocks = append(blocks, fmt.Sprintf("%s %s\n\n<details><summary>%s</summary>\n\n%s\n</details>\n\n",
			codeSpan(change.Object), place, change.Action, codeBlock("diff", change.Diff)))
	}
	for _, change := range d.Hub {
		add("on the hub", change)
	}
	for _, slot := range d.Clusters {
		for _, change := range slot.Objects {
			add("in "+nameClusters(slot.Clusters), change)
		}
	}
	return blocks
}

func nameAddon(name string) string {
	if name == "" {
		return "no add-on"
	}
	return codeSpan(name)
}

func nameClusters(clusters []string) string {
	var names []string
	for _, cluster := range clusters[:min(len(clusters), maxNamedClusters)] {
		names = append(names, codeSpan(cluster))
	}
	if len(clusters) > maxNamedClusters {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(clusters)-maxNamedClusters)
	}
	return strings.Join(names, ", ")
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// codeSpan returns text on one line, between more backticks than it has in a row.
func codeSpan(text string) string {
	text = strings.Join(strings.Fields(printable(text)), " ")
	if len(text) > maxSpanBytes {
		// A refusal has its cause at the end.
		text = strings.ToValidUTF8(text[:maxSpanBytes*2/3]+" … "+text[len(text)-maxSpanBytes/3:], "")
	}
	ticks := fenceFor(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func codeBlock(language, text string) string {
	text = strings.TrimSuffix(printable(text), "\n")
	omission := ""
	if len(text) > maxDiffBytes {
		omission = fmt.Sprintf("\n%d more bytes did not fit.\n", len(text)-maxDiffBytes)
		text = strings.ToValidUTF8(text[:maxDiffBytes], "")
	}
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence + "\n" + omission
}

// maxBackticks is well below the longest fence that GitHub's parser counts.
const maxBackticks = 16

func fenceFor(text string, atLeast int) string {
	fence := strings.Repeat("`", atLeast)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// printable replaces the characters that end a line unseen or change the direction of text, and breaks up long rows of backticks.
func printable(text string) string {
	row := strings.Repeat("`", maxBackticks)
	return strings.Map(func(r rune) rune {
		isInvisible := unicode.IsControl(r) || unicode.Is(unicode.Cf, r)
		if isInvisible && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, row, row+" "))
}
