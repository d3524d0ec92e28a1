package bundle

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// skippedEvents lists, by hook annotation, the events that are not part of an install or an upgrade.
var skippedEvents = map[string][]string{
	"helm.sh/hook":            {"pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "test-failure"},
	"argocd.argoproj.io/hook": {"predelete", "postdelete", "syncfail", "skip"},
}

// isSkippedHook reports whether Helm or Argo CD would never create the object to install or upgrade.
func isSkippedHook(object *unstructured.Unstructured) bool {
	for annotation, skipped := range skippedEvents {
		list, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", annotation)
		if hasOnlyEvents(list, skipped) {
			return true
		}
	}
	return false
}

// hasOnlyEvents reports whether a comma-separated list is not empty, and holds only the given events.
func hasOnlyEvents(list string, events []string) bool {
	found := false
	for event := range strings.SplitSeq(list, ",") {
		event = strings.ToLower(strings.TrimSpace(event))
		if event == "" {
			continue
		}
		if !slices.Contains(events, event) {
			return false
		}
		found = true
	}
	return found
}
