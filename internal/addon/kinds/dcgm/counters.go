package dcgm

import (
	_ "embed"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

//go:embed counters.csv
var defaultCounters string

//go:embed zz_generated.fields.txt
var dcgmFields string

// exporterFields are computed by the exporter, so DCGM's list does not have them.
const exporterFields = `
DCGM_EXP_CLOCK_EVENTS_COUNT
DCGM_EXP_CLOCK_EVENTS_TOTAL
DCGM_EXP_GPU_HEALTH_STATUS
DCGM_EXP_P2P_STATUS
DCGM_EXP_XID_ERRORS_COUNT
DCGM_EXP_XID_ERRORS_TOTAL
`

var fieldName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// normalizeCounters rewrites a counters file in the form that the exporter parses.
// It accepts indentation, tabs and line ends that the exporter would refuse.
func normalizeCounters(text string, allowUnknown bool) (string, error) {
	var records [][]string
	lineOf := map[string]int{}
	text = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		lineNumber := i + 1
		line = strings.TrimSpace(line)
		// A spreadsheet saves an empty row as its commas.
		isEmpty := strings.Trim(line, ", \t") == ""
		if isEmpty || line[0] == '#' {
			continue
		}
		record, err := parseCounter(line, allowUnknown)
		if err != nil {
			return "", errors.Wrapf(err, "line %d", lineNumber)
		}
		name := record[0]
		if first, twice := lineOf[name]; twice {
			return "", errors.Errorf("line %d: %s is already on line %d", lineNumber, name, first)
		}
		lineOf[name] = lineNumber
		records = append(records, record)
	}

	if len(records) == 0 {
		return "", errors.New("it lists no counter: leave it out to get the default ones")
	}

	var normalized strings.Builder
	err := csv.NewWriter(&normalized).WriteAll(records)
	return normalized.String(), err
}

// parseCounter returns the field, the type and the help text of one line.
func parseCounter(line string, allowUnknown bool) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(line))
	reader.TrimLeadingSpace = true
	record, err := reader.Read()
	if err != nil {
		return nil, errors.New(`a quote is out of place: put the whole value in quotes, and write a quote inside it as ""`)
	}
	if len(record) != 3 {
		return nil, errors.Errorf("it has %d values, not the 3 of \"field, type, help\": separate them by commas, and put help that has a comma in quotes", len(record))
	}

	for i := range record {
		record[i] = strings.TrimSpace(record[i])
	}

	name := record[0]
	kind := record[1]
	switch {
	case !fieldName.MatchString(name):
		return nil, errors.Errorf("%.64q is not a field name", name)
	case !allowUnknown && !isKnownField(name):
		return nil, errors.Errorf("%s is not a known DCGM field: correct it, or set allowUnknownCounters if the image has a newer DCGM", name)
	case !slices.Contains([]string{"gauge", "counter", "histogram", "summary", "label"}, kind):
		return nil, errors.Errorf("type %.64q is not gauge, counter, histogram, summary or label", kind)
	}

	return record, nil
}

func isKnownField(name string) bool {
	line := "\n" + name + "\n"
	return strings.Contains(dcgmFields, line) || strings.Contains(exporterFields, line)
}
