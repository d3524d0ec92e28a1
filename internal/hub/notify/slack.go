package notify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// maxSlackText is Slack's limit for the text of a block.
	maxSlackText = 3000
	// A digest shows this many notices, of which only some are about incidents. Slack allows 50 blocks.
	maxSlackNotices   = 30
	maxSlackIncidents = 10
)

// slackEscaper hides the characters with which Slack writes mentions and links.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackMessage has evidence only in blocks of plain text, in which Slack finds no markup.
type slackMessage struct {
	// Text is what a push notification shows.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func newSlackMessage(payload Payload) slackMessage {
	notices := payload.Notices
	if len(notices) == 1 {
		return slackMessage{Text: escapeForSlack(notices[0].Summary), Blocks: []slackBlock{noticeBlock(notices[0])}}
	}

	headline := fmt.Sprintf("%d notices from %s: %s", len(notices), payload.Notifier, countByEvent(notices))
	message := slackMessage{Text: escapeForSlack(headline), Blocks: []slackBlock{textBlock(headline)}}
	var shown, incidents int
	for _, notice := range notices {
		isIncident := notice.Event == v1alpha1.EventIncidentNeedsAPerson
		if isIncident {
			incidents++
		}
		hasRoom := shown < maxSlackNotices && (!isIncident || incidents <= maxSlackIncidents)
		if hasRoom {
			shown++
			message.Blocks = append(message.Blocks, noticeBlock(notice))
		}
	}
	if shown < len(notices) {
		rest := fmt.Sprintf("%d more are not shown. The commands fleetwright status and fleetwright repair list show what is open now.", len(notices)-shown)
		message.Blocks = append(message.Blocks, textBlock(rest))
	}
	return message
}

func countByEvent(notices []PayloadNotice) string {
	counts := map[string]int{}
	for _, notice := range notices {
		name := string(notice.Event)
		if notice.State == Resolved {
			name += " resolved"
		}
		counts[name]++
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
	}
	return strings.Join(parts, ", ")
}

func noticeBlock(notice PayloadNotice) slackBlock {
	return textBlock(fmt.Sprintf("%s (%s)\n%s", notice.Summary, notice.At, notice.Detail))
}

func textBlock(text string) slackBlock {
	return slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: escapeForSlack(text)}}
}

func escapeForSlack(text string) string {
	return clip(slackEscaper.Replace(text), maxSlackText)
}
