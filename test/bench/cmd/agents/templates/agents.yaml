{{- $settings := toYaml .Values.settings }}
{{- range .Values.agents }}
{{- $name := printf "%s-%s" $.Release.Name . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "agents.metadata" (dict "root" $ "name" (print $name "-settings")) | nindent 2 }}
data:
  settings.yaml: |
    {{- $settings | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "agents.metadata" (dict "root" $ "name" $name) | nindent 2 }}
spec:
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations: {checksum/settings: {{ sha256sum $settings | quote }}}
    spec:
      serviceAccountName: {{ $name }}-account
      containers:
        - name: {{ . }}
          image: {{ $.Values.image }}:{{ $.Values.version }}
          resources:
            {{- toYaml $.Values.resources | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/agent}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}-settings}
{{- end }}
