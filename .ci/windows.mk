# The Windows build, tested under Wine. `make test-windows WINDOWS_TESTS=./host/store` runs one package.
WINDOWS_TESTS := ./tests/windows ./tests/service \
	$(addprefix ./host/,agent/claude/install config content/directives content/notes control daemon ops/backup ops/logs ops/service) \
	$(addprefix ./host/,script store sys/atomicfile sys/presence sys/proc)

.PHONY: test-windows

# Wine pretends to make symbolic links, so the tests of those are skipped.
test-windows: export GOOS := windows
test-windows: export GOARCH := amd64
test-windows: export CGO_ENABLED := 0
test-windows:
	wine=$$(bash .ci/wine-setup.sh) && \
	go build -overlay "$$wine/overlay.json" -ldflags='-s -w' -o .tools/windows/ ./cmd/bridge ./tests/fakeagent && \
	BRIDGE_TEST_BUILT='Z:$(CURDIR)/.tools/windows' \
	go test -overlay "$$wine/overlay.json" -exec "bash '$(CURDIR)/.ci/wine-retry.sh' '$$wine/run'" \
		-count=1 -timeout 20m -skip FollowsLinks $(WINDOWS_TESTS)
