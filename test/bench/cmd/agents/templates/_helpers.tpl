{{/* The benchmark finds an object by its labels bench and version, and by the release's name in its own. */}}
{{- define "agents.metadata" -}}
name: {{ .name }}
namespace: {{ .root.Release.Namespace }}
labels:
  bench: timed
  version: {{ .root.Values.version | quote }}
  app.kubernetes.io/instance: {{ .root.Release.Name }}
  helm.sh/chart: {{ .root.Chart.Name }}-{{ .root.Chart.Version }}
{{- end }}
