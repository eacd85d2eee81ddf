GOLANGCI_VERSION := 2.12.2
GOLANGCI_FOLDER := .tools/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI := $(GOLANGCI_FOLDER)/bin/golangci-lint
NPM_STAMP := node_modules/.package-lock.json
FUZZTIME ?= 30s
TEST_TIMEOUT ?= 20m
ACTIONS ?= 10000
SEED ?= 1
PEERBENCH := relay/internal/peerbench
PEERS_STAMP := $(PEERBENCH)/node_modules/.package-lock.json

# Everything but the race detector's build uses the release's flags, and so shares its compiled packages.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
# `make lint` has all of go vet's checks, so the tests leave out their part of it.
TEST_FLAGS := -count=1 -vet=off -timeout $(TEST_TIMEOUT)
# goja runs in one goroutine, and the race detector would only slow it tenfold.
CONCURRENT = $(filter-out %/jstests,$(shell go list ./...))
# The same holds for loops over the bytes of one message. Without inlining, what they read through reflect is still watched.
CODECS := compress/... encoding/base64 encoding/json image/... regexp/... github.com/getkin/... github.com/santhosh-tekuri/...
RACE_FLAGS := -race -gcflags=all=-dwarf=false $(foreach codec,$(CODECS),'-gcflags=$(codec)=-race=false -l -dwarf=false')

.PHONY: build demo dist test test-packages lint fuzz bench bench-peers soak node-modules
# Two package installs cannot run at once.
.NOTPARALLEL:

build:
	go build -o bin/ ./cmd/relayd

demo: build
	@.ci/install browser
	bin/relayd demo

dist:
	rm -rf dist
	go run ./cmd/relayd/internal/dist dist $(TARGETS)

# The slowest package starts first. What the tests build themselves needs no cgo.
test: $(NPM_STAMP)
	@.ci/install browser display fonts pdf compiler
	CGO_ENABLED=1 go test $(RACE_FLAGS) $(TEST_FLAGS) -exec 'env CGO_ENABLED=0' $(CONCURRENT)
	go test $(TEST_FLAGS) ./jstests

# Compiles what `make test` needs, which takes no browser.
test-packages:
	CGO_ENABLED=1 go list $(RACE_FLAGS) -export -deps -test $(CONCURRENT) >/dev/null

soak:
	@.ci/install browser fonts
	go test -count=1 -v -timeout 30m ./relay/internal/e2e/soak -run '^TestSoak$$' -soak.sessions 10 -soak.actions $(ACTIONS) -soak.seed $(SEED)

lint: $(GOLANGCI) $(NPM_STAMP)
	$(GOLANGCI) run ./...
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc
	node_modules/.bin/tsc -p $(PEERBENCH)

fuzz:
	@.ci/fuzz $(FUZZTIME)

bench-peers: build $(PEERS_STAMP)
	@.ci/install browser fonts
	node $(PEERBENCH)/main.mjs $(BENCHFLAGS)

bench: bench-peers
	go test -run none -bench . -timeout 30m ./relay/internal/e2e/... ./relay/internal/nodes/natsnet

node-modules: $(NPM_STAMP)

$(GOLANGCI):
	.ci/golangci $(GOLANGCI_VERSION) $(GOLANGCI_FOLDER)

$(NPM_STAMP): package.json package-lock.json
	@.ci/install node
	npm ci --include=dev --no-audit --no-fund

# The peers are installed only to be measured, so their install scripts do not run.
$(PEERS_STAMP): $(PEERBENCH)/package.json $(PEERBENCH)/package-lock.json
	@.ci/install node
	npm ci --prefix $(PEERBENCH) --ignore-scripts --no-audit --no-fund
