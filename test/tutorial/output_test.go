package tutorial

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// varyingText matches the parts of the output that differ from one run to the next.
var varyingText = []struct {
	pattern     *regexp.Regexp
	placeholder string
}{
	{regexp.MustCompile(`-workers-[a-z0-9-]+`), "-workers-<suffix>"},
	{regexp.MustCompile(`\b[0-9a-f]{16}\b`), "<revision>"},
	{regexp.MustCompile(`\b\d{4}-\d\d-\d\dT[\d:]{8}Z`), "<time>"},
	{regexp.MustCompile(`\b(\d+[ms])+\b`), "<age>"},
	// The width of a table's columns depends on their content.
	{regexp.MustCompile(` +`), " "},
}

func normalize(output string) string {
	for _, varying := range varyingText {
		output = varying.pattern.ReplaceAllString(output, varying.placeholder)
	}

	return strings.TrimSpace(output)
}

// matchesShown reports whether a command printed what the page shows, in which ... stands for any text.
func matchesShown(printed, shown string) bool {
	pattern := regexp.QuoteMeta(normalize(shown))
	pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta("..."), ".*")

	return regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(normalize(printed))
}

func TestMatchesShown(t *testing.T) {
	const printed = "NAME  STATE  AGE\nprod-a-workers-t6bjr-4x94r  Ready  1m5s\n3/3 at c77252b084f28ec2\n"

	cases := []struct {
		name    string
		shown   string
		matches bool
	}{
		{"another run", "NAME STATE AGE\nprod-a-workers-abcde-fghij Ready 2s\n3/3 at fc8f917670023e2b", true},
		{"lines left out", "...\n3/3 at ...", true},
		{"another state", "NAME STATE AGE\nprod-a-workers-t6bjr-4x94r Failed 1m5s\n...", false},
		{"another count", "...\n2/3 at c77252b084f28ec2", false},
		{"a line missing without dots", "NAME STATE AGE", false},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			NewWithT(t).Expect(matchesShown(printed, c.shown)).To(Equal(c.matches))
		})
	}
}
