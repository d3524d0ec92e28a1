package datadog

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// longestTag is what Datadog keeps of a tag.
const longestTag = 200

// identity is what a cluster's data is labelled with.
type identity struct {
	clusterName string
	tags        []string
}

func identify(d *v1alpha1.Datadog, view template.View) (id identity, err error) {
	expander := template.New(view)
	word := func(template string, check func(string) error) (string, error) {
		text, err := expander.Text(template)
		if err != nil {
			return "", err
		}
		text = strings.TrimSpace(text)
		return text, check(text)
	}
	if id.clusterName, err = word(d.ClusterName, checkClusterName); err != nil {
		return id, errors.Wrap(err, "datadog.clusterName")
	}
	for i, template := range d.Tags {
		tag, err := word(template, checkTag)
		if err != nil {
			return id, errors.Wrapf(err, "datadog.tags[%d]", i)
		}
		if tag != "" {
			id.tags = append(id.tags, tag)
		}
	}
	return id, nil
}

var clusterNamePattern = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`)

// checkClusterName refuses what the agent would ignore, with only a line in its log.
func checkClusterName(name string) error {
	if !clusterNamePattern.MatchString(name) || len(name) > longestTag {
		return errors.Errorf("it must be up to %d lower-case letters and digits, with dashes, underscores or dots between them", longestTag)
	}
	return nil
}

// checkTag refuses a space, at which the agent would split one tag into two.
func checkTag(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("it must not hold a space or a control character")
	}
	if len([]rune(text)) > longestTag {
		return errors.Errorf("it must not be longer than %d characters", longestTag)
	}
	return nil
}
