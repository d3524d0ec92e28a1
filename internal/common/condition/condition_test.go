package condition

import (
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestALongMessageKeepsItsCommandWhole(t *testing.T) {
	const advice = "To try again: fleetwright rollout retry -n team manifestbundle/app"
	fits := Join(strings.Repeat("a", 2*maxMessage), advice)
	summary, _ := Clusters{{Cluster: "team/prod", State: Stalled.Because("Failed", "%s", fits)}}.NotReady()

	messages := map[string]string{
		"quoted in the summary of all clusters": summary.Message,
		"with evidence in wide characters":      Stalled.Because("Failed", "It failed: %.500s. %s", strings.Repeat("\u969c", 600), advice).Message,
	}
	for name, message := range messages {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(message).To(HaveSuffix(advice))
			g.Expect(len(message)).To(BeNumerically("<=", maxMessage))
			g.Expect(utf8.ValidString(message)).To(BeTrue())
		})
	}
}

func TestALongTextThatOnlyMentionsACommandIsCutAtItsEnd(t *testing.T) {
	text := "It failed. Run fleetwright status. " + strings.Repeat("a", 2*maxMessage)
	NewWithT(t).Expect(Clip(text)).To(Equal(text[:maxMessage-len(ellipsis)] + ellipsis))
}
