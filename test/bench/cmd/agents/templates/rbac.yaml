{{- range .Values.agents }}
{{- $name := printf "%s-%s" $.Release.Name . }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "agents.metadata" (dict "root" $ "name" (print $name "-account")) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "agents.metadata" (dict "root" $ "name" (print $name "-role")) | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps, pods], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "agents.metadata" (dict "root" $ "name" (print $name "-binding")) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-role}
subjects:
  - {kind: ServiceAccount, namespace: {{ $.Release.Namespace }}, name: {{ $name }}-account}
{{- end }}
