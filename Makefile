# test/ is a Go module of its own.
INSTALL := go -C test run ./tools/install
TOOLS := $(CURDIR)/bin/tools
# make lint has all the checks that go test would make again.
TEST := test -count=1 -vet=off

# Arguments for go test, such as TESTFLAGS='-run Drift -v'.
TESTFLAGS ?=

# For test and test-packages: RACE=1 runs the package tests under the race detector, which needs a C compiler.
RACE ?=
RACE_ENV := $(if $(RACE),CGO_ENABLED=1)
RACE_FLAG := $(if $(RACE),-race)

# For images: where to push them, under which tag, and for which architectures.
REGISTRY ?=
TAG ?= dev
ARCHES ?= amd64 arm64

# For release: its version, and what to build the program for.
VERSION ?= v0.1.0
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# For bench: the simulated fleet's size, and further flags, such as BENCHFLAGS='-only real'.
CLUSTERS ?= 1000
BENCHFLAGS ?=

# For test-charts: a directory of charts. The default is the test's own.
CHARTS ?= test/charts/testdata

# For soak: how long faults come, and the seed that picks them.
DURATION ?= 5m
SEED ?= 1

# These are the images' settings. Every build uses them, so that a package is compiled once.
export CGO_ENABLED ?= 0
export GOFLAGS += -trimpath

.PHONY: help build images release demo sandbox sandbox-down sandbox-fail sandbox-scene sandbox-tools
.PHONY: test test-packages test-sandbox test-unit test-alerts test-charts test-node compile-packages soak
.PHONY: bench bench-addons bench-collector vet lint generate check-generated

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  %-16s %s\n", $$1, $$2}' Makefile

build: ## Write bin/fleetwright and bin/fleetwright-spoke
	@$(INSTALL) manager spoke

images: ## Write both images to bin/images, or push them to REGISTRY=
	@go -C test build -o ../bin/make-images ./images/cmd
	@bin/make-images -registry '$(REGISTRY)' -tag '$(TAG)' -arches '$(ARCHES)'

release: ## Write the clusterctl provider, the kustomize base and the programs to bin/release
	@go -C test build -o ../bin/make-release ./release/cmd
	@bin/make-release -version '$(VERSION)' -registry '$(REGISTRY)' -platforms '$(PLATFORMS)'

demo: sandbox-tools ## Start a fleet, break it, watch it being put right, clean up
	@exec bin/sandbox demo

sandbox: sandbox-tools ## Start a hub and three clusters, and leave them running
	@exec bin/sandbox up

sandbox-scene: sandbox ## Fill the sandbox with an approval, a rollback, incidents and an open breaker
	@exec bin/sandbox scene

sandbox-down: ## Stop the sandbox and delete its files
	@$(INSTALL) sandbox-command
	@bin/sandbox down

sandbox-fail: ## Fail a node: CLUSTER=staging NODE=<name>
	@$(INSTALL) sandbox-command
	@bin/sandbox fail --cluster '$(CLUSTER)' --node '$(NODE)'

test: ## Run all tests that need no root: test-sandbox, then test-packages
	@$(MAKE) --no-print-directory test-sandbox
	@$(MAKE) --no-print-directory test-packages

# The tests of input at its full limits are too slow under the race detector, so they get a run without it.
NOT_UNDER_RACE := -run FullSize ./internal/addon/manifest

test-packages: ## Run the tests beside the code, with real API servers; RACE=1 adds the race detector
	@$(INSTALL) servers manager
	$(RACE_ENV) go $(TEST) $(RACE_FLAG) -timeout 20m ./... $(TESTFLAGS)
	$(if $(RACE),go $(TEST) $(NOT_UNDER_RACE) $(TESTFLAGS))

# The soak mostly waits, so it starts first. The end-to-end tests need both cores.
test-sandbox: sandbox-tools ## Run the tests in test/ that need no root
	@$(INSTALL) clusterctl control-plane flux helm-provider prometheus sources
	go -C test $(TEST) -timeout 20m ./soak $$(go -C test list ./... | grep -v /test/e2e) $(TESTFLAGS)
	go -C test $(TEST) -timeout 45m ./e2e $(TESTFLAGS)

