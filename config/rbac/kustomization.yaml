apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-account.yaml
  - role.yaml
  - flow-schema.yaml
  - leader-election.yaml
  - metrics.yaml
  - remediation-templates.yaml
  - user-roles.yaml
configurations:
  - kustomizeconfig.yaml
