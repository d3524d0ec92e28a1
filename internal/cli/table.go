package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// columnGap is the number of spaces between two columns.
const columnGap = 3

type cell struct {
	text   string
	colour colour
}

var lineBreaksAndTabs = regexp.MustCompile(`[\n\t]+`)

// display returns the cell's text on one line, or "-" if it is empty.
func (c cell) display() string {
	return cmp.Or(lineBreaksAndTabs.ReplaceAllString(c.text, " "), "-")
}

// table has a header, and rows with as many cells as the header.
type table struct {
	header []cell
	rows   [][]cell
}

func newTable(titles ...string) *table {
	t := &table{}
	for _, title := range titles {
		t.header = append(t.header, cell{text: title})
	}
	return t
}

func (t *table) addRow(cells ...cell) { t.rows = append(t.rows, cells) }

// printTable aligns the columns by itself, since tabwriter would count the colour codes as text.
func (p *printer) printTable(t *table) {
	rows := append([][]cell{t.header}, t.rows...)

	widths := make([]int, len(t.header))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.display()))
		}
	}

	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			text := c.display()
			padding := widths[i] - utf8.RuneCountInString(text) + columnGap
			line.WriteString(p.paint(c.colour, text))
			line.WriteString(strings.Repeat(" ", padding))
		}
		_, _ = fmt.Fprintln(p.stdout, strings.TrimRight(line.String(), " "))
	}
}
