# `make dist DIST_TARGETS=linux/amd64` builds one archive.
DIST_TARGETS := $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)
VERSION ?= $(shell git describe --tags --always --dirty)

.PHONY: dist test-dist

dist:
	bash .ci/dist.sh '$(VERSION)' $(DIST_TARGETS)

# Checks the archives, and runs this system's and a `go install` of the last commit outside the checkout.
test-dist: dist $(CLAUDE)
	go test -count=1 -timeout 20m -tags dist -run TestDist ./tests/service