# This only fills Go's build cache. CI runs it while other tests wait.
compile-packages:
	$(RACE_ENV) go list $(RACE_FLAG) -export -test -deps ./... >/dev/null

test-unit: ## Run the tests that need no API server
	go test ./api/... ./internal/... $(TESTFLAGS)

test-alerts: ## Test the alert rules and the dashboard's queries with promtool
	@$(INSTALL) promtool
	go -C test $(TEST) -tags promtool ./monitoring $(TESTFLAGS)

test-charts: sandbox-tools ## Compare each chart in CHARTS= with helm template, then install, upgrade, roll back and uninstall it
	@$(INSTALL) sources
	go -C test $(TEST) -timeout 0 -v ./charts -charts '$(abspath $(CHARTS))' $(TESTFLAGS)

test-node: sandbox-tools ## Run the tests under a real kubelet; needs root and containerd
	@$(INSTALL) node
	go -C test $(TEST) -tags node -timeout 20m -v ./node $(TESTFLAGS)

soak: sandbox-tools ## Break a fleet at random for DURATION, under the race detector; needs a C compiler
	CGO_ENABLED=1 go build -race -o bin/fleetwright-race .
	go -C test $(TEST) -timeout 0 -parallel 1 -v ./soak -program '$(CURDIR)/bin/fleetwright-race' -duration '$(DURATION)' -seed '$(SEED)' $(TESTFLAGS)

bench: sandbox-tools ## Measure Fleetwright beside Flux and Cluster API's controllers, into bin/bench.json; takes up to 90 minutes
	@go -C test build -o ../bin/bench ./bench/cmd
	@exec bin/bench -clusters '$(CLUSTERS)' $(BENCHFLAGS)

bench-addons: sandbox-tools ## Measure the manager's processor time for 20 and 200 add-ons in one cluster
	go -C test test -run '^$$' -bench AddonsInOneCluster -benchtime 3x -timeout 15m ./bench

bench-collector: sandbox-tools ## Measure one collector with 2,000 nodes; takes five minutes
	go -C test test -run '^$$' -bench Collector -benchtime 1x -timeout 15m ./bench

vet: ## Build and vet both modules
	go build ./...
	go -C test build ./...
	go vet ./...
	go -C test vet -tags node,promtool ./...

# The linter's cache holds absolute paths. Shared with another checkout, it would defeat the exclusions by path.
LINT := GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' '$(TOOLS)/golangci-lint' run ./...

lint: ## Run golangci-lint on both modules
	@$(INSTALL) linter
	$(LINT)
	cd test && $(LINT)

generate: ## Rewrite deep copies, CRDs, RBAC, the install, the API reference and the list of DCGM fields
	@$(INSTALL) generator
	'$(TOOLS)/controller-gen' object paths=./api/...
	'$(TOOLS)/controller-gen' crd:generateEmbeddedObjectMeta=true,allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	cd test && '$(TOOLS)/controller-gen' object crd paths=./sandbox/infra/... output:crd:dir=sandbox/infra/crd
	'$(TOOLS)/controller-gen' rbac:roleName=manager paths=./controllers/... paths=./remote/... paths=./webhooks/... output:rbac:dir=config/rbac
	go -C test run ./tools/generate

GENERATED := api/*/zz_generated* internal/addon/kinds/*/zz_generated* config/crd/bases/* config/rbac/role.yaml config/zz_generated* docs/api.md \
	test/sandbox/infra/zz_generated* test/sandbox/infra/crd/*

check-generated: ## Fail if generate changes anything
	@before=$$(cksum $(GENERATED)) && $(MAKE) --no-print-directory generate && \
	test "$$before" = "$$(cksum $(GENERATED))" || { echo "Generated files were out of date: commit what make generate wrote."; exit 1; }

sandbox-tools:
	@$(INSTALL) sandbox manager spoke sandbox-command
