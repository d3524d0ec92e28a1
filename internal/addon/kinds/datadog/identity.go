package datadog

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// maxTagLength is the length at which Datadog cuts off a tag.
const maxTagLength = 200

// identity is what a cluster's data is labelled with.
type identity struct {
	clusterName string
	tags        []string
}

func expandIdentity(d *v1alpha1.Datadog, view template.View) (identity, error) {
	expander := template.New(view)
	clusterName, err := expandAndCheck(expander, d.ClusterName, checkClusterName)
	if err != nil {
		return identity{}, errors.Wrap(err, "datadog.clusterName")
	}

	var tags []string
	for i, text := range d.Tags {
		tag, err := expandAndCheck(expander, text, checkTag)
		if err != nil {
			return identity{}, errors.Wrapf(err, "datadog.tags[%d]", i)
		}
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	return identity{clusterName: clusterName, tags: tags}, nil
}

func expandAndCheck(expander *template.Expander, text string, check func(string) error) (string, error) {
	expanded, err := expander.Text(text)
	if err != nil {
		return "", err
	}
	expanded = strings.TrimSpace(expanded)
	return expanded, check(expanded)
}

var clusterNamePattern = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`)

// checkClusterName refuses a name that the agent would ignore, with only a line in its log.
func checkClusterName(name string) error {
	if !clusterNamePattern.MatchString(name) || len(name) > maxTagLength {
		return errors.Errorf("it must be up to %d lower-case letters and digits, with dashes, underscores or dots between them", maxTagLength)
	}
	return nil
}

// checkTag refuses a space, at which the agent would split one tag into two.
func checkTag(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("it must not hold a space or a control character")
	}
	if len([]rune(text)) > maxTagLength {
		return errors.Errorf("it must not be longer than %d characters", maxTagLength)
	}
	return nil
}
