package web

import (
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/action"
	"github.com/fleetwright/fleetwright/internal/hub/status"
)

// templates has each page's template, by the name of its file.
type templates map[string]*template.Template

// parseTemplates panics on a mistake in the embedded files. root is the prefix of every path.
func parseTemplates(root string, readOnly bool) templates {
	functions := template.FuncMap{
		"url":       func(path string) string { return root + path },
		"readOnly":  func() bool { return readOnly },
		"addonPath": addonPath,
		"tone":      tone,
		"verdict":   verdictState,
		"words":     words,
		"prose":     splitProse,
		"scopes":    action.DescribeScopes,
		"count":     count,
		"relative":  relative,
		"timestamp": func(at metav1.Time) string { return at.UTC().Format(time.RFC3339) },
		"percent":   percent,
	}
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/*.html"))

	parsed := templates{}
	pages, _ := fs.Glob(files, "templates/pages/*.html") // The pattern is valid.
	for _, file := range pages {
		name := strings.TrimSuffix(path.Base(file), ".html")
		parsed[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return parsed
}

// tone names a state's colour and its icon.
func tone(state status.State) string {
	if state.IsDecision() {
		return "waiting"
	}
	if state.Reason == v1alpha1.StepFailingReason {
		return "stalled"
	}
	return strings.ToLower(state.Phase)
}

// verdictState lets a gate's verdict be shown as a state.
func verdictState(verdict v1alpha1.Verdict) status.State {
	phases := map[v1alpha1.Verdict]string{v1alpha1.VerdictPass: "Ready", v1alpha1.VerdictFail: "Stalled", v1alpha1.VerdictUnknown: "Unknown"}
	return status.State{Phase: phases[verdict], Reason: string(verdict)}
}

var (
	wordStart    = regexp.MustCompile(`([A-Za-z])([A-Z][a-z])`)
	acronymStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// words turns a reason such as WaitingForAPI into "Waiting for API".
func words(reason string) string {
	spaced := acronymStart.ReplaceAllString(wordStart.ReplaceAllString(reason, "$1 $2"), "$1 $2")
	parts := strings.Fields(spaced)
	for i, part := range parts {
		isAcronym := part == strings.ToUpper(part)
		if i > 0 && !isAcronym {
			parts[i] = strings.ToLower(part)
		}
	}
	return strings.Join(parts, " ")
}

// prose is a message, with the command that ends it set apart.
type prose struct {
	Text, Command string
}

var finalCommand = regexp.MustCompile(`\bfleetwright [a-z]+( [\w/=-]+(\.[\w/=-]+)*)*$`)

func splitProse(message string) prose {
	command := finalCommand.FindString(message)
	return prose{Text: strings.TrimSuffix(message, command), Command: command}
}

// count returns a number with a noun, in the plural unless the number is 1.
func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// relative words a time as "3m ago" or "in 3m".
func relative(at metav1.Time) string {
	passed := time.Since(at.Time)
	if passed < -time.Second {
		return "in " + duration.HumanDuration(-passed)
	}
	return duration.HumanDuration(max(passed, 0)) + " ago"
}

// percent returns a share from 0 to 100. Any part of nothing is all of it.
func percent(part, whole int) int {
	if whole <= 0 {
		return min(part, 1) * 100
	}
	return min(100, 100*part/whole)
}
