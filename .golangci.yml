version: "2"
run:
  build-tags: [node, promtool]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - funlen
    - gocritic
    - gosec
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      # Each folder lists the folders that it may import, so a new package is covered at once.
      # The folder's package comment says the same in words.
      rules:
        common:
          list-mode: lax
          files:
            - "**/internal/common/**"
            - "**/api/v1alpha1/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/common
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "common and api import only each other"}
        hardware:
          list-mode: lax
          files:
            - "**/internal/hardware/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/hardware/doc.go"}
            - {pkg: sigs.k8s.io/cluster-api/, desc: "the spoke links no hub code"}
        spoke:
          list-mode: lax
          files:
            - "**/internal/spoke/**"
            - "**/cmd/fleetwright-spoke/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
            - github.com/fleetwright/fleetwright/internal/spoke
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/spoke/doc.go"}
            - {pkg: sigs.k8s.io/cluster-api/, desc: "the spoke links no hub code"}
        hub-base:
          list-mode: lax
          files:
            - "**/internal/hub/inputs/**"
            - "**/internal/hub/reconcile/**"
            - "**/internal/hub/fair/**"
            - "**/internal/hub/egress/**"
            - "**/internal/hub/shard/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/common
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/hub/doc.go"}
        remote:
          list-mode: lax
          files:
            - "**/remote/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hub/inputs
            - github.com/fleetwright/fleetwright/remote
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "remote knows nothing of add-ons or repair"}
        addon:
          list-mode: lax
          files:
            - "**/internal/addon/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/addon
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
            - github.com/fleetwright/fleetwright/internal/spoke
            - github.com/fleetwright/fleetwright/internal/hub/inputs
            - github.com/fleetwright/fleetwright/internal/hub/reconcile
            - github.com/fleetwright/fleetwright/internal/hub/fair
            - github.com/fleetwright/fleetwright/internal/hub/egress
            - github.com/fleetwright/fleetwright/remote/informer
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/addon/doc.go"}
        remediation:
          list-mode: lax
          files:
            - "**/internal/remediation/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/remediation
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
            - github.com/fleetwright/fleetwright/internal/hub/inputs
            - github.com/fleetwright/fleetwright/internal/hub/reconcile
            - github.com/fleetwright/fleetwright/internal/hub/fair
            - github.com/fleetwright/fleetwright/internal/hub/shard
            - github.com/fleetwright/fleetwright/remote
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/remediation/doc.go"}
        hub:
          list-mode: lax
          files:
            - "**/internal/hub/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/addon
            - github.com/fleetwright/fleetwright/internal/remediation
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hub
            - github.com/fleetwright/fleetwright/internal/cli/install
            - github.com/fleetwright/fleetwright/remote
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "see internal/hub/doc.go"}
        cli:
          list-mode: lax
          files:
            - "**/internal/cli/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/addon
            - github.com/fleetwright/fleetwright/internal/remediation
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
            - github.com/fleetwright/fleetwright/internal/hub
            - github.com/fleetwright/fleetwright/remote
            - github.com/fleetwright/fleetwright/internal/cli
            - github.com/fleetwright/fleetwright/config
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "the command line imports no controller"}
        controllers:
          list-mode: lax
          files:
            - "**/controllers/*/**"
            - "**/webhooks/**"
            - "!$test"
          allow:
            - github.com/fleetwright/fleetwright/api
            - github.com/fleetwright/fleetwright/internal/addon
            - github.com/fleetwright/fleetwright/internal/remediation
            - github.com/fleetwright/fleetwright/internal/common
            - github.com/fleetwright/fleetwright/internal/hardware
            - github.com/fleetwright/fleetwright/internal/hub
            - github.com/fleetwright/fleetwright/remote
          deny:
            - {pkg: github.com/fleetwright/fleetwright/, desc: "controllers do not import each other: they meet in API objects"}
        # Code that renders or decides gets its input as values.
        pure:
          list-mode: lax
          files:
            - "**/internal/addon/*.go"
            - "**/internal/addon/kinds/**"
            - "**/internal/addon/objects/**"
            - "**/internal/addon/template/**"
            - "**/internal/addon/render/**"
            - "**/internal/addon/waves/**"
            - "**/internal/remediation/mhc/**"
            - "**/internal/remediation/diagnosis/**"
            - "**/internal/remediation/budget/**"
            - "**/internal/remediation/steps/**"
            - "**/internal/remediation/drain/**"
            - "**/internal/common/selection/**"
            - "**/internal/common/window/**"
            - "**/internal/hub/notify/**"
            - "!$test"
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: "pure packages import no client"}
            - {pkg: k8s.io/client-go, desc: "pure packages import no client"}
    exhaustive:
      default-signifies-exhaustive: true
    funlen:
      lines: 80
      statements: 60
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
  exclusions:
    rules:
      - path: _test\.go|^internal/testenv/
        linters: [revive]
        text: dot-imports
      # A top-level test holds its named subtests.
      - path: _test\.go
        linters: [funlen]
      # Cluster API's controller still writes its v1beta1 conditions, so ours must.
      - linters: [staticcheck]
        text: clusterv1\.ConditionType is deprecated
      # Tools and tests run programs, fetch URLs and read files by name, and have made-up passwords.
      - path: ^test/|^internal/testenv/|_test\.go
        linters: [gosec]
        text: G101|G204|G304|G70[2345]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetwright/fleetwright]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
