package cli

import (
	"cmp"
	"strings"

	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

func (p *printer) printDiff(diff *preview.Diff) {
	for _, note := range diff.Notes {
		p.warn("%s", note)
	}
	if len(diff.Hub) > 0 {
		p.colouredLine(bold, "# On the hub")
		p.printChanges(diff.Hub)
	}
	for _, change := range diff.Clusters {
		p.colouredLine(bold, "# Slot %s in %s", change.Slot, strings.Join(change.Clusters, ", "))
		if change.From != change.To {
			p.colouredLine(bold, "# It goes from %s to %s", cmp.Or(change.From, "no add-on"), cmp.Or(change.To, "no add-on"))
		}
		p.printChanges(change.Objects)
		for _, wave := range change.Waves {
			p.colouredLine(cyan, "# %s: %s", wave.Title(strings.TrimSpace), strings.Join(wave.Clusters, ", "))
		}
	}
	p.printFindings(cyan, "Held", diff.Held)
	p.printFindings(yellow, "Not known", diff.Unknown)
	p.printFindings(red, "Refused", diff.Refused)
}

// diffColours has the colour of a unified diff's lines, by their first character.
var diffColours = map[byte]colour{'+': green, '-': red, '@': cyan}

func (p *printer) printChanges(changes []preview.Change) {
	for _, change := range changes {
		for line := range strings.Lines(change.Diff) {
			p.colouredLine(diffColours[line[0]], "%s", strings.TrimSuffix(line, "\n"))
		}

		effect := change.Effect()
		switch {
		case effect == "":
		case change.Action == preview.Run:
			p.colouredLine(yellow, "# The hook %s %s", change.Object, effect)
		case change.Action == preview.Delete || change.Recreates:
			p.colouredLine(red, "# %s %s", change.Object, effect)
		default:
			p.colouredLine(yellow, "# %s %s", change.Object, effect)
		}
	}
}

func (p *printer) printFindings(c colour, title string, findings []preview.Finding) {
	for _, finding := range findings {
		if finding.Slot == "" {
			p.colouredLine(c, "# %s: %s", title, finding.Message)
		} else {
			p.colouredLine(c, "# %s, for slot %s in %s: %s", title, finding.Slot, strings.Join(finding.Clusters, ", "), finding.Message)
		}
	}
}
