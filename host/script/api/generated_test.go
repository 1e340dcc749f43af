package api

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"bridge/host/script/reference"
	"bridge/lua"
	"bridge/stdlib"
)

var update = flag.Bool("update", false, "rewrite the generated stubs and reference")

func library(t *testing.T) *reference.Library {
	library, err := reference.Read(stdlib.Files, lua.Files)
	if err != nil {
		t.Fatal(err)
	}
	return library
}

func TestEveryDeclarationHasProse(t *testing.T) {
	for _, gap := range append(reference.Lint(API()), library(t).Lint()...) {
		t.Error(gap)
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	const stubs = "../../../stdlib/types"
	want := map[string]string{}
	want["../../../docs/lua-api.md"], want["../../../docs/lua-host.md"] = reference.Markdown(API(), library(t))
	var events []string
	for _, event := range Events() {
		events = append(events, event.Name)
	}
	want[filepath.Join(stubs, "names.lua")] = reference.Names(events, library(t).Filters())
	for name, stub := range reference.Stubs(API()) {
		want[filepath.Join(stubs, name)] = stub
	}
	for path, text := range want {
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != text {
			t.Errorf("%s is stale: run `make generate`", path)
		}
	}
	present, _ := filepath.Glob(stubs + "/*")
	for _, path := range present {
		if want[path] == "" {
			t.Errorf("%s describes no module: delete it", path)
		}
	}
}
