CLAUDE_VERSION := 2.1.358
CLAUDE := .tools/claude-$(CLAUDE_VERSION)
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/lint/bin:$(PATH)

# make test RACE=1 adds the race detector, to the tests and to the binary that they drive.
GOTEST := go test -count=1 -timeout 60m $(if $(RACE),-race)

.PHONY: build test bench chaos soak generate lint lint-go lint-lua cross

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/bridge

test: $(CLAUDE)
	$(GOTEST) ./...

$(CLAUDE):
	npm install --prefix .tools --no-audit --no-fund --save-exact @anthropic-ai/claude-code@$(CLAUDE_VERSION)
	touch $@

# make bench ONLY=Command runs some of them.
bench: $(CLAUDE)
	go test ./tests/bench -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 60m

# make test has a short form of each of these.
chaos: $(CLAUDE)
	$(GOTEST) -v ./tests/endurance -run TestChaos -full

soak:
	$(GOTEST) -v ./tests/endurance -run TestSoak -full

generate:
	go test ./host/api -run TestGeneratedFilesAreFresh -update

lint: lint-go lint-lua

lint-go:
	golangci-lint run ./...

lint-lua:
	luacheck --quiet .
	lua-language-server --check=. --checklevel=Warning --logpath=.tools/luals-log

cross:
	for os in windows darwin linux; do CGO_ENABLED=0 GOOS=$$os go vet ./... && CGO_ENABLED=0 GOOS=$$os go build ./... || exit 1; done

-include .ci/*.mk
