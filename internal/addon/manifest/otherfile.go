package manifest

// This file tells a repository's other YAML and JSON files from manifests, broken ones included.

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	ownAPIVersion = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?fleetwright`)
	manifestKey   = regexp.MustCompile(`(?i)\b(apiVersion|kind|metadata)["']?\s*:`)
	// toolAPIVersion matches the settings of tools such as kind, kubeadm, kustomize and skaffold.
	toolAPIVersion = regexp.MustCompile(`^(skaffold|kind\.x-k8s\.io|kubeadm\.k8s\.io|clusterctl\.cluster\.x-k8s\.io|[a-z.]+\.config\.k8s\.io)/`)
)

// IsOtherFile reports whether a file is plainly no manifest, as a chart's values are. In doubt it is false.
func IsOtherFile(name string, data []byte) bool {
	var used usage
	text, err := used.decodeText(data)
	if err != nil || ownAPIVersion.Match(text) {
		return false
	}

	var hasSettings, hasManifest bool
	err = used.eachDocument(text, func(root *yaml.Node) error {
		isWords := root.Kind == yaml.ScalarNode && root.Value != ""
		hasManifest = hasManifest || isWords || resemblesManifest(root) || slices.ContainsFunc(listedIn(root), resemblesManifest)
		hasSettings = hasSettings || root.Kind != yaml.ScalarNode
		return nil
	})
	if err != nil {
		// Many tools allow comments in their JSON.
		return strings.HasSuffix(name, ".json") && !manifestKey.Match(text)
	}
	return hasSettings && !hasManifest
}

func listedIn(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// resemblesManifest takes two of an object's top fields for proof. A chart's values may well have one.
func resemblesManifest(node *yaml.Node) bool {
	if node.Kind != yaml.MappingNode {
		return false
	}
	fields := 0
	for pair := range slices.Chunk(node.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if key == "apiversion" && toolAPIVersion.MatchString(pair[1].Value) {
			return false
		}
		if slices.Contains([]string{"apiversion", "kind", "metadata", "spec", "data", "stringdata"}, key) {
			fields++
		}
	}
	return fields >= 2
}
