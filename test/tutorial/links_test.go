package tutorial

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	absoluteURL = regexp.MustCompile(`^[a-z]+:`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	root := checkoutRoot(t)

	for _, name := range markdownFiles(t, root) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(root, name)
			for _, link := range relativeLinks(readPage(t, path)) {
				checkLink(t, path, link)
			}
		})
	}
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	g := NewWithT(t)
	root := checkoutRoot(t)
	links := relativeLinks(readPage(t, filepath.Join(root, "README.md")))

	for _, name := range markdownFiles(t, root) {
		if strings.HasPrefix(name, "docs/") {
			g.Expect(links).To(ContainElement(name))
		}
	}
}

// markdownFiles returns the pages at the top of the checkout and under docs, relative to root.
func markdownFiles(t *testing.T, root string) []string {
	t.Helper()
	g := NewWithT(t)
	files := os.DirFS(root)

	names, err := fs.Glob(files, "*.md")
	g.Expect(err).NotTo(HaveOccurred())

	err = fs.WalkDir(files, "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			names = append(names, name)
		}
		return err
	})
	g.Expect(err).NotTo(HaveOccurred())

	return names
}

func relativeLinks(from page) []string {
	var links []string
	prose := inlineCode.ReplaceAllString(from.prose, "")
	for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
		if !absoluteURL.MatchString(match[1]) {
			links = append(links, match[1])
		}
	}

	return links
}

// checkLink fails the test, and goes on, if a link in the page at path leads nowhere.
func checkLink(t *testing.T, path, link string) {
	t.Helper()

	file, anchor, hasAnchor := strings.Cut(link, "#")
	target := path
	if file != "" {
		target = filepath.Join(filepath.Dir(path), file)
	}

	if _, err := os.Stat(target); err != nil {
		t.Errorf("the link %s is broken: %v", link, err)
		return
	}
	if !hasAnchor {
		return
	}

	known := anchors(readPage(t, target))
	if !slices.Contains(known, anchor) {
		t.Errorf("the link %s names no heading; the page has %v", link, known)
	}
}

// anchors returns the anchors that GitHub makes of a page's headings.
func anchors(of page) []string {
	var found []string
	uses := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(of.prose, -1) {
		title := linkTarget.ReplaceAllString(match[1], "")
		title = punctuation.ReplaceAllString(strings.ToLower(title), "")
		anchor := strings.ReplaceAll(title, " ", "-")

		// A repeated heading gets a number.
		earlier := uses[anchor]
		uses[anchor]++
		if earlier > 0 {
			anchor = fmt.Sprintf("%s-%d", anchor, earlier)
		}
		found = append(found, anchor)
	}

	return found
}
