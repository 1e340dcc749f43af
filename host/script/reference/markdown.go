package reference

import (
	"fmt"
	"slices"
	"strings"

	"bridge/host/script"
)

const generated = "<!-- Generated from the API's declarations. Do not edit. -->\n\n"

const forAuthors = "# Lua API\n\n" + generated +
	"What most scripts need. The data of events, and all that the shipped modules are built on, are in " +
	"[the host's API](lua-host.md).\n\n" +
	"- A name followed by `?` is optional.\n" +
	"- A wrong argument raises an error. When the outside world fails, a function that *may fail* returns `nil, message, code`.\n" +
	"- A host function works only in a handler, unless it is marked *anywhere*. One that *waits* lets other messages be handled.\n" +
	"- A time is seconds since 1970.\n" +
	"- `bridge.Duration`: " + durationDoc + "\n" +
	"- Plain data is strings, numbers, booleans, lists and tables with string keys, up to 100 tables deep,\n" +
	"  a million values and 64 MiB of text.\n\n" +
	"| Module | Purpose |\n|---|---|\n" +
	"| [`bridge`](#bridge) | Commands, routes, buttons, questions, agent runs and words. |\n" +
	"| [Filters](#filters) | Steps in the shipped scripts' decisions. |\n"

const forReplacers = "# The host's API\n\n" + generated +
	"The data of events, and what you need to replace a shipped module. Start with the [Lua API](lua-api.md), whose rules hold here.\n\n" +
	"| Module | Purpose |\n|---|---|\n"

// common are the modules on the page for script authors.
var common = strings.Fields("chat store text re json time fs http process log schedule")

// Markdown returns the reference as two pages: one for script authors, and one for those who replace shipped modules.
func Markdown(api *script.API, library *Library) (authors, replacers string) {
	modules, _ := describe(api)
	heads, bodies := map[bool]string{true: forAuthors, false: forReplacers}, map[bool][]string{true: library.blocks()}
	for _, m := range modules {
		page, about := slices.Contains(common, strings.TrimPrefix(m.name, "bridge.")), paragraphs(m.doc)
		heads[page] += fmt.Sprintf("| [`%s`](#%s) | %s |\n", m.name, strings.ReplaceAll(m.name, ".", ""), strings.ReplaceAll(about[0], "|", `\|`))
		blocks := append(append(bodies[page], "## "+m.name), about...)
		for _, f := range m.functions {
			blocks = append(blocks, functionEntry(f))
		}
		for _, c := range m.classes {
			blocks = append(blocks, item(c.name, paragraphs(c.doc), c.fields, nil))
		}
		bodies[page] = blocks
	}
	text := func(page bool) string { return heads[page] + "\n" + strings.Join(bodies[page], "\n\n") + "\n" }
	return text(true), text(false)
}

func functionEntry(f function) string {
	summary := f.summary + map[script.Kind]string{script.Pure: " *Anywhere.*", script.Waits: " *Waits.*"}[f.kind]
	if f.fallible {
		summary += " *May fail.*"
	}
	var results []value
	if r := f.result; r != nil && (r.luaType != "true" || r.doc != "") {
		results = []value{*r}
	}
	return item(f.signature("?"), append([]string{summary}, f.notes...), f.params, results)
}

// item is the entry of a function or a class.
func item(title string, prose []string, values, results []value) string {
	var lines []string
	for _, v := range values {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- `%s` (`%s`): %s", v.marked("?"), v.luaType, v.doc), ": "))
	}
	for _, v := range results {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- Returns `%s` (`%s`): %s", v.marked("?"), v.luaType, v.doc), ": "))
	}
	blocks := slices.Concat([]string{"### " + title}, prose, []string{strings.Join(lines, "\n")})
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}
