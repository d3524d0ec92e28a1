package render

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const patchedObjects = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}, spec: {replicas: 1, template: {spec: {containers: [
  {name: web, image: quay.io/web, args: [--first], livenessProbe: {tcpSocket: {port: 80}}, envFrom: [{configMapRef: {name: settings}}]},
  {name: logs, image: quay.io/logs}]}}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: web, namespace: other}, spec: {size: 9007199254740993, parts: [{name: bolt}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: info}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}`

// bundleWith is an example with one ConfigMap source.
func bundleWith(manifests, spec string) string {
	return fmt.Sprintf("{kind: ManifestBundle, clusterLabels: {size: '3'}, sources: {s: %q}, spec: {sources: [{kind: ConfigMap, name: s}], %s}}", manifests, spec)
}

func containers(list string) string {
	return "{spec: {template: {spec: {containers: [" + list + "]}}}}"
}

func TestPatchesChangeTheirTargets(t *testing.T) {
	for name, test := range map[string]struct{ spec, has, lacks string }{
		"containers merge by name": {
			spec: "patches: [{target: {kind: Deployment}, patch: " + containers("{name: logs, image: quay.io/other}") + "}]",
			has:  `(?s)quay.io/web.*quay.io/other`, lacks: "quay.io/logs",
		},
		"a mirror covers a patched image": {
			spec: "images: {mirrors: [{from: quay.io, to: mirror.example.com}]}, patches: [{target: {group: apps}, patch: " + containers("{name: new, image: quay.io/new}") + "}]",
			has:  "mirror.example.com/new", lacks: "quay.io",
		},
		"null removes a field, in an override too": {
			spec: "overrides: [{patch: {patches: [{target: {kind: Deployment}, patch: " + containers("{name: web, livenessProbe: null}") + "}]}}, {patch: {adopt: Always}}]",
			has:  "--first", lacks: "livenessProbe",
		},
		"an override takes the patches away": {
			spec: "patches: [{target: {}, patch: {$patch: delete}}], overrides: [{patch: {patches: null}}]",
			has:  "kind: Widget", lacks: "Problems",
		},
		"a custom kind's lists are replaced, and its numbers stay": {
			spec: "patches: [{target: {namespace: other}, patch: {spec: {parts: [{name: nut}]}}}]",
			has:  `(?s)nut.*size: 9007199254740993`, lacks: "bolt",
		},
		"operations see the earlier patches": {
			spec: `patches: [{target: {labelSelector: {matchLabels: {tier: front}}}, patch: {metadata: {labels: {tier: back}}}},
				{target: {labelSelector: {matchLabels: {tier: back}}}, jsonPatch: [{op: add, path: /spec/template/spec/containers/0/args/-, value: --second}]}]`,
			has: `(?s)--first.*--second`, lacks: "Problems",
		},
		"an object is left out": {
			spec: "patches: [{target: {namespace: fleetwright-addons, name: web}, patch: {$patch: delete}}]",
			has:  `(?s)kind: Widget.*kind: ClusterRole`, lacks: "kind: Deployment",
		},
		"a template makes a number": {
			spec: "patches: [{target: {kind: Deployment}, template: true, jsonPatch: [{op: replace, path: /spec/replicas, value: '{{ .Cluster.Labels.size | int }}'}]}]",
			has:  "replicas: 3\n", lacks: "Problems",
		},
		"braces stay without template": {
			spec: "patches: [{target: {name: settings}, patch: {data: {level: '{{ theirs }}'}}}]",
			has:  `\{\{ theirs \}\}`, lacks: "info",
		},
		"stringData wins over data": {
			spec: "patches: [{target: {kind: Secret}, patch: {stringData: {password: new}}}]",
			has:  "password: bmV3", lacks: "stringData",
		},
		"only a patch that is not optional is reported": {
			spec: "patches: [{target: {kind: Job}, optional: true, patch: {}}, {target: {kind: Deployment, name: wbe}, patch: {}}]",
			has:  `patches\[1\] \(kind Deployment, name wbe\)`, lacks: "patches[0]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(renderExample(g, bundleWith(patchedObjects, test.spec))).To(And(MatchRegexp(test.has), Not(ContainSubstring(test.lacks))))
		})
	}
}

func TestAPatchThatDoesNotFitIsAnError(t *testing.T) {
	doubling := "{op: copy, from: /spec, path: /spec/copy%d}, "
	var copies strings.Builder
	for i := range 40 {
		fmt.Fprintf(&copies, doubling, i)
	}

	for patch, cause := range map[string]string{
		"{target: {kind: Deployment}, patch: " + containers("{image: hunter2}") + "}":                  "patches[0]: Deployment web: an item of a list lacks its name",
		"{target: {kind: Deployment}, patch: " + containers("{name: {a: b}}") + "}":                    "patches[0]: Deployment web",
		"{target: {kind: Deployment}, patch: " + containers("{name: wbe, args: [a]}") + "}":            "no container wbe, and a new container needs an image. Its containers are: web, logs",
		"{target: {kind: Deployment}, patch: {metadata: {name: other}}}":                               "changes the apiVersion, kind, namespace or name",
		"{target: {kind: Deployment}, patch: {metadata: {labels: {version: 2}}}}":                      "metadata.labels[version] is not a string",
		"{target: {kind: Deployment}, jsonPatch: [{op: remove, path: /spec/paused}]}":                  "/spec/paused",
		"{target: {kind: Deployment}, jsonPatch: [" + copies.String() + "]}":                           "limit",
		"{target: {kind: Widget}, patch: {spec: {parts: [{name: bolt, $patch: delete}]}}}":             "use jsonPatch",
		"{target: {kind: Secret}, jsonPatch: [{op: move, from: /data, path: /metadata/name}]}":         "withheld",
		"{target: {}, template: true, patch: {metadata: {labels: {a: '{{ .Cluster.Labels.zone }}'}}}}": "patches[0]: patch.metadata.labels.a",
	} {
		g := NewWithT(t)
		g.Expect(renderExample(g, bundleWith(patchedObjects, "patches: ["+patch+"]"))).
			Error().To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))), patch)
	}
}

func TestPatchesHaveALimitOnTheirWork(t *testing.T) {
	g := NewWithT(t)
	large := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: " + strings.Repeat("a", 1<<20) + "}}"
	patches := func(count int) string {
		return "patches: [" + strings.Repeat("{target: {}, patch: {data: {b: b}}},", count) + "]"
	}
	g.Expect(renderExample(g, bundleWith(large, patches(2)))).To(ContainSubstring("b: b"))
	g.Expect(renderExample(g, bundleWith(large, patches(41)))).Error().To(MatchError(ContainSubstring("more than 40 MiB")))
}

func TestCheckNamesTheFieldOfABadPatch(t *testing.T) {
	for patch, cause := range map[string]string{
		"{target: {}}": "[0].patch: Required",
		"{target: {}, patch: {}, jsonPatch: [{op: remove, path: /a}]}":  "[0].jsonPatch: Forbidden",
		"{target: {}, patch: 'spec: {}'}":                               "must be a map",
		"{target: {}, jsonPatch: [{op: add, path: /a}]}":                "jsonPatch[0].value: Required",
		"{target: {}, jsonPatch: [{op: remove, path: spec.a}]}":         "jsonPatch[0].path",
		"{target: {}, jsonPatch: [{op: copy, path: /a}]}":               "jsonPatch[0].from",
		"{target: {}, jsonPatch: [{op: delete, path: /a}]}":             "jsonPatch[0].op",
		"{target: {labelSelector: {matchLabels: {a: '!'}}}, patch: {}}": "target.labelSelector",
		"{target: {}, template: true, patch: {a: '{{ .Clutser }}'}}":    "patch.a",
		"{target: {}, patch: {a: " + strings.Repeat("a", 1<<17) + "}}":  "128 KiB",
	} {
		g := NewWithT(t)
		_, kind, addon := parseExample(g, "{kind: DCGMExporter, spec: {overrides: [{patch: {patches: ["+patch+"]}}]}}")
		_, errs := Check(kind, addon, manager)
		g.Expect(errs.ToAggregate()).To(MatchError(And(HavePrefix("spec.overrides[0].patch.patches[0]"), ContainSubstring(cause))))
	}
}

func TestPatchesWorkOnABuiltInKindButSpareItsToken(t *testing.T) {
	g := NewWithT(t)
	g.Expect(renderExample(g, `{kind: NodeAgent, secrets: {keys: {api: key}}, spec: {datadog: {apiKey: {name: keys, key: api}}, patches: [
		{target: {kind: DaemonSet}, patch: {spec: {minReadySeconds: 77}}},
		{target: {kind: Secret}, patch: {$patch: delete}}]}}`)).
		To(And(ContainSubstring("minReadySeconds: 77"), MatchRegexp(`\n  name: datadog-token\n`), Not(ContainSubstring("api-key: a2V5"))))
}

func TestAChecksumCoversTheConfigThatThePodsUse(t *testing.T) {
	g := NewWithT(t)
	checksumPattern := regexp.MustCompile(`restart-checksum: (\w+)`)
	render := func(pod, configs string) string {
		workload := "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {template: {metadata: null, spec: {" + pod + "}}}}\n---\n"
		text, err := renderExample(g, bundleWith(workload+configs, "restartOnConfigChange: true"))
		g.Expect(err).NotTo(HaveOccurred())
		return text
	}
	config := func(kind, metadata, value string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {%s}, data: {key: %s}}", kind, metadata, value)
	}

	for pod, kind := range map[string]string{
		"containers: [], volumes: [{configMap: {name: c}}]":                                 "ConfigMap",
		"containers: [], volumes: [{secret: {secretName: c}}]":                              "Secret",
		"containers: [], volumes: [{projected: {sources: [{configMap: {name: c}}]}}]":       "ConfigMap",
		"containers: [], volumes: [{projected: {sources: [{secret: {name: c}}]}}]":          "Secret",
		"containers: [{envFrom: [{configMapRef: {name: c}}]}]":                              "ConfigMap",
		"containers: [{envFrom: [{secretRef: {name: c}}]}]":                                 "Secret",
		"containers: [{env: [{valueFrom: {configMapKeyRef: {name: c}}}]}]":                  "ConfigMap",
		"containers: [], initContainers: [{env: [{valueFrom: {secretKeyRef: {name: c}}}]}]": "Secret",
	} {
		text := render(pod, config(kind, "name: c", "YQ=="))
		first := checksumPattern.FindString(text)
		g.Expect(first).NotTo(BeEmpty(), pod)
		g.Expect(strings.Contains(text, "checksum-key")).To(Equal(kind == "Secret"), "only a Secret needs the key")
		g.Expect(render(pod, config(kind, "name: c, labels: {a: b}", "YQ=="))).To(ContainSubstring(first))
		g.Expect(render(pod, config(kind, "name: c", "Yg=="))).To(And(MatchRegexp(checksumPattern.String()), Not(ContainSubstring(first))))
		g.Expect(render(pod, config(kind, "name: c, namespace: other", "YQ=="))).NotTo(ContainSubstring("checksum"))
	}

	job := strings.Replace(patchedObjects, "apps/v1, kind: Deployment", "batch/v1, kind: Job", 1)
	g.Expect(renderExample(g, bundleWith(job, "restartOnConfigChange: true"))).NotTo(ContainSubstring("checksum"), "a Job's template is immutable")
	g.Expect(renderExample(g, bundleWith(patchedObjects, ""))).NotTo(ContainSubstring("checksum"))
}

func TestASourceHasItsOwnSayOnTemplates(t *testing.T) {
	g := NewWithT(t)
	example := func(bundle, first, second string) string {
		return fmt.Sprintf(`{kind: ManifestBundle, spec: {%s sources: [{kind: ConfigMap, name: ours, %s}, {kind: ConfigMap, name: theirs, %s}]}, sources: {
			ours: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '{{ .Cluster.Name }}'}}",
			theirs: "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {b: '{{ $labels.job }}'}}"}}`, bundle, first, second)
	}
	isMixed := And(ContainSubstring("a: prod"), ContainSubstring("{{ $labels.job }}"))
	g.Expect(renderExample(g, example("", "template: true", ""))).To(isMixed)
	g.Expect(renderExample(g, example("template: true,", "", "template: false"))).To(isMixed)

	numberAsLabel := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {size: '{{ int 3 }}'}}}"
	g.Expect(renderExample(g, bundleWith(numberAsLabel, "template: true"))).Error().To(MatchError(ContainSubstring("metadata.labels[size] is not a string")))
}
