package template

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/pkg/errors"
)

// functionNames are the functions that a template may call: Fleetwright's, and those built into Go.
var functionNames = func() map[string]any {
	names := new(Expander).functions()
	builtIn := append([]string{"and", "or", "not", "len", "slice", "call"}, comparisonFunctions...)
	for _, name := range builtIn {
		names[name] = true
	}
	return names
}()

// functions returns the template functions. Every function that reads or makes text must charge
// the budget, so some of them replace a built-in function of the same name.
func (e *Expander) functions() template.FuncMap {
	b := &e.budget
	return template.FuncMap{
		"index":   b.index,
		"hasKey":  b.hasKey,
		"get":     b.get,
		"default": orDefault,
		"int":     b.toInt,
		"bool":    b.toBool,
		"list":    b.toList,
		"trimPrefix": func(prefix, text string) (string, error) {
			return strings.TrimPrefix(text, prefix), b.spendBytes(len(prefix))
		},
		"trimSuffix": func(suffix, text string) (string, error) {
			return strings.TrimSuffix(text, suffix), b.spendBytes(len(suffix))
		},
		"lower":    b.unary(strings.ToLower),
		"upper":    b.unary(strings.ToUpper),
		"quote":    b.unary(strconv.Quote),
		"b64enc":   b.unary(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		"html":     b.unary(template.HTMLEscapeString),
		"js":       b.unary(template.JSEscapeString),
		"urlquery": b.unary(url.QueryEscape),
		"print":    b.variadic(fmt.Sprint),
		"println":  b.variadic(fmt.Sprintln),
		"printf":   b.printf,
		"replace":  b.replace,
		"join":     b.join,
		"toJson":   b.toJSON,
	}
}

// unary makes a template function of a function from string to string.
func (b *budget) unary(change func(string) string) func(string) (string, error) {
	return func(text string) (string, error) {
		if err := b.spendBytes(len(text)); err != nil {
			return "", err
		}
		return b.chargeResult(change(text))
	}
}

// variadic makes a template function of a function such as fmt.Sprint.
func (b *budget) variadic(format func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		if _, err := b.chargeArguments(args...); err != nil {
			return "", err
		}
		return b.chargeResult(format(args...))
	}
}

// verbFlags matches the flags, the width and the precision of a printf verb.
var verbFlags = regexp.MustCompile(`%[^a-zA-Z%]*`)

// hugeWidth matches a width or a precision that could fill memory.
var hugeWidth = regexp.MustCompile(`\*|\d{4}`)

const (
	maxWidth = 999
	// maxGrowth is the most bytes that a verb prints for one byte, as "% #x" does.
	maxGrowth = 5
)

// printf works out the largest possible result first, and formats only if that result fits the budget.
func (b *budget) printf(format string, args ...any) (string, error) {
	verbs := strings.Count(format, "%")
	if err := b.spendSteps(verbs + len(format)/printedBytesPerStep); err != nil {
		return "", err
	}

	padding := 0
	printsPerArgument := 1
	for _, flags := range verbFlags.FindAllString(format, -1) {
		if hugeWidth.MatchString(flags) {
			return "", errors.New("a width must be a number below 1000")
		}
		if strings.ContainsAny(flags, "123456789") {
			padding = 2 * maxWidth
		}
		// With an index, one argument can be printed by every verb.
		if strings.Contains(flags, "[") {
			printsPerArgument = verbs
		}
	}

	maxResult := len(format)
	for _, arg := range args {
		size, err := b.chargeArguments(arg)
		if err != nil {
			return "", err
		}
		// Each value in a map, a list or a struct is padded.
		values := 1
		if _, isText := arg.(string); !isText {
			values = size/2 + 1
			b.steps += printsPerArgument * size / printedBytesPerStep
		}
		maxResult += printsPerArgument * (maxGrowth*size + values*padding)
	}

	if err := b.reserve(maxResult); err != nil {
		return "", err
	}

	return b.chargeResult(fmt.Sprintf(format, args...))
}

func (b *budget) replace(old, replacement, text string) (string, error) {
	if err := b.spendBytes(len(old) + len(text)); err != nil {
		return "", err
	}
	maxResult := len(text) + strings.Count(text, old)*len(replacement)
	if err := b.reserve(maxResult); err != nil {
		return "", err
	}
	return b.chargeResult(strings.ReplaceAll(text, old, replacement))
}

func (b *budget) join(separator string, list any) (string, error) {
	items, isList := itemsOf(list)
	if !isList {
		return "", errors.New("join takes a list")
	}
	if err := b.spendSteps(len(items)); err != nil {
		return "", err
	}
	if err := b.reserve(len(separator) * len(items)); err != nil {
		return "", err
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return b.chargeResult(strings.Join(texts, separator))
}

func (b *budget) toJSON(value any) (string, error) {
	if _, err := b.chargeArguments(value); err != nil {
		return "", err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return b.chargeResult(string(text))
}
