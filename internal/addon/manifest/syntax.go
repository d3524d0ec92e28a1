package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/pkg/errors"
	yamlv2 "go.yaml.in/yaml/v2"
)

const (
	quoteTemplates = `a template must be inside a quoted string, as in "{{ .Cluster.Name }}"`
	// maxRereadBytes bounds the text that is read again to find the line of a fault.
	maxRereadBytes = 2 << 20
)

// syntaxError matches the errors of the YAML library's scanner and parser, whose causes are fixed phrases.
var syntaxError = regexp.MustCompile(`^yaml: (line \d+: )?((?:did not|could not|found|mapping|block|exceeded|invalid|incomplete|control|unexpected) .*)`)

// explainSyntax rewrites an error of the YAML library so that it says what to do, and quotes nothing.
// text is what the library has read, and goodLine is where the last good document starts.
func explainSyntax(err error, text []byte, goodLine int) error {
	if strings.HasPrefix(err.Error(), "yaml: unknown anchor") {
		return errors.Errorf("after line %d: an alias names no anchor: put a value that starts with * in quotes", goodLine)
	}

	for range goodLine - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}

	located := locate(err, text, goodLine)
	match := syntaxError.FindStringSubmatch(located.Error())
	if match == nil {
		return errors.Errorf("after line %d: it is not valid YAML", goodLine)
	}

	place := match[1]
	cause := match[2]
	switch {
	case strings.HasPrefix(cause, "exceeded max depth"):
		cause = errTooDeep.Error()
	case strings.Contains(cause, "<document start>"):
		cause = "text follows its object: check the indentation, and put --- between objects"
	case bytes.Contains(text, []byte("\n\t")):
		cause += " (a line starts with a tab: indent with spaces)"
	case bytes.Contains(text, []byte("{{")):
		cause += " (" + quoteTemplates + ")"
	}

	if place == "" {
		return errors.Errorf("at or after line %d: %s", goodLine, cause)
	}

	return errors.New(place + cause)
}

// locate returns the same error with the line of the fault. Version 3 of the YAML library names the
// line on which the enclosing map starts, which may be thousands of lines earlier. Version 2 names
// the line itself, so locate has it read the text again.
func locate(err error, text []byte, firstLine int) error {
	if len(text)+firstLine > maxRereadBytes {
		return err
	}

	_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: "), ": ")

	padding := bytes.Repeat([]byte("\n"), firstLine-1)
	decoder := yamlv2.NewDecoder(bytes.NewReader(append(padding, text...)))
	var located error
	for located == nil {
		located = decoder.Decode(&undecoded{})
	}

	isSameFault := cause != "" && strings.HasSuffix(located.Error(), cause)
	if isSameFault {
		return located
	}
	return err
}

// undecoded lets the YAML library parse a document without expanding its aliases.
type undecoded struct{}

func (*undecoded) UnmarshalYAML(func(any) error) error { return nil }
