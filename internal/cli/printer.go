package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// colour is an ANSI code, or "" for no colour.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// phaseColour returns the colour for the phase of a status.State.
func phaseColour(phase string) colour {
	switch phase {
	case condition.Ready.String():
		return green
	case condition.Progressing.String():
		return cyan
	case condition.Unknown.String():
		return yellow
	case condition.Stalled.String():
		return red
	}
	return plain
}

// The values of --output.
const (
	formatText = ""
	formatJSON = "json"
	formatYAML = "yaml"
)

// printer writes a command's output: text for people or, with --output, JSON or YAML for programs.
type printer struct {
	stdout     io.Writer
	stderr     io.Writer
	format     string
	isTerminal bool
	useColours bool
	// ownFormats are the values of --output that only this command has.
	ownFormats []string
}

// newPrinter gives a command the flag --output, and returns the printer that obeys it.
func (p Program) newPrinter(command *cobra.Command) *printer {
	file, isFile := p.Out.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	out := &printer{
		stdout:     p.Out,
		stderr:     p.Err,
		isTerminal: isTerminal,
		useColours: isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}

	command.Flags().StringVarP(&out.format, "output", "o", formatText, "Output format: json or yaml")
	completeFlag(command, "output", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return append([]string{formatJSON, formatYAML}, out.ownFormats...), cobra.ShellCompDirectiveNoFileComp
	})
	return out
}

func (p *printer) checkFormat() error {
	switch p.format {
	case formatText, formatJSON, formatYAML:
		return nil
	}
	return errors.Errorf("--output is %q: use json or yaml", p.format)
}

// print writes a value as JSON or YAML if --output asks for that. Otherwise it calls printText.
func (p *printer) print(value any, printText func()) error {
	if p.format == formatText {
		printText()
		return nil
	}
	return p.encode(value)
}

// encode writes a value as JSON if --output asks for that, and otherwise as YAML.
func (p *printer) encode(value any) error {
	if p.format == formatJSON {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetIndent("", "  ")
		return errors.WithStack(encoder.Encode(value))
	}

	text, err := yaml.Marshal(value)
	if err != nil {
		return errors.WithStack(err)
	}
	_, err = p.stdout.Write(text)
	return errors.WithStack(err)
}

// printObjects writes Kubernetes objects as YAML documents, or for JSON as a List.
func (p *printer) printObjects(objects []*unstructured.Unstructured) error {
	if p.format != formatJSON {
		return manifest.Write(p.stdout, objects)
	}

	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, object := range objects {
		list.Items = append(list.Items, *object)
	}
	return p.encode(list)
}

// sanitize replaces control characters, so that text from a node or a tenant cannot steer the terminal.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// paint sanitizes text, and colours it if colours are in use.
func (p *printer) paint(c colour, text string) string {
	text = sanitize(text)
	if !p.useColours || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p *printer) clearScreen() { _, _ = fmt.Fprint(p.stdout, "\x1b[H\x1b[2J") }

func (p *printer) line(format string, args ...any) { p.colouredLine(plain, format, args...) }

func (p *printer) colouredLine(c colour, format string, args ...any) {
	_, _ = fmt.Fprintln(p.stdout, p.paint(c, fmt.Sprintf(format, args...)))
}

// warn writes a line to standard error, whatever the format.
func (p *printer) warn(format string, args ...any) {
	_, _ = fmt.Fprintln(p.stderr, "Warning:", sanitize(fmt.Sprintf(format, args...)))
}

// age returns the time since at as kubectl prints it, or "" for nil.
func age(at *metav1.Time) string {
	if at == nil {
		return ""
	}
	return duration.HumanDuration(max(0, time.Since(at.Time)))
}
