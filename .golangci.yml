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
      rules:
        layers:
          files: ["**/api/**", "**/internal/**", "**/remote/**"]
          deny:
            - {pkg: github.com/fleetwright/fleetwright/controllers, desc: imports point one way}
            - {pkg: github.com/fleetwright/fleetwright/webhooks, desc: imports point one way}
        controllers:
          files: ["**/controllers/**"]
          deny:
            - {pkg: github.com/fleetwright/fleetwright/controllers, desc: controllers meet in API objects}
        spoke:
          files: ["**/cmd/fleetwright-spoke/**", "**/internal/spoke/cniinstall/**", "**/internal/spoke/cniconfig/**", "**/internal/spoke/collector/**", "**/internal/hardware/sensors/**", "**/internal/hardware/device/**", "**/internal/hardware/gpufault/**"]
          deny:
            - {pkg: sigs.k8s.io/cluster-api/, desc: the spoke links no hub code}
            - {pkg: github.com/fleetwright/fleetwright/remote, desc: the spoke links no hub code}
            - {pkg: github.com/fleetwright/fleetwright/internal/addon, desc: the spoke links no hub code}
        pure:
          files: ["**/internal/addon/**", "**/internal/addon/render/**", "**/internal/addon/template/**", "**/internal/remediation/mhc/**", "**/internal/common/selection/**",
            "**/internal/remediation/diagnosis/**", "**/internal/remediation/steps/**", "**/internal/remediation/budget/**", "**/internal/common/window/**", "**/internal/addon/waves/**", "**/internal/addon/waves/**"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: renderers and decisions import no client}
            - {pkg: k8s.io/client-go, desc: renderers and decisions import no client}
    exhaustive:
      default-signifies-exhaustive: true
    funlen:
      lines: 80
      statements: 60
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
  exclusions:
    rules:
      - path: _test\.go
        linters: [revive]
        text: dot-imports
      # Cluster API's controller still writes its v1beta1 conditions, so ours must.
      - linters: [staticcheck]
        text: clusterv1\.ConditionType is deprecated
      # Tools and tests run programs, fetch URLs and read files by name, and have made-up passwords.
      - path: ^test/|_test\.go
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
