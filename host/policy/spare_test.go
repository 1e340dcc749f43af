package policy

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"bridge/host/api"
	"bridge/host/config"
)

func load(t *testing.T, files map[string]string) (*Generation, api.Env) {
	t.Helper()
	user, env := fstest.MapFS{}, api.Env{Config: &config.Config{}, Now: time.Now}
	for name, text := range files {
		user[name] = &fstest.MapFile{Data: []byte(text)}
	}
	shipped, err := Shipped(nil)
	if err != nil {
		t.Fatal(err)
	}
	g, err := Load(t.Context(), shipped, user, env, nil)
	if err != nil {
		t.Fatal(err)
	}
	return g, env
}

// It changes one declaration of each kind, and lists them all with the files that they come from.
const inventory = `
bridge.command { name = "help", run = function() end }
bridge.route { name = "mine", before = "command", match = function() end, run = function() end }
bridge.filter { name = "never_silent", on = "send", run = function() end }
bridge.on("start", function() end)
return { list = function()
  local registry, list = require("stdlib.registry"), { "model " .. bridge.settings.model }
  for _, kind in ipairs { "command", "action", "origin" } do
    for name in pairs(registry[kind]) do list[#list + 1] = kind .. " " .. name end
  end
  for event, handlers in pairs(registry.handlers) do list[#list + 1] = event .. " " .. #handlers end
  table.sort(list)
  for _, route in ipairs(registry.routes) do list[#list + 1] = route.name end
  for _, filter in ipairs(registry.filters) do list[#list + 1] = filter.name .. " on " .. filter.on end
  return list
end }`

func TestLoadingAheadDeclaresWhatAFullLoadDoes(t *testing.T) {
	g, env := load(t, map[string]string{"init.lua": inventory, "settings.lua": `return { model = "opus" }`})
	full, early := newHandler(g, env), newHandler(g, env)
	full.plan = g.Plan
	if err := early.loadAhead(); err != nil {
		t.Fatal(err)
	}
	var lists [2][]string
	for i, h := range []*handler{full, early} {
		defer h.Close()
		if err := h.Load(BootModule, "load", h.plan); err != nil {
			t.Fatal(err)
		}
		if err := h.Call("init", "list", &lists[i]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(lists[0], lists[1]); diff != "" || len(lists[0]) < 50 {
		t.Errorf("of %d declarations these differ:\n%s", len(lists[0]), diff)
	}
}

// A module that kept another's function would see a script's patch only in the events that load it after the script.
func TestAPatchReachesModulesThatWereLoadedAhead(t *testing.T) {
	g, env := load(t, map[string]string{"init.lua": `
require("format").plain = function() return "alike" end
return { same = function() return require("spelling").same("a", { "b" }) end }`})
	lazy, early := newHandler(g, env), newHandler(g, env)
	if err := early.loadAhead(); err != nil {
		t.Fatal(err)
	}
	for name, h := range map[string]*handler{"lazy": lazy, "early": early} {
		defer h.Close()
		if err := h.Load(BootModule, "load", h.plan); err != nil {
			t.Fatal(err)
		}
		var index int
		if err := h.Call("init", "same", &index); err != nil || index != 1 {
			t.Errorf("the %s state gives %d: %v", name, index, err)
		}
	}
}
