// Package promql reads a Prometheus gate's query and bounds. It is pure.
//
// A query is not run as a Go template, which could not know that a value lands in a string or in
// a regular expression, and so could not escape it.
package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Cluster has the values that a query can name.
type Cluster struct {
	Name      string
	Namespace string
	Labels    map[string]string
}

// placeholder matches at the start of a text. Its groups are a field, and a label's key in either spelling.
var placeholder = regexp.MustCompile(`^\{\{\s*(?:\.Cluster\.(Name|Namespace)|\.Cluster\.Labels\.(\w+)|index\s+\.Cluster\.Labels\s+"([\w./-]+)")\s*\}\}`)

// Check reports why a query could not be expanded for any cluster.
func Check(query string) error {
	if strings.TrimSpace(query) == "" {
		return errors.New("the query is empty")
	}
	_, err := expand(query, func(_, _ string) (string, error) { return "", nil })
	return err
}

// Expand fills a cluster's values into a query. Each value matches only itself.
func Expand(query string, cluster Cluster) (string, error) {
	return expand(query, cluster.lookUp)
}

func (c Cluster) lookUp(field, label string) (string, error) {
	switch field {
	case "Name":
		return c.Name, nil
	case "Namespace":
		return c.Namespace, nil
	}
	value, isSet := c.Labels[label]
	if !isSet {
		return "", fmt.Errorf("the Cluster has no label %s", label)
	}
	return value, nil
}

type lookUpFunc func(field, label string) (string, error)

// scanner copies a query, and knows enough of PromQL to tell code, comments and strings apart.
type scanner struct {
	rest   string
	out    strings.Builder
	lookUp lookUpFunc
}

func expand(query string, lookUp lookUpFunc) (string, error) {
	s := &scanner{rest: query, lookUp: lookUp}
	// previous is the last byte of code that is not a space.
	var previous byte
	for s.rest != "" {
		next := s.rest[0]
		switch {
		case strings.HasPrefix(s.rest, "{{"):
			return "", errors.New(`a placeholder must be inside a string, as in up{cluster="{{ .Cluster.Name }}"}`)
		case next == '#':
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.copy(len(comment))
		case strings.IndexByte("\"'`", next) >= 0:
			if err := s.copyString(previous == '~'); err != nil {
				return "", err
			}
			previous = next
		case strings.IndexByte(" \t\r\n", next) >= 0:
			s.copy(1)
		default:
			s.copy(1)
			previous = next
		}
	}
	return s.out.String(), nil
}

func (s *scanner) copy(length int) {
	length = min(length, len(s.rest))
	s.out.WriteString(s.rest[:length])
	s.rest = s.rest[length:]
}

// copyString copies a string with its quotes. isPattern is true after =~ and !~.
func (s *scanner) copyString(isPattern bool) error {
	quote := s.rest[0]
	s.copy(1)
	for s.rest != "" {
		switch {
		case s.rest[0] == quote:
			s.copy(1)
			return nil
		case s.rest[0] == '\\' && quote != '`':
			s.copy(2)
		case strings.HasPrefix(s.rest, "{{"):
			if err := s.fillPlaceholder(quote, isPattern); err != nil {
				return err
			}
		default:
			s.copy(1)
		}
	}
	return fmt.Errorf("a string has no closing %c", quote)
}

func (s *scanner) fillPlaceholder(quote byte, isPattern bool) error {
	match := placeholder.FindStringSubmatch(s.rest)
	if match == nil {
		return errors.New(`a placeholder must be {{ .Cluster.Name }}, {{ .Cluster.Namespace }}, {{ .Cluster.Labels.key }} or {{ index .Cluster.Labels "key" }}`)
	}
	s.rest = s.rest[len(match[0]):]

	value, err := s.lookUp(match[1], match[2]+match[3])
	if err != nil {
		return err
	}
	if isPattern {
		value = regexp.QuoteMeta(value)
	}
	if quote != '`' {
		value = strings.NewReplacer(`\`, `\\`, string(quote), `\`+string(quote), "\n", `\n`).Replace(value)
	} else if strings.Contains(value, "`") {
		return errors.New("a value has a backtick, which a raw string cannot hold")
	}
	s.out.WriteString(value)
	return nil
}
