CLAUDE_VERSION := 2.1.358
CODEX_VERSION := 0.177.4
GEMINI_VERSION := 0.72.0
CCUSAGE_VERSION := 20.0.24
CLAUDE := .tools/claude-$(CLAUDE_VERSION)
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/lint/bin:$(PATH)

# make test RACE=1 adds the race detector, to the tests and to the binary that they drive.
PACKAGES := ./...
GOTEST := go test -count=1 -timeout 60m $(if $(RACE),-race)

.PHONY: build tools test bench chaos soak generate lint lint-go lint-lua cross

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/bridge

test: $(CLAUDE)
	$(GOTEST) $(PACKAGES)

$(CLAUDE):
	npm install --prefix .tools --no-audit --no-fund --save-exact @anthropic-ai/claude-code@$(CLAUDE_VERSION)
	touch $@

# The linters, and the programs without which a few tests skip. It needs micromamba.
tools: .tools/codex/$(CODEX_VERSION) .tools/gemini/$(GEMINI_VERSION) .tools/bin/ccusage .tools/conda/bin/yt-dlp .tools/lint/bin/golangci-lint

.tools/codex/$(CODEX_VERSION):
	npm install --prefix $(@D) --no-audit --no-fund --save-exact @openai/codex@$(CODEX_VERSION)
	touch $@

.tools/gemini/$(GEMINI_VERSION):
	npm install --prefix $(@D) --no-audit --no-fund --save-exact @google/gemini-cli@$(GEMINI_VERSION)
	touch $@

.tools/bin/ccusage:
	npm install --prefix .tools/ccusage --no-audit --no-fund ccusage@$(CCUSAGE_VERSION)
	mkdir -p .tools/bin
	install -m 755 .tools/ccusage/node_modules/@ccusage/*/bin/ccusage $@

.tools/conda/bin/yt-dlp:
	micromamba create -y -q -p $(CURDIR)/.tools/conda -c conda-forge yt-dlp=2026.3.17

.tools/lint/bin/golangci-lint:
	micromamba create -y -q -p $(CURDIR)/.tools/lint -c conda-forge golangci-lint=2.12.2 lua-language-server=3.17.1

# make bench ONLY=Command runs some of them.
bench: $(CLAUDE) .tools/codex/$(CODEX_VERSION) .tools/gemini/$(GEMINI_VERSION) .tools/bin/ccusage
	go test ./tests/bench -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 60m

# make test has a short form of each of these.
chaos: $(CLAUDE) .tools/codex/$(CODEX_VERSION)
	$(GOTEST) -v ./tests/endurance -run 'TestChaos|TestLimit' -parallel 4 -full

soak:
	$(GOTEST) -v ./tests/endurance -run TestSoak -full

generate:
	go test ./host/script/api -run TestGeneratedFilesAreFresh -update

lint: lint-go lint-lua

lint-go:
	golangci-lint run ./...

lint-lua:
	luacheck --quiet .
	lua-language-server --check=. --checklevel=Warning --logpath=.tools/luals-log

cross:
	for os in windows darwin linux; do CGO_ENABLED=0 GOOS=$$os go vet ./... && CGO_ENABLED=0 GOOS=$$os go build ./... || exit 1; done

-include .ci/*.mk
