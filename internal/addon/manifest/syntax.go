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

// explainSyntax words an error that arose in text, after the start of a good document. It quotes nothing.
func explainSyntax(err error, text []byte, goodLine int) error {
	if strings.HasPrefix(err.Error(), "yaml: unknown anchor") {
		return errors.Errorf("after line %d: an alias names no anchor: put a value that starts with * in quotes", goodLine)
	}
	for range goodLine - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	match := syntaxError.FindStringSubmatch(locate(err, text, goodLine).Error())
	if match == nil {
		return errors.Errorf("after line %d: it is not valid YAML", goodLine)
	}
	place, cause := match[1], match[2]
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

// locate returns the same error with the line of the fault. Version 3 of the YAML library
// names the line on which the enclosing map starts, which may be thousands of lines earlier.
func locate(err error, text []byte, firstLine int) error {
	if len(text)+firstLine > maxRereadBytes {
		return err
	}
	_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: "), ": ")
	decoder := yamlv2.NewDecoder(bytes.NewReader(append(bytes.Repeat([]byte("\n"), firstLine-1), text...)))
	for {
		located := decoder.Decode(&undecoded{})
		switch {
		case located == nil:
		case cause != "" && strings.HasSuffix(located.Error(), cause):
			return located
		default:
			return err
		}
	}
}

// undecoded takes a document without expanding it.
type undecoded struct{}

func (*undecoded) UnmarshalYAML(func(any) error) error { return nil }
