package tutorial

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// page is a Markdown file, split into its fenced code blocks and the text around them.
type page struct {
	prose  string
	blocks []codeBlock
}

// codeBlock is a fenced block of a page.
type codeBlock struct {
	// line is the number of the line that has the opening fence.
	line     int
	language string
	text     string
}

func checkoutRoot(t *testing.T) string {
	t.Helper()

	root, err := checkout.Root()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	return root
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	g := NewWithT(t)

	content, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())

	var parsed page
	var prose strings.Builder
	var open *codeBlock
	for index, line := range strings.Split(string(content), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &codeBlock{line: index + 1, language: language}
		case isFence:
			parsed.blocks = append(parsed.blocks, *open)
			open = nil
		case open != nil:
			open.text += line + "\n"
		default:
			prose.WriteString(line + "\n")
		}
	}
	g.Expect(open).To(BeNil(), "%s has a code block that is never closed", path)
	parsed.prose = prose.String()

	return parsed
}
