VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE     ?= localhost/krm-labels:dev
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST      ?= dist
FUZZTIME  ?= 10m
# The first engine that answers; a docker client with no daemon does not.
ENGINE    ?= $(shell for e in docker podman buildah; do $$e info >/dev/null 2>&1 && echo $$e && break; done)
# The race detector needs a C compiler.
RACE      ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
BUILD      = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

.PHONY: build test lint bench fuzz image dist

build:
	$(BUILD) -o bin/ ./cmd/krm-labels

test:
	go test $(RACE) -count=1 -timeout 30m ./...

lint:
	@unformatted=$$(gofmt -l cmd fn pkg) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	GOOS=windows go vet ./cmd/krm-labels
	golangci-lint run
	actionlint .github/workflows/*.yaml

bench:
	go test -run '^$$' -bench . ./pkg/labels

fuzz:
	go test -run '^$$' -fuzz FuzzSplit -fuzztime $(FUZZTIME) ./pkg/internal/stream
	go test -run '^$$' -fuzz FuzzWrite -fuzztime $(FUZZTIME) ./pkg/internal/stream
	go test -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME) ./pkg/internal/configfile

image:
	@test -n "$(ENGINE)" || { echo "make image needs a working docker, podman or buildah"; exit 1; }
	stage=$$(mktemp -d) && trap 'rm -r "$$stage"' EXIT && umask 022 && \
	GOOS=linux $(BUILD) -o "$$stage/krm-labels" ./cmd/krm-labels && \
	$(ENGINE) build $(if $(filter buildah,$(ENGINE)),--pull-never --isolation chroot) \
	  --build-context build="$$stage" --build-arg VERSION=$(VERSION) -t $(IMAGE) .

dist:
	mkdir -p $(DIST) && rm -f $(DIST)/krm-labels_*
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; name=krm-labels_$(VERSION)_$${os}_$$arch; \
	  GOOS=$$os GOARCH=$$arch $(BUILD) -o $(DIST)/$$name/ ./cmd/krm-labels; \
	  cp -R README.md docs examples $(DIST)/$$name/; \
	  (cd $(DIST) && if [ $$os = windows ]; then zip -qr $$name.zip $$name; else tar -czf $$name.tar.gz $$name; fi && rm -r $$name); \
	done
	cd $(DIST) && $$(command -v sha256sum || echo shasum -a 256) krm-labels_* > checksums.txt
